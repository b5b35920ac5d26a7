"""Errors as SQL Server raises them: a number, a severity, and how much work each one ends."""

import logging
import traceback
from enum import IntEnum

INTERNAL_ERROR = 3624

log = logging.getLogger(__name__)


class Ends(IntEnum):
    """What an uncaught error ends when XACT_ABORT is off. Each level includes those before it."""

    NOTHING = 0  # RAISERROR, which XACT_ABORT ignores too
    STATEMENT = 1  # a constraint violation, an overflow, a division by zero
    SCOPE = 2  # a compile error: the procedure or batch that holds it; a caller goes on
    BATCH = 3  # THROW: every scope, while an open transaction stays open
    TRANSACTION = 4  # a failed conversion, a deadlock: the batch ends and the transaction rolls back
    CONNECTION = 5


class SqlError(Exception):
    """An error or, up to severity 10, a message for the client."""

    def __init__(
        self,
        number: int,
        message: str,
        *,
        severity: int = 16,
        state: int = 1,
        ends: Ends = Ends.STATEMENT,
        line: int = 0,
        procedure: str = "",
    ) -> None:
        super().__init__(message)
        self.number = number
        self.message = message
        self.severity = severity
        self.state = state
        self.ends = ends
        self.line = line  # 0 until the interpreter knows the statement
        self.procedure = procedure

    def __str__(self) -> str:
        return f"Msg {self.number}: {self.message}"


class CompileError(SqlError):
    """An error found while parsing or binding, which a TRY block of the same scope cannot catch."""

    def __init__(self, number: int, message: str, *, severity: int = 16, state: int = 1, line: int = 0) -> None:
        super().__init__(number, message, severity=severity, state=state, ends=Ends.SCOPE, line=line)


class SchemaChanged(SqlError):
    """Another session dropped or rebuilt a table between a read's planning and its start."""

    def __init__(self) -> None:
        super().__init__(539, "Schema changed after the statement was compiled. Rerun the query.", ends=Ends.SCOPE)


class NotSupported(SqlError):
    """Valid T-SQL that the local server does not implement.

    No TRY block may catch it: the handler would run where SQL Server's would not.
    """

    NUMBER = 40514

    def __init__(self, construct: str, *, line: int = 0) -> None:
        message = f"{construct} is not supported by the ssisdb local server."
        super().__init__(self.NUMBER, message, ends=Ends.BATCH, line=line)
        self.construct = construct


def missing(verb: str, kind: str, name: str) -> SqlError:
    return SqlError(
        15151, f"Cannot {verb} the {kind.lower()} '{name}', because it does not exist or you do not have permission."
    )


def internal_error(fault: Exception, ends: Ends) -> SqlError:
    """Log a fault of our own. Its text may quote the client's data, so that goes to the client alone."""
    frames = traceback.extract_tb(fault.__traceback__)
    log.error("%s in the local server:\n%s", type(fault).__name__, "".join(frames.format()))
    where = f"{frames[-1].filename.rpartition('ssisdb/')[2]}:{frames[-1].lineno}"
    message = f"A fault in the ssisdb local server: {type(fault).__name__}: {fault} ({where})."
    return SqlError(INTERNAL_ERROR, message, severity=20 if ends is Ends.CONNECTION else 16, ends=ends)
