"""The block splitters against a plain reader that takes one character at a time."""

import io
import re

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssisdb.dataflow.flatfile.layout import Format, Layout
from ssisdb.dataflow.flatfile.reader import Reader, splitter_for
from ssisdb.dataflow.flatfile.writer import Writer
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.model import FlatFileColumn
from ssisdb.errors import SsisError

TEXT = DataType(Kind.WSTR)


@pytest.fixture(autouse=True, scope="module")
def short_scans():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ssisdb.dataflow.flatfile.delimited._SCAN_BYTES", 7)
        yield


def delimited(delimiters, qualifier="", qualified=None, **options):
    columns = tuple(
        FlatFileColumn(name=f"c{at}", type=TEXT, delimiter=delimiter, text_qualified=not qualified or qualified[at])
        for at, delimiter in enumerate(delimiters)
    )
    return Layout(format=Format.DELIMITED, columns=columns, qualifier=qualifier, **{"code_page": 65001, **options})


def read(data, layout, block_bytes):
    """Each row's fields, as many as it has, and its text without the line ending."""
    result = []
    for rows in Reader(io.BytesIO(data), layout, splitter_for(layout), print, block_bytes):
        raws = rows.raw(pl.Series(range(rows.height)))
        for at in range(rows.height):
            count = len(rows.fields) if rows.counts is None else rows.counts[at]
            result.append(([field[at] or "" for field in rows.fields[:count]], raws[at].rstrip("\r\n")))
    return result


def model(text, layout):
    def line_end(at):
        return next((len(end) for end in ("\r\n", "\r", "\n") if text.startswith(end, at)), 0)

    def row_at(at):
        fields, quote = [], layout.qualifier
        for number, column in enumerate(layout.columns, 1):
            delimiter = column.delimiter if number < len(layout.columns) else None

            def ends(at, delimiter=delimiter):
                return at == len(text) or line_end(at) or (delimiter and text.startswith(delimiter, at))

            value, start = "", at
            if quote and column.text_qualified and text.startswith(quote, at):
                at += len(quote)
                while at < len(text) and (text.startswith(quote * 2, at) or not text.startswith(quote, at)):
                    doubled = text.startswith(quote * 2, at)
                    value, at = value + (quote if doubled else text[at]), at + (2 * len(quote) if doubled else 1)
                if at == len(text) or not ends(at := at + len(quote)):
                    return [], next(end for end in range(start, len(text) + 1) if end == len(text) or line_end(end))
            while not ends(at):
                value, at = value + text[at], at + 1
            fields.append(value)
            if at == len(text) or line_end(at):
                break
            at += len(delimiter)
        return fields, at

    rows, at = [], 0
    while at < len(text):
        fields, end = row_at(at)
        line = text[at:end]
        fillers = [re.escape(column.delimiter) for column in layout.columns[:-1]]
        if re.sub("|".join([" ", *fillers]), "", line) if fillers else line:
            rows.append((fields, line))
        at = end + line_end(end)
    return rows


@st.composite
def layouts(draw):
    width = draw(st.integers(1, 4))
    separators = st.sampled_from([",", ",", ",", ";", "|~"])
    delimiters = draw(
        st.lists(separators, min_size=width - 1, max_size=width - 1) | separators.map(lambda s: [s] * (width - 1))
    )
    qualified = draw(st.none() | st.none() | st.lists(st.booleans(), min_size=width, max_size=width))
    return delimited([*delimiters, "\r\n"], draw(st.sampled_from(['"', '"', "", "þ"])), qualified)


PIECES = ["a", "bc", "é", "😀", " ", ",", ",", ";", "|~", '"', '"', '""', "þ", "\n", "\r\n", "\r", "\x1f", "\x1e", "x^"]
NOISE = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
VALUES = st.lists(st.sampled_from(PIECES), max_size=3).map("".join)


@st.composite
def nearly_plain_files(draw):
    layout = draw(layouts())
    ending, quote = draw(st.sampled_from(["\r\n", "\n", "\r"])), layout.qualifier
    quoted = VALUES.map(lambda value: quote + value.replace(quote, quote * 2) + quote) if quote else st.just("q")
    field = st.sampled_from(["", "", " ", "a", "é b"]) | quoted
    lines = []
    for _ in range(draw(st.integers(0, 8))):
        line = "".join(draw(field) + column.delimiter for column in layout.columns).removesuffix("\r\n")
        line = draw(st.sampled_from([line] * 6 + [line + ",x", line.rpartition(",")[0]]))
        lines.append(draw(VALUES) if draw(st.integers(0, 9)) == 5 else line)
    return layout, ending.join(lines) + draw(st.sampled_from([ending, ""]))


@settings(max_examples=500)
@given(st.tuples(layouts(), NOISE) | nearly_plain_files(), st.sampled_from([5, 16, 10_000]))
def test_any_text_splits_as_the_plain_reader_splits_it(file, block_bytes):
    layout, text = file
    expected = model(text, layout)
    try:
        assert read(text.encode(), layout, block_bytes) == expected
    except SsisError as error:
        assert "seems to be separated by" in str(error) and len(expected[0][0]) == 1


@settings(max_examples=100)
@given(layouts(), st.sampled_from([65001, 1200]), st.data())
def test_qualified_values_are_read_back_as_they_were_written(layout, code_page, data):
    layout = delimited([column.delimiter for column in layout.columns], layout.qualifier or '"', code_page=code_page)
    rows = data.draw(st.lists(st.tuples(*[VALUES] * len(layout.columns)), min_size=1, max_size=6))
    written, exposed = Writer(layout).rows([pl.Series(values) for values in zip(*rows, strict=True)])
    assert exposed is None
    assert [tuple(fields) for fields, _ in read(written, layout, 8)] == rows


@settings(max_examples=100)
@given(
    st.sampled_from([Format.FIXED_WIDTH, Format.RAGGED_RIGHT]),
    st.sampled_from([(1252, "aé€"), (65001, "aé😀"), (1200, "aé漢"), (932, "a漢")]),
    st.sampled_from([6, 10_000]),
    st.data(),
)
def test_padded_values_are_read_back_as_they_were_written(format, alphabet, block_bytes, data):
    code_page, letters = alphabet
    columns = tuple(FlatFileColumn(name="c", type=TEXT, width=8, delimiter=end) for end in ("", "", "\r\n"))
    layout = Layout(format=format, columns=columns, code_page=code_page)
    rows = data.draw(st.lists(st.tuples(*[st.text(letters, max_size=2)] * 3), min_size=1, max_size=6))
    written, _ = Writer(layout).rows([pl.Series(values) for values in zip(*rows, strict=True)])
    assert [tuple(field.rstrip() for field in fields) for fields, _ in read(written, layout, block_bytes)] == rows
