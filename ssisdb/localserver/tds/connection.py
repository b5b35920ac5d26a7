"""One client, from its login to its last request."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

from ssisdb.localserver.errors import Ends, SqlError, internal_error
from ssisdb.localserver.instance import Instance
from ssisdb.localserver.session import Session
from ssisdb.localserver.tds import requests
from ssisdb.localserver.tds.bulk import BulkLoad
from ssisdb.localserver.tds.certificate import Contexts
from ssisdb.localserver.tds.decoding import CUT_SHORT
from ssisdb.localserver.tds.errors import Abandoned, Disconnected, Incomplete, Malformed
from ssisdb.localserver.tds.handshake import PRODUCT_VERSION, Login, shake_hands
from ssisdb.localserver.tds.packets import Message, MessageType, PacketWriter
from ssisdb.localserver.tds.reply import Reply
from ssisdb.localserver.tds.transport import Transport

MAX_REQUEST_BYTES = 256 * 1024 * 1024  # as SQL Server at its default packet size; also the limit of a bulk load's row
LOGIN_TIMEOUT_SECONDS = 30

_NO_DATABASE = 4060


class Connection:
    """`serve` runs in a thread of its own; `watch` and `disconnect` are for other threads."""

    def __init__(self, client: socket.socket, instance: Instance, contexts: Contexts) -> None:
        self._instance = instance
        self._contexts = contexts
        self._transport = Transport(client)
        self._packets = PacketWriter(self._transport)
        self._reply = Reply(self._packets, socket.gethostname())
        self._login_deadline: float | None = time.monotonic() + LOGIN_TIMEOUT_SECONDS
        self._lock = threading.Lock()
        self._working: Session | None = None  # while a request runs that has been read to its end
        self._cancelled = False

    def serve(self) -> None:
        try:
            if session := self._log_in():
                try:
                    while self._answer(session, Message(self._transport)):
                        pass
                finally:
                    session.close()
        except (Disconnected, ConnectionError):
            pass
        finally:
            with self._lock:
                self._working = None
                self._transport.socket.close()

    def watch(self) -> None:
        """Cancel the running request if the client has spoken: that can only be an attention, or its leaving."""
        if self._login_deadline and time.monotonic() > self._login_deadline:
            self.disconnect()
        with self._lock:
            if self._working and self._transport.has_input():
                self._cancelled = True
                self._working.cancel()

    def disconnect(self) -> None:
        with self._lock, suppress(OSError):
            self._transport.socket.shutdown(socket.SHUT_RDWR)

    def _log_in(self) -> Session | None:
        try:
            login = shake_hands(self._transport, self._packets, self._contexts)
            self._login_deadline = None
            session = self._open_session(login)
        except (Incomplete, Abandoned):
            return None
        except SqlError as error:
            self._reply.message(error)
            self._reply.finish()
            return None
        self._packets.session_id, self._packets.before_sending = session.id, session.sync
        self._reply.logged_in(session.database_name, login.tds_version, PRODUCT_VERSION, login.packet_size)
        with suppress(Disconnected):  # the next read finds out, and then the session is closed
            self._reply.finish()
        self._packets.packet_size = login.packet_size
        return session

    def _open_session(self, login: Login) -> Session:
        try:
            return self._instance.login(
                login.user,
                login.password,
                login.database,
                host=login.host,
                application=login.application,
                process_id=login.process_id,
                encrypted=self._transport.is_encrypted,
            )
        except SqlError as error:
            if error.number != _NO_DATABASE:
                raise
            # Drivers try again and again unless the last error says that the login failed.
            self._reply.message(error)
            raise SqlError(18456, f"Login failed for user '{login.user}'.", severity=14) from None

    def _answer(self, session: Session, message: Message) -> bool:
        """False if the connection must end."""
        if message.type == MessageType.ATTENTION:
            message.discard_rest()
            self._reply.acknowledge_attention()
            return True
        goes_on = True
        try:
            self._run(session, message)
        except Abandoned:
            if not message.interrupted:
                self._reply.abandoned()
        except SqlError as error:
            self._reply.message(error)
            goes_on = error.ends is not Ends.CONNECTION
        except Disconnected:
            raise
        except Exception as error:
            self._reply.message(internal_error(error, Ends.CONNECTION))
            goes_on = False
        with self._lock:
            self._working = None
        message.discard_rest()
        if message.interrupted:
            self._reply.acknowledge_attention()
        else:
            self._reply.finish(procedure=message.type == MessageType.RPC)
        return goes_on

    def _run(self, session: Session, message: Message) -> None:
        self._cancelled = False
        session.clear_cancel()
        if message.resets:
            session.reset(self._reply, message.keeps_transaction)
            self._reply.was_reset()
        if message.type == MessageType.BULK_LOAD:
            load = BulkLoad(self._bulk_chunks(session, message), MAX_REQUEST_BYTES)
            session.bulk_load(load.columns, load.rows(), self._reply)
            return
        request = _read_request(message)
        self._working = session
        if isinstance(request, str):
            session.run_batch(request, self._reply)
            return
        for call in request:
            if not self._cancelled:
                session.call(call.procedure, call.arguments, self._reply)

    def _bulk_chunks(self, session: Session, message: Message) -> Iterator[bytes]:
        yield from message.chunks()
        self._working = session


def _read_request(message: Message) -> str | list[requests.Call]:
    data = message.read(MAX_REQUEST_BYTES)
    try:
        if message.type == MessageType.BATCH:
            return requests.read_batch(data)
        if message.type == MessageType.RPC:
            return requests.read_calls(data)
        if message.type == MessageType.TRANSACTION:
            return requests.read_transaction_request(data)
    except CUT_SHORT:
        raise Malformed("The request ends unexpectedly.") from None
    raise Disconnected
