import socket
from contextlib import closing

import pytest

from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.link import ConnectError
from ssisdb.connections.login import connect, log_in
from tests.support.server import PASSWORD


def address(server, **keys):
    more = "".join(f";{key}={value}" for key, value in keys.items())
    return f"Server=localhost,{server.port};User Id=sa;Password={PASSWORD}{more}"


def encrypted(text):
    with closing(log_in(ConnectionString(text))) as tds:
        return tds.sock.encrypted


def refusal(text):
    with pytest.raises(ConnectError) as raised:
        connect(text)
    return raised.value


def test_a_missing_database_is_told_from_a_wrong_password(server):
    missing = refusal(server.connection_string("absent"))
    wrong = refusal(server.connection_string(password="Wrong-Secret"))
    assert (missing.number, wrong.number) == (4060, 18456)
    assert "absent" in str(missing) and "Wrong-Secret" not in str(wrong)


def test_a_self_signed_certificate_is_refused_unless_it_is_trusted(server):
    assert "self-signed" in str(refusal(address(server)))
    assert encrypted(address(server, TrustServerCertificate="yes"))
    assert encrypted(address(server, ServerCertificate=server.data / "certificate.pem"))
    assert encrypted(address(server, Encrypt="no"))


def test_another_certificate_than_the_pinned_one_is_refused(server, wildcard):
    assert "is not the one in" in str(refusal(address(server, ServerCertificate=wildcard.authority)))


@pytest.mark.parametrize("mode", ["yes", "strict"])
def test_a_wildcard_covers_one_label_and_no_other_host(wildcard, monkeypatch, mode):
    assert "refused" in str(refusal(address(wildcard, Encrypt=mode, HostNameInCertificate="one.database.example")))
    monkeypatch.setenv("SSL_CERT_FILE", str(wildcard.authority))
    assert encrypted(address(wildcard, Encrypt=mode, HostNameInCertificate="one.database.example"))
    for wrong in ({}, {"HostNameInCertificate": "two.one.database.example"}):
        assert "mismatch" in str(refusal(address(wildcard, Encrypt=mode, **wrong)))


def test_strict_encryption_cannot_skip_the_check(server):
    assert "self-signed" in str(refusal(address(server, Encrypt="strict", TrustServerCertificate="yes")))


def test_a_port_that_never_answers_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        text = f"Server=127.0.0.1,{silent.getsockname()[1]};User Id=sa;Password=x;Connect Timeout=1"
        assert "timed out" in str(refusal(text))
