"""A TCP relay in front of a test server, which can cut the line or lose a reply."""

import select
import socket
import struct
import threading
from contextlib import suppress


def _without_encryption(prelogin):
    """Make the server decline TLS, so that the relay can tell one call from another."""
    packet = bytearray(prelogin)
    for start in range(8, len(packet) - 4, 5):
        option, offset, _ = struct.unpack_from(">BHH", packet, start)
        if option == 1:
            packet[8 + offset] = 2
            break
    return packet


class Proxy:
    def __init__(self, target_port, host="127.0.0.1"):
        self._target = ("127.0.0.1", target_port)
        self._listener = socket.create_server((host, 0))
        self.port = self._listener.getsockname()[1]
        self.cut = False
        self.lost = 0
        self._lose = []
        threading.Thread(target=self._accept, daemon=True).start()

    def lose_reply_to(self, procedure, *, holding=""):
        """Let the next call of a procedure reach the server, and hang up on a reply that holds this text."""
        self._lose.append((procedure.encode("utf-16-le"), holding.encode("utf-16-le")))

    def close(self):
        self.cut = True
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=(self._listener.accept()[0],), daemon=True).start()

    def _relay(self, client):
        with client, suppress(OSError), socket.create_connection(self._target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            server.sendall(_without_encryption(client.recv(65536)))
            request, answered = b"", False
            while not self.cut:
                for end in select.select([client, server], [], [], 0.05)[0]:
                    data = end.recv(65536)
                    if not data:
                        return
                    if end is client:
                        request, answered = data if answered else request + data, False
                    elif self._is_lost(request, data):
                        return
                    else:
                        answered = True
                    (server if end is client else client).sendall(data)

    def _is_lost(self, request, reply):
        for rule in list(self._lose):
            if rule[0] in request and rule[1] in reply:
                with suppress(ValueError):
                    self._lose.remove(rule)
                    self.lost += 1
                    return True
        return False
