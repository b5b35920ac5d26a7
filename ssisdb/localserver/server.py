"""The listener: a thread for each client, and one that accepts them and watches for cancellations."""

import resource
import selectors
import socket
import threading
from pathlib import Path
from types import TracebackType
from typing import Self

from ssisdb.localserver.instance import Instance
from ssisdb.localserver.tds.certificate import CERTIFICATE_FILE, Contexts, load_contexts
from ssisdb.localserver.tds.connection import Connection

MAX_CONNECTIONS = 500
OPEN_FILES = 10_240  # each open database takes three, and each session two more for each that it uses
WATCH_SECONDS = 0.05
STACK_BYTES = 64 * 1024 * 1024  # deeply nested T-SQL recurses through Python and SQLite


def _allow_open_files() -> None:
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= allowed < OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES if most < 0 else min(OPEN_FILES, most), most))


class LocalServer:
    """Serves the databases in the folder `data`. Port 0 takes any free one, which `port` gives after `start`."""

    def __init__(self, data: Path, port: int, password: str, *, host: str = "127.0.0.1") -> None:
        self.data = data
        self.host = host
        self.port = port
        self.certificate = data / CERTIFICATE_FILE
        self._password = password
        self._connections: dict[Connection, threading.Thread] = {}
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        _allow_open_files()
        listener = socket.create_server((self.host, self.port), backlog=MAX_CONNECTIONS)
        instance = None
        try:
            instance = Instance(self.data, self._password)
            contexts = load_contexts(self.data)
        except BaseException:
            listener.close()
            if instance:
                instance.close()
            raise
        self.port = listener.getsockname()[1]
        self._stopping.clear()
        self._thread = threading.Thread(
            target=self._listen, args=(listener, instance, contexts), name="local server", daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        """End every connection, rolling back what is uncommitted, and let go of the folder."""
        self._stopping.set()
        if self._thread:
            self._thread.join()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.stop()

    def _listen(self, listener: socket.socket, instance: Instance, contexts: Contexts) -> None:
        listener.setblocking(False)
        with listener, selectors.DefaultSelector() as selector:
            selector.register(listener, selectors.EVENT_READ)
            while not self._stopping.is_set():
                if selector.select(WATCH_SECONDS):
                    self._accept(listener, instance, contexts)
                self._watch()
        for connection in self._connections:
            connection.disconnect()
        while self._connections:
            self._watch()
            for thread in list(self._connections.values())[:1]:
                thread.join(WATCH_SECONDS)
        instance.close()

    def _watch(self) -> None:
        for connection, thread in list(self._connections.items()):
            if thread.is_alive():
                connection.watch()
            else:
                del self._connections[connection]

    def _accept(self, listener: socket.socket, instance: Instance, contexts: Contexts) -> None:
        try:
            client, _ = listener.accept()
            client.setblocking(True)
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except OSError:  # the client has gone already, or no file descriptor is free
            self._stopping.wait(WATCH_SECONDS)
            return
        if len(self._connections) >= MAX_CONNECTIONS:
            client.close()
            return
        connection = Connection(client, instance, contexts)
        thread = threading.Thread(target=connection.serve, name="local server connection", daemon=True)
        usual = threading.stack_size(STACK_BYTES)
        try:
            thread.start()
        except RuntimeError:  # the system has no room for another thread
            client.close()
        else:
            self._connections[connection] = thread
        finally:
            threading.stack_size(usual)
