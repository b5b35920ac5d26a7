"""The settings of TransactionOption."""

from enum import IntEnum

SERIALIZABLE = 1048576


class TransactionOption(IntEnum):
    NOT_SUPPORTED = 0
    SUPPORTED = 1
    REQUIRED = 2
