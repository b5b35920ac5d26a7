"""`ssisdb eval`: try one expression."""

import json
from dataclasses import dataclass, replace
from datetime import date, datetime, time, tzinfo
from decimal import Decimal
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import typer

from ssisdb.cli.options import settings_from
from ssisdb.datatypes.casts import caster
from ssisdb.datatypes.code_pages import utf16_length
from ssisdb.datatypes.families import MAX_PRECISION, STRINGS, TEMPORALS
from ssisdb.datatypes.formatting import formatter, iso_text
from ssisdb.datatypes.locales import US_ENGLISH, locale_of
from ssisdb.datatypes.moments import use_zone
from ssisdb.datatypes.names import describe, parse_type, type_name
from ssisdb.datatypes.parsing import parse_number
from ssisdb.datatypes.problems import ConversionError
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.datatypes.variables import decimal_scale
from ssisdb.errors import SsisError
from ssisdb.expressions import compile_expression

_TEXT = DataType(Kind.WSTR)
_SCALED = (Kind.DBTIME2, Kind.DBTIMESTAMP2, Kind.DBTIMESTAMPOFFSET)


@dataclass
class GivenVariable:
    qualified_name: str
    type: DataType
    value: Any
    sensitive: bool = False

    def get(self) -> Any:
        return self.value

    def set(self, value: Any) -> None:
        self.value = value


@dataclass
class GivenScope:
    variables: list[GivenVariable]
    locale_id: int = US_ENGLISH
    zone: tzinfo | None = None

    def find(self, name: str) -> GivenVariable:
        found = [v for v in self.variables if name in (v.qualified_name, v.qualified_name.partition("::")[2])]
        if not found:
            raise SsisError(f"There is no variable {name}. Give it with --var '{name}=DT_TYPE:VALUE'.")
        if len(found) > 1:
            raise SsisError(f"Several variables are called {name}. Write @[Namespace::{name}].", 0xC00470DD)
        return found[0]

    def now(self) -> datetime:
        return datetime.now().astimezone(self.zone)


def given_variable(option: str) -> GivenVariable:
    """Read NAME=DT_TYPE:VALUE. A type without its parameters takes them from the value."""
    name, _, rest = option.partition("=")
    type_text, colon, text = rest.partition(":")
    if not name or not colon:
        raise SsisError("write it as NAME=DT_TYPE:VALUE, such as Count=DT_I4:3.")
    data_type = parse_type(type_text)
    if data_type.kind in TEMPORALS:
        text = text.replace("T", " ", 1) if text[10:11] == "T" else text
    try:
        if "," not in type_text:
            data_type = _measured(data_type, text)
        value = caster(_TEXT, data_type)(text)
    except ConversionError as error:
        raise SsisError(f"{text!r} cannot be a {describe(data_type)}: {error}.") from None
    return GivenVariable(name if "::" in name else f"User::{name}", data_type, value)


def _measured(data_type: DataType, text: str) -> DataType:
    if data_type.kind in STRINGS:
        return replace(data_type, length=utf16_length(text))
    if data_type.kind in (Kind.NUMERIC, Kind.DECIMAL):
        number = parse_number(text, locale_of(US_ENGLISH))
        scale = decimal_scale(number)
        precision = min(max(number.adjusted() + 1, 1) + scale, MAX_PRECISION)
        return replace(data_type, scale=scale, precision=precision if data_type.kind is Kind.NUMERIC else 0)
    return replace(data_type, scale=7) if data_type.kind in _SCALED else data_type


def json_value(value: Any, data_type: DataType) -> Any:
    """Spell a value for JSON: exact decimals and ISO 8601 dates are strings."""
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, date | time):
        scale = data_type.scale if data_type.kind in _SCALED else _digits_in_use(value)
        return iso_text(value, scale).replace(" ", "T", 1).replace(" ", "")
    return formatter(data_type, US_ENGLISH)(value)


def _digits_in_use(value: date | time) -> int:
    microsecond = getattr(value, "microsecond", 0)
    return 6 if microsecond % 1000 else 3 if microsecond else 0


def eval_command(
    expression: Annotated[str, typer.Argument(help="An SSIS expression.")],
    var: Annotated[
        list[str] | None, typer.Option("--var", metavar="NAME=DT_TYPE:VALUE", help="A variable. Repeatable.")
    ] = None,
    locale: Annotated[int, typer.Option("--locale", help="The LocaleID for numbers and dates as text.")] = US_ENGLISH,
    as_json: Annotated[bool, typer.Option("--json", help="Print the value and its type as JSON.")] = False,
) -> None:
    """Evaluate an SSIS expression.

    \b
    Example:
      ssisdb eval 'RIGHT("0" + (DT_WSTR,2)MONTH(@day), 2)' --var day=DT_DATE:2024-03-12
    """
    try:
        variables = [given_variable(option) for option in var or ()]
    except SsisError as error:
        raise typer.BadParameter(str(error), param_hint="--var") from None
    zone = settings_from().timezone
    scope = GivenScope(variables, locale, ZoneInfo(zone) if zone else None)
    use_zone(scope.zone)
    compiled = compile_expression(expression, scope)
    value, data_type = compiled.evaluate(), compiled.type
    if as_json:
        print(json.dumps({"value": json_value(value, data_type), "type": type_name(data_type)}))
    else:
        print("NULL" if value is None else formatter(data_type, locale)(value))


# So that an expression may start with a minus.
eval_command.context_settings = {"ignore_unknown_options": True}  # type: ignore[attr-defined]
