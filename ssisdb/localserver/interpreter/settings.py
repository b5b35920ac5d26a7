"""A session's SET options. A module's changes to them end when it does."""

from dataclasses import dataclass

ANSI_DEFAULTS = ("ANSI_NULLS", "ANSI_NULL_DFLT_ON", "ANSI_PADDING", "ANSI_WARNINGS", "QUOTED_IDENTIFIER")

# The bits of @@OPTIONS.
OPTION_BITS = {
    "IMPLICIT_TRANSACTIONS": 2,
    "CURSOR_CLOSE_ON_COMMIT": 4,
    "ANSI_WARNINGS": 8,
    "ANSI_PADDING": 16,
    "ANSI_NULLS": 32,
    "ARITHABORT": 64,
    "ARITHIGNORE": 128,
    "QUOTED_IDENTIFIER": 256,
    "NOCOUNT": 512,
    "ANSI_NULL_DFLT_ON": 1024,
    "ANSI_NULL_DFLT_OFF": 2048,
    "CONCAT_NULL_YIELDS_NULL": 4096,
    "NUMERIC_ROUNDABORT": 8192,
    "XACT_ABORT": 16384,
}
# A switch that holds FMTONLY on while a batch is only being described, even if the batch sets it off.
DESCRIBING = "describing"

ISOLATION_LEVELS = ("READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE", "SNAPSHOT")


@dataclass(frozen=True, slots=True)
class Settings:
    isolation: str = "READ COMMITTED"
    rowcount: int = 0
    lock_timeout: int = -1
    deadlock_priority: int = 0
    datefirst: int = 7
    dateformat: str = "mdy"
    textsize: int = -1
    identity_insert: tuple[int, int] | None = None  # a database and a table


# The options that are ON when a client connects.
INITIAL_SWITCHES = frozenset((*ANSI_DEFAULTS, "CONCAT_NULL_YIELDS_NULL"))
