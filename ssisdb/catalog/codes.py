"""The numbers of the catalog's columns."""

from enum import IntEnum

NO_SUCH_PACKAGE = 27146  # an error's number


class Status(IntEnum):
    CREATED = 1
    RUNNING = 2
    CANCELED = 3
    FAILED = 4
    PENDING = 5
    ENDED_UNEXPECTEDLY = 6
    SUCCEEDED = 7
    STOPPING = 8
    COMPLETED = 9

    @property
    def ended(self) -> bool:
        return self not in (Status.CREATED, Status.PENDING, Status.RUNNING, Status.STOPPING)

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


class OperationType(IntEnum):
    DEPLOY_PROJECT = 101
    DEPLOY_PACKAGES = 102
    EXECUTION = 200
    VALIDATE_PROJECT = 300
    VALIDATE_PACKAGE = 301


class ObjectType(IntEnum):
    """Whose parameter it is."""

    PROJECT = 20
    PACKAGE = 30
    SYSTEM = 50


class LoggingLevel(IntEnum):
    NONE = 0
    BASIC = 1
    PERFORMANCE = 2
    VERBOSE = 3
    RUNTIME_LINEAGE = 4
    CUSTOMIZED = 100


class MessageType(IntEnum):
    UNKNOWN = -1
    PRE_VALIDATE = 10
    POST_VALIDATE = 20
    PRE_EXECUTE = 30
    POST_EXECUTE = 40
    STATUS_CHANGE = 50
    PROGRESS = 60
    INFORMATION = 70
    VARIABLE_CHANGED = 80
    DIAGNOSTIC = 90
    QUERY_CANCEL = 100
    WARNING = 110
    ERROR = 120
    TASK_FAILED = 130
    DIAGNOSTIC_EX = 140
    CUSTOM = 200
    NON_DIAGNOSTIC = 400
