"""The cultures that FORMAT and PARSE know, as the .NET Framework defines them."""

import re
from dataclasses import dataclass, replace

from ssisdb.localserver.errors import NotSupported, SqlError
from ssisdb.localserver.values import temporal

_TAG = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8})*")


@dataclass(frozen=True, slots=True)
class Culture:
    """In the patterns for money and percentages, n is the number and ¤ the currency symbol."""

    point: str = "."
    group: str = ","
    currency: str = "$"
    money: tuple[str, str] = ("¤n", "(¤n)")
    percent: tuple[str, str] = ("n%", "-n%")
    date_separator: str = "/"
    short_date: str = "M/d/yyyy"
    long_date: str = "dddd, MMMM d, yyyy"
    short_time: str = "h:mm tt"
    long_time: str = "h:mm:ss tt"
    month_day: str = "MMMM d"
    year_month: str = "MMMM yyyy"
    halves: tuple[str, str] = ("AM", "PM")
    months: tuple[str, ...] = temporal.MONTHS
    short_months: tuple[str, ...] = tuple(name[:3] for name in temporal.MONTHS)
    days: tuple[str, ...] = temporal.WEEKDAYS
    short_days: tuple[str, ...] = tuple(name[:3] for name in temporal.WEEKDAYS)


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


AMERICAN = Culture()
_BRITISH = Culture(
    currency="£",
    money=("¤n", "-¤n"),
    short_date="dd/MM/yyyy",
    long_date="dd MMMM yyyy",
    short_time="HH:mm",
    long_time="HH:mm:ss",
    month_day="d MMMM",
)
_INVARIANT = replace(
    _BRITISH,
    currency="¤",
    money=AMERICAN.money,
    percent=("n %", "-n %"),
    short_date="MM/dd/yyyy",
    long_date="dddd, dd MMMM yyyy",
    month_day="MMMM dd",
    year_month="yyyy MMMM",
)
_CONTINENTAL = replace(
    _BRITISH, point=",", currency="€", money=("n ¤", "-n ¤"), percent=("n %", "-n %"), halves=("", "")
)
_GERMAN = replace(
    _CONTINENTAL,
    group=".",
    date_separator=".",
    long_date="dddd, d. MMMM yyyy",
    month_day="d. MMMM",
    months=_names("Januar Februar März April Mai Juni Juli August September Oktober November Dezember"),
    short_months=_names("Jan Feb Mrz Apr Mai Jun Jul Aug Sep Okt Nov Dez"),
    days=_names("Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag"),
    short_days=_names("Mo Di Mi Do Fr Sa So"),
)
_FRENCH = replace(
    _CONTINENTAL,
    group="\xa0",
    long_date="dddd d MMMM yyyy",
    months=_names("janvier février mars avril mai juin juillet août septembre octobre novembre décembre"),
    short_months=_names("janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc."),
    days=_names("lundi mardi mercredi jeudi vendredi samedi dimanche"),
    short_days=_names("lun. mar. mer. jeu. ven. sam. dim."),
)
_CULTURES = {
    "en": AMERICAN,
    "en-us": AMERICAN,
    "en-gb": _BRITISH,
    "iv": _INVARIANT,
    "de": _GERMAN,
    "de-de": _GERMAN,
    "fr": _FRENCH,
    "fr-fr": _FRENCH,
}


def culture(name: str | None) -> Culture:
    tag = (name or "").lower().replace("_", "-")
    if tag in _CULTURES:
        return _CULTURES[tag]
    if _TAG.fullmatch(tag):
        raise NotSupported(f"The culture {name}")
    shown = "NULL" if name is None else name
    raise SqlError(9818, f"The culture parameter '{shown}' provided in the function call is not supported.")
