"""The rules of a delimited row, applied to one row at a time."""

import re
from typing import NamedTuple

from ssisdb.dataflow.flatfile.layout import Layout
from ssisdb.dataflow.flatfile.rows import ending


class Row(NamedTuple):
    fields: list[bytes]  # none if a qualifier is out of place
    end: int


class Grammar:
    def __init__(self, layout: Layout) -> None:
        row_end = b"(?:%s)" % ending(layout.row_delimiter)
        delimiters = [column.delimiter.encode() for column in layout.columns[:-1]]
        self._row_end = re.compile(row_end)
        self._qualifier = qualifier = layout.qualifier.encode()
        self._qualified = [bool(qualifier) and column.text_qualified for column in layout.columns]
        # What ends each field. Group 1 is set if the row goes on.
        self._field_ends = [self._field_end(delimiter, row_end, layout.short_rows) for delimiter in delimiters]
        self._field_ends.append(re.compile(rb"((?!))|%s|\Z" % row_end))
        self._only_delimiter = delimiters[0] if len(set(delimiters)) == 1 and layout.short_rows else b""
        # A spreadsheet saves a blank row as its delimiters. Blanks can be a value only where a row has one field.
        fillers = {b" ", b"\t", *(text for text in delimiters if not self._row_end.search(text))} if delimiters else ()
        blank = b"(?:%s)*+" % b"|".join(map(re.escape, sorted(fillers, key=len, reverse=True)))
        self._blank_rows = re.compile(rb"(?:%s%s)*+(?:%s[\r\n]*+\Z)?" % (blank, row_end, blank))

    @staticmethod
    def _field_end(delimiter: bytes, row_end: bytes, short_rows: bool) -> re.Pattern[bytes]:
        if short_rows and not re.fullmatch(row_end, delimiter):
            return re.compile(rb"%s|(%s)|\Z" % (row_end, re.escape(delimiter)))
        pattern = row_end if re.fullmatch(row_end, delimiter) else re.escape(delimiter)
        return re.compile(rb"(%s)|\Z" % pattern)

    def after_blank_rows(self, data: bytes, start: int) -> int:
        found = self._blank_rows.match(data, start)
        return found.end() if found else start

    def row(self, data: bytes, start: int, final: bool, *, surplus: bool = False) -> Row | None:
        """Split the row at `start`; None if it may go on after `data`.

        Surplus fields stay in the last one, delimiters included, unless they are asked for.
        """
        last = len(self._field_ends) - 1
        if self._only_delimiter and not surplus and (found := self._row_end.search(data, start)):
            line = data[start : found.start()]
            if not self._qualifier or self._qualifier not in line:
                return Row(line.split(self._only_delimiter, last), found.end())
        fields: list[bytes] = []
        at = start
        while True:
            position = min(len(fields), last)
            field_end = self._field_ends[max(last - 1, 0) if surplus and position == last else position]
            if self._qualified[position] and data.startswith(self._qualifier, at):
                close = self._closing(data, at + len(self._qualifier))
                if close < 0 and not final:
                    return None
                found = field_end.match(data, close + len(self._qualifier)) if close >= 0 else None
                if found is None:
                    # Only this line is lost: going on to the next qualifier would swallow good rows.
                    found = self._row_end.search(data, at)
                    return Row([], found.end() if found else len(data))
                fields.append(data[at + len(self._qualifier) : close].replace(self._qualifier * 2, self._qualifier))
            else:
                found = field_end.search(data, at)
                assert found  # The end of the data ends any field.
                fields.append(data[at : found.start()])
            at = found.end()
            if not found[0] and not final:
                return None
            if found[1] is None:
                return Row(fields, at)

    def _closing(self, data: bytes, at: int) -> int:
        size = len(self._qualifier)
        while (at := data.find(self._qualifier, at)) >= 0 and data.startswith(self._qualifier, at + size):
            at += 2 * size
        return at
