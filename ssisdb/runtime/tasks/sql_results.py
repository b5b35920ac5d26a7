"""Stores what an Execute SQL Task returned in its variables."""

from collections.abc import Sequence
from decimal import Decimal

from ssisdb.connections.link import Rows
from ssisdb.datatypes.families import TEXTS
from ssisdb.datatypes.formatting import formatter
from ssisdb.datatypes.locales import US_ENGLISH
from ssisdb.datatypes.names import type_name
from ssisdb.datatypes.recordset import Recordset
from ssisdb.datatypes.types import DataType, Kind, VariableType
from ssisdb.datatypes.variables import DB_NULL, convert_value, data_type_of
from ssisdb.dtsx.details import ResultBinding, ResultSetType
from ssisdb.errors import SsisError
from ssisdb.runtime.tasks.sql_parameters import Provider
from ssisdb.runtime.variables import Scope, Slot

CANNOT_ASSIGN = 0xC002F309
_BAD_RESULT_NAME = 0xC00291E3

_MOMENTS = (Kind.DATE, Kind.DBTIMESTAMP, Kind.DBDATE, Kind.DBTIMESTAMP2)
# Without conversion, SSIS's providers still deliver these as the variable types listed.
_DELIVERED = {
    VariableType.STRING: (
        *TEXTS,
        *_MOMENTS[2:],
        Kind.GUID,
        Kind.I8,
        Kind.NUMERIC,
        Kind.DBTIME2,
        Kind.DBTIMESTAMPOFFSET,
    ),
    VariableType.DATETIME: _MOMENTS,
    VariableType.DECIMAL: (Kind.NUMERIC, Kind.CY),
    VariableType.DOUBLE: (Kind.NUMERIC, Kind.CY),
}


def check_results(kind: ResultSetType, bindings: Sequence[ResultBinding], variables: Scope) -> None:
    slots = [writable(variables.find(binding.variable)) for binding in bindings]
    if kind is ResultSetType.NONE and bindings:
        raise SsisError("The task has result bindings, but its ResultSetType is None.", 0xC00291E2)
    if kind in (ResultSetType.ROWSET, ResultSetType.XML):
        if len(bindings) != 1 or bindings[0].name.strip() != "0":
            raise SsisError("A full result set or an XML result needs one binding, named 0.", _BAD_RESULT_NAME)
        allowed = [VariableType.OBJECT, *([VariableType.STRING] if kind is ResultSetType.XML else [])]
        if slots[0].type not in allowed:
            wanted = " or ".join(type.value for type in allowed)
            raise _cannot_assign(slots[0], f"this result needs a variable of type {wanted}, not {slots[0].type.value}.")


def writable(slot: Slot) -> Slot:
    if slot.read_only:
        raise SsisError(f'The variable "{slot.qualified_name}" is read-only, so it cannot take a result.', 0xC00291DE)
    return slot


class Receiver:
    def __init__(self, variables: Scope, provider: Provider, converts: bool) -> None:
        self._variables = variables
        self._provider = provider
        self._converts = converts

    def store_result(self, kind: ResultSetType, bindings: Sequence[ResultBinding], result: Rows | None) -> None:
        if kind is ResultSetType.NONE or not bindings:
            return
        slots = [self._variables.find(binding.variable) for binding in bindings]
        if result is None:
            raise _cannot_assign(slots[0], "the SQL returned no result set.")
        if kind is ResultSetType.ROWSET:
            fields = result.fields
            slots[0].set(Recordset([field.name for field in fields], [field.type for field in fields], result.rows))
        elif kind is ResultSetType.XML:
            # FOR XML sends its text in pieces, a row for each.
            text = "".join(str(row[0]) for row in result.rows if row[0] is not None)
            slots[0].set(f"<ROOT>{text}</ROOT>" if self._provider is Provider.OLE_DB else text)
        elif not result.rows:
            raise _cannot_assign(slots[0], "Single Row result set is specified, but no rows were returned.")
        else:
            positions = [
                self._position(binding.name, result, slot) for binding, slot in zip(bindings, slots, strict=True)
            ]
            row = result.rows[0]
            self.store([(slot, row[at], result.fields[at].type) for slot, at in zip(slots, positions, strict=True)])

    def store(self, received: Sequence[tuple[Slot, object, DataType]]) -> None:
        """Either every variable takes its value, or none does."""
        values = [self._value_for(*one) for one in received]
        for (slot, _, _), value in zip(received, values, strict=True):
            slot.set(value)

    def _position(self, name: str, result: Rows, slot: Slot) -> int:
        names = [field.name for field in result.fields]
        if name.strip().isdecimal():
            first = 1 if self._provider is Provider.ODBC else 0
            if 0 <= int(name) - first < len(names):
                return int(name) - first
            raise _cannot_assign(slot, f"there is no column {name}; the result has {len(names)}, counted from {first}.")
        for candidates, wanted in ((names, name), ([one.lower() for one in names], name.strip().lower())):
            if wanted in candidates:
                return candidates.index(wanted)
        raise _cannot_assign(slot, f'the result has no column "{name}", only {", ".join(map(repr, names))}.')

    def _value_for(self, slot: Slot, value: object, type: DataType) -> object:
        target = slot.type
        if target is VariableType.OBJECT:
            return DB_NULL if value is None else value
        if value is None:
            if target is VariableType.STRING and self._provider is not Provider.ADO_NET:
                return ""
            raise _cannot_assign(slot, f"the value is NULL, which a variable of type {target.value} cannot hold.")
        own = data_type_of(target)
        if not (self._converts or (own and own.kind is type.kind) or type.kind in _DELIVERED.get(target, ())):
            raise _cannot_assign(
                slot, f"the type of the value ({type_name(type)}) differs from the variable's type ({target.value})."
            )
        if target is VariableType.STRING and type.kind in (*_MOMENTS[2:], Kind.DBTIME2, Kind.DBTIMESTAMPOFFSET):
            return formatter(type, US_ENGLISH)(value)
        try:
            converted = convert_value(value, target)
        except SsisError as error:
            raise _cannot_assign(slot, str(error)) from None
        if isinstance(value, float | Decimal) and isinstance(converted, int) and converted != value:
            raise _cannot_assign(slot, f"{value} would be truncated to fit its type, {target.value}.")
        return converted


def _cannot_assign(slot: Slot, reason: str) -> SsisError:
    return SsisError(
        f'An error occurred while assigning a value to variable "{slot.qualified_name}": {reason}', CANNOT_ASSIGN
    )
