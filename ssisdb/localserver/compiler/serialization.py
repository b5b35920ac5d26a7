"""FOR XML and FOR JSON: what the two share."""

import base64
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from ssisdb.localserver.compiler import for_json, for_xml, selects
from ssisdb.localserver.compiler.scopes import Field, Range, Relation, Scope
from ssisdb.localserver.compiler.sqlite import Statement, closure
from ssisdb.localserver.compiler.terms import Term, free_aliases
from ssisdb.localserver.environment import active
from ssisdb.localserver.errors import NotSupported
from ssisdb.localserver.output import Row
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import conversions, types, variant
from ssisdb.localserver.values.types import Kind, SqlType, Value

COLUMN_NAMES = {"XML": "XML_F52E2B61-18A1-11d1-B105-00805F49916B", "JSON": "JSON_F52E2B61-18A1-11d1-B105-00805F49916B"}
CHUNK_LENGTH = 2033


@dataclass
class Level:
    """One table of AUTO mode, and the positions of the columns that it gives."""

    name: str
    positions: list[int] = field(default_factory=list)


def bind(query: nodes.Query, outer: Scope) -> Relation:
    clause = query.serialize
    assert clause
    if clause.format == "BROWSE":
        raise NotSupported("FOR BROWSE")
    chosen = selects.selection(query, outer)
    levels = _levels(chosen.fields, chosen.scope.ranges) if clause.mode == "AUTO" else []
    write = (for_xml if clause.format == "XML" else for_json).writer(clause, chosen.fields, levels)
    statement = Statement(outer.unit, selects.assemble(chosen, query, outer).sql, nested=True)

    def document(*given: Value) -> str | None:
        rows = statement.all(active.frame, given)
        return write(rows) if rows else None

    sql = outer.unit.call(document, *statement.outer)
    is_json = clause.format == "JSON" and "WITHOUT_ARRAY_WRAPPER" not in clause.options
    type = types.XML if "TYPE" in clause.options else types.JSON_TEXT if is_json else types.NVARCHAR_MAX
    term = Term(type, sql, closure(outer.unit, sql))
    return Relation(f"SELECT {sql} AS c0", [Field("", term)], [[term]], single=True)


def _levels(fields: Sequence[Field], ranges: Sequence[Range]) -> list[Level]:
    """Tables nest in the order in which the select list first names them; an expression joins the deepest so far."""
    names = {each.alias: each.written if len(each.names) > 1 and each.written else each.names[-1] for each in ranges}
    levels: dict[str, Level] = {}
    leading: list[int] = []
    for position, each in enumerate(fields):
        aliases = [] if each.computed else [alias for alias in free_aliases(each.term.sql) if alias in names]
        if aliases:
            levels.setdefault(aliases[0], Level(names[aliases[0]])).positions.append(position)
        else:
            (list(levels.values())[-1].positions if levels else leading).append(position)
    if not ranges:
        return []
    if not levels and len(ranges) > 1 and not all(each.computed for each in fields):
        raise NotSupported("AUTO mode over a grouped join")
    ordered = list(levels.values()) or [Level(names[ranges[0].alias])]
    ordered[0].positions[:0] = leading
    return ordered


def runs(rows: Sequence[Row], level: Level) -> Iterator[list[Row]]:
    """Neighbouring rows that agree on a level's columns."""
    for _, same in groupby(rows, lambda row: [row[position] for position in level.positions]):
        yield list(same)


def text_form(type: SqlType) -> Callable[[Any], str]:
    """How a value that is not NULL reads in a document, before any escaping."""
    kind = type.kind
    if kind in types.TEXTS or kind in (Kind.XML, Kind.NULL):
        return str
    if kind in types.CLR_TYPES:
        raise NotSupported(f"A value of {type.name} in XML or JSON")
    if kind is Kind.SQL_VARIANT:
        return lambda value: text_form(variant.unpack(value)[0])(variant.unpack(value)[1])
    if kind in types.BINARIES or kind in (Kind.IMAGE, Kind.TIMESTAMP):
        return lambda value: base64.b64encode(value).decode()
    style = 1 if kind is Kind.REAL else 2 if kind is Kind.FLOAT or kind in types.MONEYS else None
    convert = conversions.converter(
        type, types.NVARCHAR_MAX, explicit=True, style=126 if kind in types.TEMPORALS else style
    )
    assert convert
    if kind is Kind.DATETIMEOFFSET:
        return lambda value: convert(value).replace("+00:00", "Z")
    return convert
