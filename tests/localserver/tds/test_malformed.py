"""Broken requests, sent to a server that these tests start. Each may end its request or its connection, and no more."""

import random
import socket
import struct
from contextlib import suppress

import pytest

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.tds import requests
from ssisdb.localserver.tds.bulk import BulkLoad
from ssisdb.localserver.tds.decoding import CUT_SHORT
from ssisdb.localserver.tds.encoding import column_encoder, type_info
from ssisdb.localserver.tds.fields import long_text, short_text
from ssisdb.localserver.tds.packets import MessageType
from ssisdb.localserver.values import types as t
from tests.support.values import SAMPLES

HEADERS = struct.pack("<IIHQI", 22, 18, 2, 0, 1)
PRELOGIN = bytes([1, 0, 6, 0, 1, 0xFF, 2])
SHORT = {of: values[-1] for of, values in SAMPLES.items() if len(str(values[-1])) < 100}
INTERNAL_FAULT = "A fault in the ssisdb".encode("utf-16-le")


def cell(of, value):
    return column_encoder(of)([value])[0]


def argument(of, value, name=""):
    return short_text(name) + b"\0" + type_info(of) + cell(of, value)


def echo(of):
    """sp_executesql, selecting its one parameter."""
    texts = (argument(t.nvarchar(100), text) for text in ("SELECT @p", f"@p {of}"))
    return HEADERS + struct.pack("<HHH", 0xFFFF, 10, 0) + b"".join(texts) + argument(of, SHORT[of], "@p")


def table_parameter():
    columns = struct.pack("<HIH", 1, 0, 1) + type_info(t.INT) + b"\0" + b"\x11\x01\0\x01\0" + b"\0"
    table = b"\xf3\0" + short_text("dbo") + short_text("ids") + columns + b"\x01" + cell(t.INT, 7) + b"\0"
    return HEADERS + long_text("p") + bytes(2) + b"\0\0" + table


def bulk_cell(of):
    data = cell(of, SHORT[of])
    return struct.pack("<q", -2) + data[8:] if of.length == t.MAX and of.kind not in t.OLD_LOBS else data


def bulk(types, rows=1):
    tables = {of: long_text("t") if of.kind in t.OLD_LOBS else b"" for of in types}
    columns = b"".join(struct.pack("<IH", 0, 1) + type_info(of) + tables[of] + short_text("c") for of in types)
    row = b"\xd1" + b"".join(bulk_cell(of) for of in types)
    return struct.pack("<BH", 0x81, len(types)) + columns + row * rows + b"\xfd" + bytes(12)


def login(password):
    scrambled = bytes((byte << 4 & 0xF0 | byte >> 4) ^ 0xA5 for byte in password.encode("utf-16-le"))
    header = bytearray(94)
    struct.pack_into("<III", header, 0, 98 + len(scrambled), 0x74000004, 4096)
    struct.pack_into("<HHHH", header, 40, 94, 2, 98, len(password))
    return bytes(header) + "sa".encode("utf-16-le") + scrambled


def mutated(chance, data):
    data = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data) + 1)
        noise = bytes(chance.choice([0, 1, 0x7F, 0xFF, chance.randrange(256)]) for _ in range(chance.randint(0, 4)))
        data[at : at + chance.choice([0, len(noise), len(noise), len(noise), len(data)])] = noise
    return bytes(data)


class Client:
    def __init__(self, server, *, logged_in=True):
        self.socket = socket.create_connection(("127.0.0.1", server.port), timeout=60)
        self.file = self.socket.makefile("rb")
        if logged_in:
            self.ask(MessageType.PRELOGIN, PRELOGIN)
            self.ask(MessageType.LOGIN, login(server.password))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.file.close()
        self.socket.close()

    def send(self, kind, data, status=1):
        self.socket.sendall(struct.pack(">BBHI", kind, status, len(data) + 8, 0) + data)

    def ask(self, kind, data, status=1):
        """The reply, or None if the server hangs up."""
        reply = b""
        with suppress(ConnectionError):
            self.send(kind, data, status)
            while header := self.file.read(8):
                reply += self.file.read(int.from_bytes(header[2:4]) - 8)
                if header[1] & 1:
                    return reply
        return None

    def run(self, sql, status=1):
        return self.ask(MessageType.BATCH, HEADERS + sql.encode("utf-16-le"), status)

    def answers(self):
        return b"\xd1" + cell(t.INT, 42) in self.run("SELECT 42")


CALLS = [*(echo(of) for of in SHORT if of.kind not in t.OLD_LOBS), table_parameter()]
TRANSACTIONS = [HEADERS + tail for tail in (b"\x05\0\x02\0", b"\x07\0\0\x01\0\0", b"\x09\0\x02a\0")]


@pytest.mark.parametrize(
    ("parse", "seeds"),
    [
        (requests.read_calls, CALLS),
        (requests.read_transaction_request, TRANSACTIONS),
        (lambda data: list(BulkLoad(iter([data]), 10**6).rows()), [bulk([of], 2) for of in SHORT]),
    ],
    ids=["calls", "transactions", "bulk"],
)
def test_parsers_accept_or_refuse_whatever_comes(parse, seeds):
    assert all(parse(seed) for seed in seeds)
    chance, refused = random.Random(1), 0
    for _ in range(20000):
        try:
            parse(mutated(chance, chance.choice(seeds)))
        except (SqlError, *CUT_SHORT):
            refused += 1
    assert 0 < refused < 20000


def test_a_broken_request_leaves_its_connection_working(server):
    chance = random.Random(2)
    seeds = [(MessageType.RPC, call) for call in CALLS] + [(MessageType.TRANSACTION, each) for each in TRANSACTIONS]
    with Client(server) as client:
        for _ in range(1500):
            kind, data = chance.choice(seeds)
            data = mutated(chance, data)
            assert INTERNAL_FAULT not in client.ask(kind, data), data
        assert client.answers()


def test_a_broken_handshake_ends_only_its_connection(server):
    chance = random.Random(3)
    for _ in range(60):
        with Client(server, logged_in=False) as client:
            if client.ask(MessageType.PRELOGIN, chance.choice([PRELOGIN, mutated(chance, PRELOGIN)])):
                client.send(chance.choice([MessageType.LOGIN, MessageType.PRELOGIN]), mutated(chance, login("wrong")))
                client.socket.shutdown(socket.SHUT_WR)
                with suppress(ConnectionError):
                    assert "Microsoft SQL Server".encode("utf-16-le") not in client.file.read()
    with Client(server) as client:
        assert client.answers()


def test_a_login_in_another_language_is_refused(server):
    """It would read dates in another order."""
    data = bytearray(login(server.password))
    struct.pack_into("<HH", data, 64, len(data), 7)
    with Client(server, logged_in=False) as client:
        client.ask(MessageType.PRELOGIN, PRELOGIN)
        reply = client.ask(MessageType.LOGIN, data + "British".encode("utf-16-le"))
    assert "The language British is not supported".encode("utf-16-le") in reply


def test_a_call_has_at_most_2100_parameters():
    call = HEADERS + long_text("p") + bytes(2) + argument(t.INT, 1) * 2100
    assert len(requests.read_calls(call)[0].arguments) == 2100
    with pytest.raises(SqlError, match="Msg 8003"):
        requests.read_calls(call + argument(t.INT, 1))


def test_no_request_runs_before_a_login(server):
    with Client(server, logged_in=False) as client:
        assert client.run("SELECT 1") is None


@pytest.mark.parametrize("garbage", [bytes([1, 1, 0, 3, 0, 0, 0, 0]), bytes([99, 1, 0, 8, 0, 0, 0, 0])])
def test_a_broken_packet_ends_the_connection(server, garbage):
    with Client(server) as client:
        client.socket.sendall(garbage)
        assert client.file.read() == b""


@pytest.mark.parametrize("ending", [(MessageType.BULK_LOAD, b"", 3), (MessageType.ATTENTION, b"", 1)])
def test_an_abandoned_bulk_load_stores_nothing(database, ending):
    database.execute("CREATE TABLE t (c int)")
    data = bulk([t.INT], 50000)[:-13]
    with Client(database.server) as client:
        client.run(f"USE {database.name}")
        client.run("INSERT BULK t (c int)")
        for start in range(0, len(data), 4000):
            client.send(MessageType.BULK_LOAD, data[start : start + 4000], 0)
        assert client.ask(*ending)
        assert client.answers()
    assert database.value("SELECT COUNT(*) FROM t") == 0


def test_a_bulk_load_refuses_a_max_value_that_states_its_length():
    data = bulk([t.XML]).replace(bulk_cell(t.XML), cell(t.XML, "<a/>"))
    with pytest.raises(SqlError, match="Msg 4804"):
        list(BulkLoad(iter([data]), 10**6).rows())


def test_a_reset_forgets_the_session(server):
    with Client(server) as client:
        client.run("CREATE TABLE #t (id int) BEGIN TRANSACTION")
        reply = client.run("SELECT 42 + @@TRANCOUNT WHERE OBJECT_ID('tempdb..#t') IS NULL", status=0x09)
        assert b"\xe3\x03\x00\x12\0\0" in reply
        assert b"\xd1" + cell(t.INT, 42) in reply


@pytest.mark.slow
def test_a_request_past_the_limit_is_refused(server):
    with Client(server) as client:
        for _ in range(8500):
            client.send(MessageType.BATCH, bytes(32000), 0)
        assert "longer than the limit".encode("utf-16-le") in client.ask(MessageType.BATCH, b"")
        assert client.answers()
