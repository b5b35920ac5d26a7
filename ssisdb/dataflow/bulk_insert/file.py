"""Reads a data file as BULK INSERT does: by terminators alone, with no text qualifiers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import polars as pl

from ssisdb.connections.link import Block, Field, Link
from ssisdb.dataflow.bulk_insert.layout import Layout
from ssisdb.dataflow.flatfile.decoding import utf8_blocks
from ssisdb.dataflow.flatfile.rows import are_blank
from ssisdb.datatypes.columns import repeated
from ssisdb.datatypes.convert import cause_of, convert
from ssisdb.datatypes.families import BINARIES, DECIMALS, INTEGERS, MAX_PRECISION, NUMBERS, TEMPORALS, digits
from ssisdb.datatypes.names import describe
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.errors import SsisError

_SAMPLE_CHARACTERS = 1 << 16
_CHUNK_BYTES = 4 << 20
_MAX_ROW_CHARACTERS = 64 << 20
_TEXT = DataType(Kind.WSTR)


@dataclass(frozen=True)
class DataFile:
    path: Path
    code_page: int
    layout: Layout

    def blocks(
        self, link: Link, fields: Sequence[Field], loaded: Sequence[bool], wanted: range, locale_id: int
    ) -> Iterator[tuple[Block, list[str]]]:
        """Yield the good rows among those wanted, counted from 1, with a sentence on each bad one."""
        marks = [place.terminator for place in self.layout.fields[:-1] if place.terminator]
        first = 1
        for lines in self._lines():
            if any(map(self._holds_several_rows, lines.head(max(wanted.start - first, 0)))):
                raise SsisError(
                    f"{self.path} mixes its line ends, so rows would be skipped with those before FirstRow."
                )
            rows = (
                lines.to_frame("text")
                .with_row_index("number", first)
                .filter(
                    pl.col("number").cast(pl.Int64).is_between(wanted.start, wanted.stop - 1),
                    ~are_blank(lines, marks) | (len(self.layout.fields) == 1),
                )
            )
            first += len(lines)
            if rows.height:
                yield self._block(link, rows, fields, loaded, locale_id)
            if first >= wanted.stop:
                return

    def _lines(self) -> Iterator[pl.Series]:
        # Whichever line end the task names, a file with another is still lines.
        terminator, rest, ended = self.layout.fields[-1].terminator, "", False
        any_line_end = terminator in ("\r\n", "\n", "\r")
        texts = self._texts()
        start = next(texts, "")
        terminator = self._line_end(start[:_SAMPLE_CHARACTERS]) if any_line_end else terminator
        for text in chain([start], texts):
            whole, found, rest = (rest + text).rpartition(terminator)
            if len(rest) > _MAX_ROW_CHARACTERS:
                raise SsisError(f"{self.path} has a row of over {_MAX_ROW_CHARACTERS >> 20} MB. Check RowTerminator.")
            if found:
                lines, ended = pl.Series([whole]).str.split(terminator).explode(), True
                yield lines.str.strip_prefix("\n").str.strip_chars_end("\r") if any_line_end else lines
        if not ended and not any_line_end and self._holds_several_rows(rest):
            # As one row, all of it would be skipped for a header.
            raise SsisError(f"{self.path} has several lines, but no row terminator {terminator!r}.")
        if rest.strip("\r\n"):
            yield pl.Series(
                [rest.removeprefix("\n").rstrip("\r") if any_line_end else rest.removesuffix(terminator.rstrip("\r\n"))]
            )

    def _line_end(self, sample: str) -> str:
        """Choose the character that parts more whole rows, or else the declared one. The other is part of a value."""
        *inner, last = self.layout.fields
        marks = Counter(place.terminator for place in inner if place.terminator)

        def whole_rows(end: str) -> int:
            if not marks or end not in sample:
                return end in sample
            return sum(all(line.count(mark) == count for mark, count in marks.items()) for line in sample.split(end))

        return max(("\r", "\n") if last.terminator == "\r" else ("\n", "\r"), key=whole_rows)

    def _holds_several_rows(self, text: str) -> bool:
        mark = self.layout.fields[0].terminator
        return bool(re.search(r"[\r\n]", text.strip())) and text.count(mark) >= len(self.layout.fields) > 1

    def _texts(self) -> Iterator[str]:
        try:
            with self.path.open("rb") as file:
                yield from map(bytes.decode, utf8_blocks(file, self.code_page, _CHUNK_BYTES))
        except OSError as error:
            raise SsisError(f"{self.path} cannot be read: {error.strerror}.", 0xC002F304) from None
        except SsisError as error:
            raise SsisError(f"{self.path}: {error} The task's own CodePage and DataFileType count here.") from None

    def _block(
        self, link: Link, rows: pl.DataFrame, fields: Sequence[Field], loaded: Sequence[bool], locale_id: int
    ) -> tuple[Block, list[str]]:
        texts, problems = self._split(rows["text"])
        good = repeated(True, rows.height).scatter(list(problems), False)
        kept, columns = [], []
        by_column = {place.column: text for place, text in zip(self.layout.fields, texts, strict=True)}
        for number, field in enumerate(fields):
            if loaded[number] and (text := by_column.get(number)) is not None:
                values, bad = _values(link, field, text.set(text == "", None), locale_id)
                for at in (bad & good).arg_true():
                    problems[at] = _misfit(text, at, field, locale_id)
                good &= ~bad
                kept.append(field)
                columns.append(values)
        sentences = [f"{self.path}, row {rows['number'][at]}: {problems[at]}." for at in sorted(problems)]
        return Block(kept, [values.filter(good) for values in columns] if problems else columns), sentences

    def _split(self, lines: pl.Series) -> tuple[list[pl.Series], dict[int, str]]:
        """Return the fields' texts, and what is wrong with the lines that lack them."""
        *inner, _ = places = self.layout.fields
        if inner and all(place.terminator and place.terminator == inner[0].terminator for place in inner):
            mark = inner[0].terminator
            counts = lines.str.count_matches(mark, literal=True) + 1
            wrong = (counts != len(places)).arg_true()
            problems = {at: f"it has {counts[at]} fields parted by {mark!r}, not {len(places)}" for at in wrong}
            return lines.str.splitn(mark, len(places)).struct.unnest().get_columns(), problems
        parts = (f"(.*?){pl.escape_regex(p.terminator)}" if p.terminator else f"(.{{{p.width}}})" for p in inner)
        texts = lines.str.extract_groups(f"(?s)^{''.join(parts)}(.*)$").struct.unnest().get_columns()
        return texts, dict.fromkeys(texts[-1].is_null().arg_true(), "it lacks a field of the format file")


def _values(link: Link, field: Field, text: pl.Series, locale_id: int) -> tuple[pl.Series, pl.Series]:
    """Return the values, and the mask of those that do not fit. The server's rules are stricter than SSIS's."""
    type, source, values = field.type, _TEXT, text
    if type.kind in (Kind.R4, Kind.R8, *DECIMALS) and type.kind is not Kind.CY:
        values = text.set(text.str.contains(",", literal=True).fill_null(False), None)  # 1,250 is not 1250.
    if type.kind in INTEGERS:
        values = text.set(~text.str.contains(r"^\s*[-+]?\d+\s*$").fill_null(True), None)
    elif type.kind in BINARIES:
        source, values = DataType(Kind.IMAGE), text.str.strip_prefix("0x").str.decode("hex", strict=False)
    elif type.kind is Kind.GUID:
        values = "{" + text.str.strip_chars("{} ") + "}"
    elif type.kind in DECIMALS and digits(type)[0] < MAX_PRECISION:
        scale = digits(type)[1]
        source = DataType(Kind.NUMERIC, precision=MAX_PRECISION, scale=scale + 1)
        values = convert(values, _TEXT, source).values.round(scale, "half_away_from_zero")
    converted = convert(values, source, type, 1033 if type.kind in (Kind.R4, Kind.R8, *DECIMALS) else locale_id)
    bad = text.is_not_null() & converted.values.is_null()
    if converted.problems is not None:
        bad |= converted.problems.is_not_null()
    if (outside := link.out_of_range(field, converted.values)) is not None:
        bad |= outside.fill_null(False)
    return converted.values, bad


def _misfit(text: pl.Series, at: int, field: Field, locale_id: int) -> str:
    cause = ""
    if field.type.kind in TEMPORALS:
        cause = cause_of(text, at, _TEXT, field.type, locale_id, False)
    elif field.type.kind in NUMBERS and "," in text[at]:
        cause = 'a bulk insert takes decimals with ".", and no separator of thousands'
    return f'{text[at][:100]!r} does not fit the column "{field.name}", {describe(field.type)}{cause and ": "}{cause}'
