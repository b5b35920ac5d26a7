"""Converts whole columns to and from dates and times. A kernel leaves NULL where it cannot vouch for the result."""

import re
from collections import Counter
from datetime import date
from typing import NamedTuple

import polars as pl

from ssisdb.datatypes.casts import first_tick, kept_fraction
from ssisdb.datatypes.columns import (
    filled,
    from_ticks,
    local_ticks,
    nulls,
    only_where,
    repeated,
    to_ticks,
    with_offsets,
)
from ssisdb.datatypes.families import TIMES, fraction_digits
from ssisdb.datatypes.formatting import offset_text
from ssisdb.datatypes.locales import Locale, locale_of
from ssisdb.datatypes.moments import (
    DAY_ZERO,
    FIRST_TICK,
    LAST_TICK,
    TICKS_PER_DAY,
    TICKS_PER_MINUTE,
    TICKS_PER_SECOND,
    ticks_of,
)
from ssisdb.datatypes.number_kernels import within
from ssisdb.datatypes.parsing import BLANKS, MAX_OFFSET_MINUTES
from ssisdb.datatypes.rowwise import FEW_ROWS, put, undecided_rows
from ssisdb.datatypes.text_kernels import longest
from ssisdb.datatypes.types import DataType, Kind

_DBDATE, _DBTIMESTAMP = DataType(Kind.DBDATE), DataType(Kind.DBTIMESTAMP)
_ISO_DATE = "%Y-%m-%d"
_SECONDS = "%Y-%m-%d %H:%M:%S"
_FIELDS = {"%Y": "[0-9]{4}", "%S": "[0-5][0-9]", "%p": "[AP]M"}
_MAX_FORMS = 8
_SAMPLES = 7

_SHAPE = re.compile(
    r"(?:\d{4}(?P<iso>[-/]?)\d\d?(?P=iso)\d\d?|\d\d?(?P<local>[-/.])\d\d?(?P=local)\d{4})?"
    r"(?:(?P<gap>^|[ T])\d\d?:\d\d(?P<seconds>:\d\d(?P<fraction>\.\d{1,9})?)?(?P<half> [AP]M)?"
    r"(?P<offset> ?[+-]\d\d:\d\d|Z)?)?",
    re.ASCII,
)


class _Form(NamedTuple):
    head: str  # for strptime
    fraction: int  # the characters of each part that follows it
    offset: int
    padded: bool
    fast_parse: bool


def date_from_date(values: pl.Series, source: DataType, target: DataType) -> pl.Series | None:
    if source.kind in TIMES and target.kind not in TIMES:
        return None
    offsets = values.struct.field("offset") if source.kind is Kind.DBTIMESTAMPOFFSET else None
    return _from_utc(to_ticks(values, source), offsets, source, target)


def date_from_days(numbers: pl.Series, source: DataType, target: DataType) -> pl.Series:
    numbers = numbers.cast(pl.Float64)
    numbers = only_where((numbers >= 0) & (numbers < 4_000_000), numbers)
    days, unit = numbers.floor(), kept_fraction(source, target)[0]
    units = repeated(float(unit), len(numbers))  # Polars divides by one value through its reciprocal.
    clock = ((numbers - days) * float(TICKS_PER_DAY) / units).round(0, mode="half_to_even").cast(pl.Int64) * unit
    return _from_utc(days.cast(pl.Int64) * TICKS_PER_DAY + clock + ticks_of(DAY_ZERO), None, source, target)


def _from_utc(ticks: pl.Series, offsets: pl.Series | None, source: DataType, target: DataType) -> pl.Series:
    unit, truncates = kept_fraction(source, target)
    ticks = within(ticks, first_tick(source, target), LAST_TICK)
    if unit > 1 and target.kind is not Kind.DBDATE:
        surplus = ticks % unit
        if surplus.max():
            ticks = only_where(surplus == 0, ticks) if truncates else ticks - surplus
    if offsets is not None and target.kind is Kind.DBTIMESTAMPOFFSET:
        return with_offsets(ticks, offsets)
    return from_ticks(ticks, target)


def date_from_text(text: pl.Series, source: DataType, target: DataType, locale_id: int, fast_parse: bool) -> pl.Series:
    """Read the column in the form that most of it has, then what is left in its form, and so on."""
    locale = None if fast_parse else locale_of(locale_id)
    result, rest, rows = nulls(target, len(text)), text, None
    tried: set[_Form | None] = {None}
    while len(tried) <= _MAX_FORMS and len(rest) - rest.null_count() > FEW_ROWS // 4:
        present = rest.drop_nulls()
        samples = [present[index] for index in range(0, len(present), len(present) // _SAMPLES)]
        forms = Counter(form for sample in samples if (form := _form_of(sample, target, locale)) not in tried)
        if not forms or (form := forms.most_common(1)[0][0]) is None:
            break
        tried.add(form)
        plain = locale and form.head == _ISO_DATE and target.kind is Kind.DBDATE and longest(rest) <= 10
        found = _iso_dates(rest) if plain else _in_form(rest, form, source, target)
        result = found if rows is None else put(result, rows, found)
        rows = undecided_rows(result, [text])
        rest = text.gather(rows)
    return result


def _iso_dates(text: pl.Series) -> pl.Series:
    """Read the commonest form without a pattern: a leading digit and a four-digit year leave Polars no liberties."""
    days = text.str.to_date(_ISO_DATE, strict=False, cache=False).to_physical()
    days = within(days, ticks_of(date(1000, 1, 1)) // TICKS_PER_DAY, LAST_TICK // TICKS_PER_DAY)
    return only_where(filled(text >= "0", True), days).cast(pl.Date)


def _in_form(text: pl.Series, form: _Form, source: DataType, target: DataType) -> pl.Series:
    ticks, offsets = _read(text, form)
    if offsets is not None:
        ignored = form.fast_parse and target.kind is not Kind.DBTIMESTAMPOFFSET
        ticks = ticks - offsets * (0 if ignored else TICKS_PER_MINUTE)
    return _from_utc(ticks, offsets, source, target)


def _form_of(sample: str, target: DataType, locale: Locale | None) -> _Form | None:
    """Return the form of a value, if a kernel reads it. Without a locale, that is by the rules of FastParse."""
    text = sample.strip(BLANKS)
    shape = _SHAPE.fullmatch(text)
    if not shape or not text or (shape["half"] and (shape["fraction"] or shape["offset"])):
        return None
    iso, local, gap = shape.group("iso", "local", "gap")
    if locale is None:
        if local or iso == "/" or shape["half"] or target.kind in TIMES:
            return None
        if not re.match(r"\d{8}(?:$|[ T]\d\d:)|\d{4}-\d\d-\d\d(?:$|[ T]\d\d:)", text):
            return None
    elif iso == "":
        return None
    if iso is not None:
        head = iso.join(("%Y", "%m", "%d"))
    elif local and locale and not locale.year_first:
        head = local.join(("%d", "%m", "%Y") if locale.day_first else ("%m", "%d", "%Y"))
    elif target.kind in TIMES and gap == "":
        head = ""
    else:
        return None
    if gap is not None:
        clock = "%M:%S" if shape["seconds"] else "%M"
        head += gap + (f"%I:{clock} %p" if shape["half"] else f"%H:{clock}")
    fraction, offset = (len(part or "") for part in shape.group("fraction", "offset"))
    return _Form(head, fraction, offset, text != sample, locale is None)


def _read(text: pl.Series, form: _Form) -> tuple[pl.Series, pl.Series | None]:
    """Return the ticks that each value's own clock shows, and its offset if the form has one."""
    if form.padded:
        text = text.str.strip_chars(BLANKS)
    head, offsets, fraction = form.head, None, None
    if form.offset:
        zones = range(-MAX_OFFSET_MINUTES, MAX_OFFSET_MINUTES + 1, 15)
        minutes = {offset_text(zone).rjust(form.offset): zone for zone in zones} | {"Z": 0}
        offsets = text.str.tail(form.offset).replace_strict(minutes, default=None, return_dtype=pl.Int64)
        text = text.str.head(-form.offset)
    # By itself Polars would also take signs, inner blanks, short years and a leap second.
    number = "[0-9]{2}" if form.fast_parse else "[0-9]{1,2}"
    pattern = re.sub("%.", lambda field: _FIELDS.get(field[0], number), head.replace(".", r"\."))
    if form.fraction:
        pattern += rf"\.[0-9]{{{form.fraction - 1}}}"
    text = only_where(filled(text.str.contains(f"^{pattern}$"), True), text)
    if form.fraction:
        nanoseconds = text.str.tail(form.fraction - 1).cast(pl.Int64) * 10 ** (10 - form.fraction)
        fraction = only_where(nanoseconds % 100 == 0, nanoseconds // 100)
        text = text.str.head(-form.fraction)
    if "%Y" not in head:
        text, head = "2000-01-01 " + text, f"%Y-%m-%d {head}"
    if "%M" in head:
        ticks = to_ticks(text.str.to_datetime(head, time_unit="us", strict=False, cache=False), _DBTIMESTAMP)
    else:
        ticks = to_ticks(text.str.to_date(head, strict=False, cache=False), _DBDATE)
    ticks = within(ticks, FIRST_TICK, LAST_TICK)
    return ticks if fraction is None else ticks + fraction, offsets


def iso_text(values: pl.Series, data_type: DataType) -> pl.Series:
    """Write dates or times as SQL Server does, with the fraction digits that the type keeps."""
    if data_type.kind is Kind.DBDATE:
        return values.cast(pl.String)
    ticks = local_ticks(values, data_type)
    text = from_ticks(ticks, _DBTIMESTAMP).dt.to_string("%H:%M:%S" if data_type.kind in TIMES else _SECONDS)
    if scale := fraction_digits(data_type):
        text = text + "." + _fraction(ticks).str.head(scale)
    if data_type.kind is Kind.DBTIMESTAMPOFFSET:
        offsets = values.struct.field("offset")
        texts = {minutes: f" {offset_text(minutes)}" for minutes in offsets.drop_nulls().unique()}
        text = text + offsets.replace_strict(texts, default=None, return_dtype=pl.String)
    return text.alias(values.name)


def _fraction(ticks: pl.Series) -> pl.Series:
    return (ticks % TICKS_PER_SECOND + TICKS_PER_SECOND).cast(pl.String).str.slice(1)


def date_text(values: pl.Series, source: DataType, locale: Locale | None) -> pl.Series | None:
    """Write dates or times as SSIS does. A DT_DATE needs the locale."""
    if source.kind is Kind.FILETIME:
        return iso_text(values, source).str.replace(".", ":", literal=True)
    if source.kind is not Kind.DBTIMESTAMP and locale is None:
        return iso_text(values, source)
    ticks = to_ticks(values, source)
    if locale is None:
        text = values.dt.to_string(_SECONDS)
        whole = ticks % TICKS_PER_SECOND == 0
        return text if whole.all() else text.zip_with(whole, text + "." + _fraction(ticks) + "00")
    text = values.dt.to_string(locale.date_form)
    midnight = ticks % TICKS_PER_DAY < TICKS_PER_SECOND
    if not midnight.all():
        text = text.zip_with(midnight, text + values.dt.to_string(f" {locale.time_form}"))
    return only_where(from_ticks(ticks, _DBDATE) != DAY_ZERO.date(), text)
