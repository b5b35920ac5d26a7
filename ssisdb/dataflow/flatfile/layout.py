"""What a flat file connection manager says about its file."""

from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

from ssisdb.datatypes.code_pages import codec_name
from ssisdb.dtsx.model import Connection, FlatFileColumn
from ssisdb.dtsx.pipeline import Column
from ssisdb.dtsx.properties import Properties
from ssisdb.errors import SsisError, Unsupported

UTF_8, UTF_16 = 65001, 1200


class Format(Enum):
    DELIMITED = "Delimited"
    FIXED_WIDTH = "FixedWidth"
    RAGGED_RIGHT = "RaggedRight"


@dataclass(frozen=True, kw_only=True)
class Layout:
    format: Format
    columns: tuple[FlatFileColumn, ...]
    code_page: int = 1252
    qualifier: str = ""
    names_row: bool = False
    header_rows: int = 0
    header_delimiter: str = "\r\n"
    data_rows_to_skip: int = 0
    short_rows: bool = True  # AlwaysCheckForRowDelimiters: a row delimiter ends the row in any column

    @property
    def row_delimiter(self) -> str:
        return "" if self.format is Format.FIXED_WIDTH else self.columns[-1].delimiter

    def position(self, column: Column) -> int:
        """Find the field that a component's column is bound to."""
        name = column.external.name if column.external else column.name
        exact, folded = self._positions
        if name.casefold() not in folded:
            raise SsisError(f'The connection manager has no column "{name}".', 0xC0202094)
        return exact.get(name, folded[name.casefold()])

    @cached_property
    def _positions(self) -> tuple[dict[str, int], dict[str, int]]:
        names = [(field.name, position) for position, field in enumerate(self.columns)][::-1]  # The first one wins.
        return dict(names), {name.casefold(): position for name, position in names}


def layout_of(connection: Connection, properties: Properties) -> Layout:
    if connection.kind != "FLATFILE":
        raise Unsupported(f"A {connection.kind} connection manager for a flat file")
    columns = connection.columns
    if not columns:
        raise SsisError(f'The connection manager "{connection.name}" has no columns.')
    try:
        format = Format(properties.text("Format") or "Delimited")
    except ValueError:
        raise Unsupported(f"The flat file format {properties['Format']}") from None
    if format is not Format.FIXED_WIDTH and not columns[-1].delimiter:
        columns = (*columns[:-1], replace(columns[-1], delimiter=properties.text("RowDelimiter") or "\r\n"))
    if format is Format.DELIMITED:
        for column in columns:
            if not column.delimiter:
                raise SsisError(f'The column "{column.name}" of "{connection.name}" has no delimiter.')
    elif format is Format.FIXED_WIDTH and not sum(column.width for column in columns):
        raise SsisError(f'The columns of "{connection.name}" have no width.')
    code_page = UTF_16 if properties.flag("Unicode") else properties.integer("CodePage") or 1252
    codec_name(code_page)  # Refuses one that is unknown.
    qualifier = properties.text("TextQualifier")
    return Layout(
        format=format,
        columns=columns,
        code_page=code_page,
        qualifier="" if qualifier == "<none>" or format is not Format.DELIMITED else qualifier,
        names_row=properties.flag("ColumnNamesInFirstDataRow"),
        header_rows=properties.integer("HeaderRowsToSkip"),
        header_delimiter=properties.text("HeaderRowDelimiter") or "\r\n",
        data_rows_to_skip=properties.integer("DataRowsToSkip"),
        short_rows=properties.flag("AlwaysCheckForRowDelimiters", True),
    )
