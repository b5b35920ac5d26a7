"""What can go wrong with a client's bytes."""

from ssisdb.localserver.errors import SqlError


class Disconnected(Exception):
    """The client has gone, or its bytes can no longer be told apart into packets."""


class Abandoned(Exception):
    """The client gave up a request that it had begun to send."""


class Incomplete(Exception):
    """The bytes end before the value does."""


class Malformed(SqlError):
    """A request that breaks the protocol inside well-formed packets, so that the connection can go on."""

    def __init__(self, reason: str) -> None:
        super().__init__(4002, f"The incoming tabular data stream (TDS) protocol stream is incorrect. {reason}")
