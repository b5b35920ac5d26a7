"""INSERT BULK, on the connection that the package already has."""

import struct
from typing import TYPE_CHECKING

from ssisdb.connections.link import Block, DatabaseError, Field, LoadOptions
from ssisdb.connections.sqlserver.collations import code_page_of
from ssisdb.connections.sqlserver.encoding import column_pieces, join_rows
from ssisdb.connections.sqlserver.response import Token, declared
from ssisdb.connections.sqlserver.stream import BULK
from ssisdb.connections.sqlserver.wire_types import UTF_16, WireType, wire_type_for
from ssisdb.connections.statement import bracketed, parse_statement
from ssisdb.datatypes.types import DataType, Kind

if TYPE_CHECKING:
    from ssisdb.connections.sqlserver.link import SqlServerLink

_END = struct.pack("<BHHQ", Token.DONE, 0, 0, 0)


class BulkRows:
    """Rows coded once, since the search for the bad ones of a refused load sends them again in parts."""

    def __init__(self, link: "SqlServerLink", table: str, block: Block, options: LoadOptions) -> None:
        self._link, self._table, self._options = link, table, options
        pieces, metadata, columns = [bytes([Token.ROW])], [struct.pack("<BH", Token.COLUMNS, len(block.fields))], []
        for field, values in zip(block.fields, block.columns, strict=True):
            if not field.nullable and values.has_nulls():  # Its type may have no way to say NULL.
                raise DatabaseError(f'The column "{field.name}" of {table} does not allow NULL.')
            type, name = _sent_as(field, link), field.name.encode("utf-16-le")
            pieces += column_pieces(values, type)
            metadata += [struct.pack("<IH", 0, declared(field).flags), type.info, bytes([len(name) // 2]), name]
            columns.append(f"{bracketed(field.name)} {type.declaration}")
        self._statement = parse_statement(f"INSERT BULK {table} ({', '.join(columns)}){_hints(options)}")
        self._metadata = b"".join(metadata)
        self._offsets, self._rows = join_rows(pieces, block.height)

    def load(self, start: int, length: int) -> None:
        link = self._link
        if link.survives_failed_load:
            self._send(start, length)
            return
        own = not link.in_transaction
        try:
            if own:
                link.begin()
            self._send(start, length)
        except DatabaseError:
            link.close()
            raise
        if own:
            link.commit()

    def _send(self, start: int, length: int) -> None:
        rows = self._rows[self._offsets[start] : self._offsets[start + length]]
        self._link.execute(self._statement)
        try:
            with self._link.request(BULK, [self._metadata, rows, _END]) as response:
                for token in response:
                    if token in (Token.ROW, Token.SPARSE_ROW):
                        response.skip_row(token)  # A trigger may select.
        except BaseException:
            self._link.close()  # The server may still expect the rows.
            raise
        if error := response.take_error():
            raise error
        # A trigger's statements count too, and an index with IGNORE_DUP_KEY says what it dropped.
        if not self._options.fire_triggers and not response.info and response.rows_affected not in (-1, length):
            raise DatabaseError(f"{length} rows were sent to {self._table}, but it took {response.rows_affected}.")


def _sent_as(field: Field, link: "SqlServerLink") -> WireType:
    """The column's own type, or else one that the server converts to it without loss."""
    own, collation = declared(field).type, link.environment.collation
    if own.code_page not in (0, UTF_16, code_page_of(collation)):
        # The server would read it in the database's code page.
        long = field.type.kind is Kind.TEXT
        return wire_type_for(DataType(Kind.NTEXT) if long else DataType(Kind.WSTR, field.type.length), collation)
    misread = link.is_babelfish and own.name == "smallmoney"  # as unsigned
    return own if own.info and not misread else wire_type_for(field.type, collation)


def _hints(options: LoadOptions) -> str:
    wanted = {
        "KEEP_NULLS": options.keep_nulls,
        "CHECK_CONSTRAINTS": options.check_constraints,
        "FIRE_TRIGGERS": options.fire_triggers,
        "TABLOCK": options.table_lock,
    }
    hints = ", ".join(hint for hint, chosen in wanted.items() if chosen)
    return f" WITH ({hints})" if hints else ""
