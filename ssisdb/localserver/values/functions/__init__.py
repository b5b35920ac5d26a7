"""The built-in scalar functions that need nothing but their arguments, the clock or chance."""

from collections.abc import Sequence

from ssisdb.localserver.errors import NotSupported
from ssisdb.localserver.values.functions import (
    bits,
    clock,
    dates,
    formatting,
    hashes,
    inspection,
    json,
    messages,
    numbers,
    searching,
    strings,
)
from ssisdb.localserver.values.functions.call import Binder, Call
from ssisdb.localserver.values.operation import Operand, Operation

BINDERS: dict[str, Binder] = {
    name: binder
    for module in (bits, clock, dates, formatting, hashes, inspection, json, messages, numbers, searching, strings)
    for name, binder in module.BINDERS.items()
}

# SQL Server has these, so to call them unrecognized would be false.
_UNSUPPORTED = frozenset(
    """
    @@CONNECTIONS @@CPU_BUSY @@DEF_SORTORDER_ID @@IDLE @@IO_BUSY @@PACKET_ERRORS @@PACK_RECEIVED @@PACK_SENT @@REMSERVER
    @@TIMETICKS @@TOTAL_ERRORS @@TOTAL_READ @@TOTAL_WRITE APPROX_PERCENTILE_CONT APPROX_PERCENTILE_DISC ASSEMBLYPROPERTY
    ASYMKEYPROPERTY ASYMKEY_ID CERTPRIVATEKEY CERTPROPERTY CHANGE_TRACKING_CURRENT_VERSION
    CHANGE_TRACKING_IS_COLUMN_IN_MASK CHANGE_TRACKING_MIN_VALID_VERSION CURRENT_REQUEST_ID CURRENT_TIMEZONE
    CURRENT_TIMEZONE_ID CURRENT_TRANSACTION_ID DATABASEPROPERTY DECRYPTBYASYMKEY DECRYPTBYCERT DECRYPTBYKEYAUTOASYMKEY
    DECRYPTBYKEYAUTOCERT DEFAULT_DOMAIN DIFFERENCE ENCRYPTBYASYMKEY ENCRYPTBYCERT EVENTDATA FILEGROUPPROPERTY
    FILEGROUP_ID FILEPROPERTY FILEPROPERTYEX FILE_ID FILE_IDEX FILE_NAME FULLTEXTCATALOGPROPERTY
    GET_FILESTREAM_TRANSACTION_CONTEXT INDEXKEY_PROPERTY IS_OBJECTSIGNED KEY_NAME LOGINPROPERTY ODBCPREC ODBCSCALE
    PERMISSIONS PUBLISHINGSERVERNAME SID_BINARY SIGNBYASYMKEY SIGNBYCERT STATS_DATE SYMKEYPROPERTY TERTIARY_WEIGHTS
    TEXTPTR TEXTVALID TYPEPROPERTY VERIFYSIGNEDBYASYMKEY VERIFYSIGNEDBYCERT XML_SCHEMA_NAMESPACE
    """.split()  # noqa: SIM905
)


def bind(name: str, operands: Sequence[Operand]) -> Operation | None:
    """The function of that upper-case name for these operands, or None if there is none here."""
    if name in _UNSUPPORTED:
        raise NotSupported(f"The function {name}")
    binder = BINDERS.get(name)
    return binder(Call(name, operands)) if binder else None
