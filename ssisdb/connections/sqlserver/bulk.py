"""INSERT BULK, on the connection that the package already has."""

import struct
from typing import TYPE_CHECKING

from ssisdb.connections.link import Block, DatabaseError, Field, LoadOptions
from ssisdb.connections.sqlserver.encoding import column_pieces, join_rows
from ssisdb.connections.sqlserver.response import Token, declared
from ssisdb.connections.sqlserver.stream import BULK
from ssisdb.connections.sqlserver.wire_types import UTF_16, WireType, code_page_of, wire_type_for
from ssisdb.connections.statement import bracketed
from ssisdb.datatypes.types import DataType, Kind

if TYPE_CHECKING:
    from ssisdb.connections.sqlserver.link import SqlServerLink

_END = struct.pack("<BHHQ", Token.DONE, 0, 0, 0)


def insert_bulk(link: "SqlServerLink", table: str, block: Block, options: LoadOptions) -> None:
    types = [_sent_as(field, link.environment.collation) for field in block.fields]
    pieces = [bytes([Token.ROW])]
    metadata = [struct.pack("<BH", Token.COLUMNS, len(types))]
    for field, type, values in zip(block.fields, types, block.columns, strict=True):
        if not field.nullable and values.has_nulls():  # Its type may have no way to say NULL.
            raise DatabaseError(f'The column "{field.name}" of {table} does not allow NULL.', integrity=True)
        pieces += column_pieces(values, type)
        name = field.name.encode("utf-16-le")
        metadata += [struct.pack("<IH", 0, declared(field).flags), type.info, bytes([len(name) // 2]), name]
    rows = join_rows(pieces, block.height)[1]
    columns = ", ".join(
        f"{bracketed(field.name)} {type.declaration}" for field, type in zip(block.fields, types, strict=True)
    )
    link.run(f"INSERT BULK {table} ({columns}){_hints(options)}")
    try:
        with link.request(BULK, [b"".join(metadata), rows, _END]) as response:
            for token in response:
                if token in (Token.ROW, Token.SPARSE_ROW):
                    response.skip_row(token)  # A trigger may select.
    except BaseException:
        link.close()  # The server may still expect the rows.
        raise
    if error := response.take_error():
        raise error
    # A trigger's statements count too, and an index with IGNORE_DUP_KEY says what it dropped.
    if not options.fire_triggers and not response.info and response.rows_affected not in (-1, block.height):
        raise DatabaseError(f"{block.height} rows were sent to {table}, but it took {response.rows_affected}.")


def _sent_as(field: Field, collation: bytes) -> WireType:
    """The column's own type, or else one that the server converts to it without loss."""
    own = declared(field).type
    if own.code_page not in (0, UTF_16, code_page_of(collation)):
        # The server would read it in the database's code page.
        long = field.type.kind is Kind.TEXT
        return wire_type_for(DataType(Kind.NTEXT) if long else DataType(Kind.WSTR, field.type.length), collation)
    return own if own.info else wire_type_for(field.type, collation)


def _hints(options: LoadOptions) -> str:
    wanted = {
        "KEEP_NULLS": options.keep_nulls,
        "CHECK_CONSTRAINTS": options.check_constraints,
        "FIRE_TRIGGERS": options.fire_triggers,
        "TABLOCK": options.table_lock,
    }
    hints = ", ".join(hint for hint, chosen in wanted.items() if chosen)
    return f" WITH ({hints})" if hints else ""
