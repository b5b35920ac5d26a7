"""Turns an Execute SQL Task's parameter bindings into typed values, in the order that its provider takes them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from enum import Enum

from ssisdb.connections.link import Parameter
from ssisdb.connections.manager import ConnectionManager
from ssisdb.datatypes.casts import caster
from ssisdb.datatypes.families import INTEGERS, SIGNED, TEXTS
from ssisdb.datatypes.names import type_name
from ssisdb.datatypes.problems import ConversionError
from ssisdb.datatypes.types import DataType, Kind, VariableType
from ssisdb.datatypes.variables import DB_NULL, convert_value, value_text, value_type
from ssisdb.dtsx.details import Direction, ParameterBinding
from ssisdb.errors import SsisError, Unsupported
from ssisdb.runtime.variables import Slot

BAD_BINDING = 0xC00291F3


class Provider(Enum):
    OLE_DB = "OLE DB"
    ADO = "ADO"
    ADO_NET = "ADO.NET"
    ODBC = "ODBC"


def provider_of(manager: ConnectionManager) -> Provider:
    return {"ADO": Provider.ADO, "ADO.NET": Provider.ADO_NET, "ODBC": Provider.ODBC}.get(manager.kind, Provider.OLE_DB)


def _numbered(**numbers: int | tuple[int, ...]) -> dict[int, Kind]:
    return {n: Kind[name] for name, given in numbers.items() for n in (given if isinstance(given, tuple) else [given])}


# OLE DB's numbers are those of the DT_ types. Kind.NULL stands for a variant, which takes the value's own type.
_OLE_DB = {kind.value: kind for kind in Kind if kind < Kind.IMAGE} | _numbered(
    NULL=(0, 12), WSTR=(8, 141, 202), NUMERIC=139, STR=200, TEXT=201, NTEXT=203, BYTES=204, IMAGE=205, I4=(3, 10)
)
_KINDS: Mapping[Provider, Mapping[int, Kind]] = {
    Provider.OLE_DB: _OLE_DB,
    Provider.ADO: _OLE_DB,
    Provider.ADO_NET: _numbered(STR=(0, 22), BYTES=1, UI1=2, BOOL=3, CY=4, DBDATE=5, DBTIMESTAMP=6, NUMERIC=(7, 21))
    | _numbered(R8=8, GUID=9, I2=10, I4=11, I8=12, NULL=13, I1=14, R4=15, WSTR=(16, 23), DBTIME2=17, UI2=18, UI4=19)
    | _numbered(UI8=20, NTEXT=25, DBTIMESTAMP2=26, DBTIMESTAMPOFFSET=27),
    Provider.ODBC: _numbered(STR=(1, 12), NUMERIC=(2, 3), I4=(4, -16), I2=(5, -15), R8=(6, 8), R4=7, DBDATE=(9, 91))
    | _numbered(DBTIME=(10, 92), DBTIMESTAMP=(11, 93), TEXT=-1, BYTES=(-2, -3), IMAGE=-4, I8=(-5, -25), UI1=(-6, -28))
    | _numbered(BOOL=-7, WSTR=(-8, -9), NTEXT=-10, GUID=-11),
}
_PRECISE = (Kind.DBTIME2, Kind.DBTIMESTAMP2, Kind.DBTIMESTAMPOFFSET)
_OUTPUT_NUMBER = DataType(Kind.NUMERIC, precision=38, scale=10)


def in_order(bindings: Sequence[ParameterBinding], provider: Provider) -> list[ParameterBinding]:
    """Numbers bind by number; other names by list order, unless the SQL uses them as `@name`."""
    for binding in bindings:
        if binding.data_type not in _KINDS[provider]:
            raise Unsupported(f"The {provider.value} parameter type {binding.data_type}")
    numbered = [binding for binding in bindings if binding.name.strip().isdecimal()]
    if not numbered or provider is Provider.ADO_NET:
        return list(bindings)
    if len(numbered) < len(bindings):
        raise SsisError("Parameter names cannot be a mix of numbers and names.", BAD_BINDING)
    ordered = sorted(bindings, key=lambda binding: int(binding.name))
    first = 1 if provider is Provider.ODBC else 0
    if provider is not Provider.ADO and [int(b.name) for b in ordered] != list(range(first, first + len(ordered))):
        names = ", ".join(binding.name for binding in ordered)
        raise SsisError(
            f"{provider.value} parameters are numbered from {first} without gaps, not {names}.", BAD_BINDING
        )
    return ordered


def parameter_for(binding: ParameterBinding, slot: Slot, provider: Provider, name: str, locale_id: int) -> Parameter:
    kind = _KINDS[provider][binding.data_type]
    type = DataType(kind, scale=7 if kind in _PRECISE else 0)
    if binding.direction is not Direction.INPUT:
        # ParameterSize is left out, so that a longer value is not cut short in silence.
        if kind in (Kind.NUMERIC, Kind.DECIMAL):
            type = _OUTPUT_NUMBER
        elif kind in (Kind.STR, Kind.WSTR, Kind.NULL):
            type = DataType(Kind.NTEXT)
        return Parameter(type, None, name, output=True)
    value = slot.get()
    if kind is Kind.NULL:
        return Parameter.of(value, name)
    if value is None or value is DB_NULL:
        return Parameter(type, None, name)
    try:
        return Parameter(
            DataType(Kind.NUMERIC) if kind is Kind.DECIMAL else type, _convert(value, type, provider, locale_id), name
        )
    except (ConversionError, SsisError) as error:
        raise SsisError(
            f'The {slot.type.value} variable "{slot.qualified_name}" cannot be bound as {type_name(type)} to the '
            f"parameter {binding.name}: {str(error).rstrip('.')}.",
            0xC002F210,
        ) from None


def _convert(value: object, type: DataType, provider: Provider, locale_id: int) -> object:
    kind, source = type.kind, value_type(value)
    if source is None:
        raise SsisError("it holds an object")
    if kind in TEXTS:
        if isinstance(value, datetime):
            return value.isoformat(" ", "milliseconds" if value.microsecond else "seconds")
        return value_text(value)
    if kind in (Kind.DATE, Kind.DBTIMESTAMP) and isinstance(value, datetime | str):
        return convert_value(value, VariableType.DATETIME, locale_id)
    if kind in (Kind.NUMERIC, Kind.DECIMAL):
        return Decimal(value) if isinstance(value, int) else convert_value(value, VariableType.DECIMAL, locale_id)
    if kind in INTEGERS and isinstance(value, bool):  # True is -1 in COM, and 1 in .NET.
        return -value if kind in SIGNED and provider is not Provider.ADO_NET else int(value)
    if isinstance(value, datetime):
        source = DataType(Kind.DBTIMESTAMP2, scale=7)
    return caster(source, type, locale_id)(value)
