"""What each logging level keeps, in the bits of a customized level."""

from ssisdb.catalog.codes import LoggingLevel
from ssisdb.catalog.work import Logging

EXECUTABLE_STATISTICS, DATA_STATISTICS, COMPONENT_PHASES = 1, 2, 4
CONTEXT_SHIFT = 32  # Bit 32 + n is event n with its context.

_EVENT_ORDER = [
    *("OnVariableValueChanged", "OnExecStatusChanged", "OnPreExecute", "OnPostExecute", "OnPreValidate"),
    *("OnPostValidate", "OnWarning", "OnInformation", "OnError", "OnTaskFailed", "OnProgress", "OnQueryCancel"),
    *("OnBreakpointHit", "OnCustomEvent", "Diagnostic", "DiagnosticEx", "NonDiagnostic"),
]
EVENT_BITS = {name: 1 << bit for bit, name in enumerate(_EVENT_ORDER)}


def _events(*names: str) -> int:
    return sum(EVENT_BITS[name] for name in names) | EVENT_BITS["OnError"] << CONTEXT_SHIFT


_BASIC = _events(*_EVENT_ORDER[2:10])

# Unconfirmed: that None keeps statistics, the exact events of Basic, and those of RuntimeLineage.
_LEVELS = {
    LoggingLevel.NONE: Logging(0, EXECUTABLE_STATISTICS),
    LoggingLevel.BASIC: Logging(_BASIC, EXECUTABLE_STATISTICS, path_totals=True),
    LoggingLevel.PERFORMANCE: Logging(
        _events("OnError", "OnWarning"), EXECUTABLE_STATISTICS | COMPONENT_PHASES, path_totals=True
    ),
    LoggingLevel.VERBOSE: Logging(_events(*_EVENT_ORDER), EXECUTABLE_STATISTICS | DATA_STATISTICS | COMPONENT_PHASES),
    LoggingLevel.RUNTIME_LINEAGE: Logging(_BASIC, EXECUTABLE_STATISTICS, path_totals=True),
}


def logging_of(level: int, events: int | None = None, profile: int | None = None) -> Logging:
    """A customized level that was deleted while its execution stood in the queue counts as Basic."""
    if level == LoggingLevel.CUSTOMIZED and events is not None and profile is not None:
        return Logging(events, profile)
    return _LEVELS.get(LoggingLevel(level), _LEVELS[LoggingLevel.BASIC])
