"""Character Map: changes the case, width or kana of strings, in place or in a copy."""

import re
import unicodedata
from collections.abc import Iterator
from enum import IntFlag
from functools import cache

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.carried import referenced
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.conversion import ConversionCodes, convert_column
from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes import collation
from ssisdb.datatypes.families import STRINGS
from ssisdb.datatypes.rowwise import settle
from ssisdb.datatypes.text_kernels import in_case
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import SsisError, Unsupported


class Operation(IntFlag):
    """MapFlags, which are those of Windows' LCMapString."""

    LOWERCASE = 0x100
    UPPERCASE = 0x200
    BYTE_REVERSAL = 0x800
    HIRAGANA = 0x100000
    KATAKANA = 0x200000
    HALF_WIDTH = 0x400000
    FULL_WIDTH = 0x800000
    LINGUISTIC_CASING = 0x1000000


_CHINESE = 0x6000000
_OPPOSITES = (
    Operation.LOWERCASE | Operation.UPPERCASE,
    Operation.HIRAGANA | Operation.KATAKANA,
    Operation.HALF_WIDTH | Operation.FULL_WIDTH,
)
_DOTTED_I_LOCALES = (1055, 1068)  # Turkish and Azerbaijani
_TEXT = DataType(Kind.WSTR)
_CODES = ConversionCodes(invalid=0xC020401F, truncated=0xC020401F, overflow=0xC020401F)
_VOICED_KANA = re.compile("[\u30a1-\u30fa][\u3099\u309a]?")


class CharacterMap(Component):
    keeps_rows = True

    def check(self) -> Iterator[SsisError]:
        for source, column in self._mappings():
            flags = column.properties.integer("MapFlags")
            if flags & _CHINESE:
                yield Unsupported("Character Map between Simplified and Traditional Chinese")
            elif flags & ~sum(Operation) or any(flags & pair == pair for pair in _OPPOSITES):
                yield SsisError(f'The MapFlags of the column "{column.name}" cannot be {flags}.')
            if source.type.kind not in STRINGS:
                yield SsisError(f'The column "{source.name}" is not a string.')

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        mapped: list[pl.Series] = []
        faults: list[Fault] = []
        for source, column in self._mappings():
            values = self._mapped(batch[key(source)], Operation(column.properties.integer("MapFlags")))
            values, unfit = convert_column(values, _TEXT, column, _CODES, self.locale_id)
            mapped.append(values.alias(key(column)))
            faults += unfit
        self.send(self.screen(batch.with_columns(mapped), faults, batch))

    def _mappings(self) -> list[tuple[Column, Column]]:
        inputs = self.input.columns
        copies = [(referenced(column, "InputColumnLineageID", inputs), column) for column in self.output.columns]
        return [(column, column) for column in inputs if column.writable] + copies

    def _mapped(self, text: pl.Series, operations: Operation) -> pl.Series:
        if self.locale_id not in _DOTTED_I_LOCALES:
            operations &= ~Operation.LINGUISTIC_CASING
        case_only = operations in (Operation.LOWERCASE, Operation.UPPERCASE)
        begun = in_case(text, upper=operations is Operation.UPPERCASE) if case_only else None
        return settle(begun, _TEXT, [(text, _TEXT)], lambda value: (_map(value, operations), None))[0]


def _map(text: str, operations: Operation) -> str:
    dotted = Operation.LINGUISTIC_CASING in operations
    if Operation.UPPERCASE in operations:
        text = collation.upper(text.replace("i", "İ") if dotted else text)
    if Operation.LOWERCASE in operations:
        text = collation.lower(text.replace("I", "ı").replace("İ", "i") if dotted else text)
    if Operation.FULL_WIDTH in operations:
        text = _VOICED_KANA.sub(lambda kana: unicodedata.normalize("NFC", kana[0]), text.translate(_widths()[1]))
    if Operation.HIRAGANA in operations:
        text = text.translate(collation.KATAKANA_TO_HIRAGANA)
    if Operation.KATAKANA in operations:
        text = text.translate({hiragana: katakana for katakana, hiragana in collation.KATAKANA_TO_HIRAGANA.items()})
    if Operation.HALF_WIDTH in operations:
        text = _VOICED_KANA.sub(lambda kana: unicodedata.normalize("NFD", kana[0]), text).translate(_widths()[0])
    if Operation.BYTE_REVERSAL in operations:
        text = text.encode("utf-16-le").decode("utf-16-be", "replace")
    return text


@cache
def _widths() -> tuple[dict[int, int], dict[int, int]]:
    """Return the tables to half width and to full width."""
    narrower = {}
    for code in (0x3000, *range(0xFF01, 0xFFEF)):
        form, _, usual = unicodedata.decomposition(chr(code)).partition(" ")
        if form == "<wide>":
            narrower[code] = int(usual, 16)
        elif form == "<narrow>":
            narrower[int(usual, 16)] = code
    return narrower, {narrow: wide for wide, narrow in narrower.items()}
