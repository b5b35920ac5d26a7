"""How each Windows locale writes numbers and dates."""

from dataclasses import dataclass

from ssisdb.errors import Unsupported

US_ENGLISH = 1033

_MONTHS = {
    "en": "january february march april may june july august september october november december",
    "de": "januar februar märz april mai juni juli august september oktober november dezember",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "pt": "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "nl": "januari februari maart april mei juni juli augustus september oktober november december",
}
_SPACES = "\xa0\u202f "


@dataclass(frozen=True, slots=True)
class Locale:
    point: str
    groups: str  # any of these characters separates thousands
    date_form: str  # strftime's notation, where %-d has no leading zero
    time_form: str
    currency: str
    language: str = "en"

    @property
    def day_first(self) -> bool:
        return self.date_form.lstrip("%-").startswith("d")

    @property
    def year_first(self) -> bool:
        return self.date_form.startswith("%Y")

    def month_named(self, word: str) -> int | None:
        """Return the month that a word of three letters or more begins, in this language or in English."""
        for language in (self.language, "en"):
            months = [n for n, name in enumerate(_MONTHS[language].split(), 1) if name.startswith(word.lower())]
            if len(word) >= 3 and len(months) == 1:
                return months[0]
        return None


_H12, _H24, _SHORT_H24 = "%-I:%M:%S %p", "%H:%M:%S", "%-H:%M:%S"
_US = Locale(".", ",", "%-m/%-d/%Y", _H12, "$")

_LOCALES = {
    # An id without a language stands for the settings of the machine at hand, such as 1024, 2048 and the custom 8192.
    **dict.fromkeys(range(0, 0x5000, 0x400), _US),
    9: _US,
    US_ENGLISH: _US,
    127: Locale(".", ",", "%m/%d/%Y", _H24, "¤"),
    1026: Locale(",", _SPACES, "%-d.%-m.%Y", _SHORT_H24, "лв."),
    1027: Locale(",", ".", "%-d/%-m/%Y", _SHORT_H24, "€"),
    1028: Locale(".", ",", "%Y/%-m/%-d", _H24, "NT$"),
    1029: Locale(",", _SPACES, "%d.%m.%Y", _SHORT_H24, "Kč"),
    1030: Locale(",", ".", "%d-%m-%Y", _H24, "kr."),
    1031: Locale(",", ".", "%d.%m.%Y", _H24, "€", "de"),
    1032: Locale(",", ".", "%-d/%-m/%Y", _H12, "€"),
    1034: Locale(",", ".", "%d/%m/%Y", _SHORT_H24, "€", "es"),
    1035: Locale(",", _SPACES, "%-d.%-m.%Y", _SHORT_H24, "€"),
    1036: Locale(",", _SPACES, "%d/%m/%Y", _H24, "€", "fr"),
    1037: Locale(".", ",", "%d/%m/%Y", _H24, "₪"),
    1038: Locale(",", _SPACES, "%Y. %m. %d.", _SHORT_H24, "Ft"),
    1039: Locale(",", ".", "%-d.%-m.%Y", _H24, "kr"),
    1040: Locale(",", ".", "%d/%m/%Y", _H24, "€", "it"),
    1041: Locale(".", ",", "%Y/%m/%d", _SHORT_H24, "¥"),
    1042: Locale(".", ",", "%Y-%m-%d", _H12, "₩"),
    1043: Locale(",", ".", "%-d-%-m-%Y", _H24, "€", "nl"),
    1044: Locale(",", _SPACES, "%d.%m.%Y", _H24, "kr"),
    1045: Locale(",", _SPACES, "%d.%m.%Y", _H24, "zł"),
    1046: Locale(",", ".", "%d/%m/%Y", _H24, "R$", "pt"),
    1048: Locale(",", ".", "%d.%m.%Y", _H24, "lei"),
    1049: Locale(",", _SPACES, "%d.%m.%Y", _SHORT_H24, "₽"),
    1050: Locale(",", ".", "%-d.%-m.%Y.", _SHORT_H24, "€"),
    1051: Locale(",", _SPACES, "%-d. %-m. %Y", _SHORT_H24, "€"),
    1053: Locale(",", _SPACES, "%Y-%m-%d", _H24, "kr"),
    1055: Locale(",", ".", "%-d.%m.%Y", _H24, "₺"),
    1057: Locale(",", ".", "%d/%m/%Y", _H24, "Rp"),
    1058: Locale(",", _SPACES, "%d.%m.%Y", _SHORT_H24, "₴"),
    1060: Locale(",", ".", "%-d. %m. %Y", _H24, "€"),
    1061: Locale(",", _SPACES, "%d.%m.%Y", _H24, "€"),
    1062: Locale(",", _SPACES, "%d.%m.%Y", _H24, "€"),
    1063: Locale(",", _SPACES, "%Y-%m-%d", _H24, "€"),
    1066: Locale(",", ".", "%d/%m/%Y", _H12, "₫"),
    1068: Locale(",", ".", "%d.%m.%Y", _H24, "₼"),
    1081: Locale(".", ",", "%d-%m-%Y", _H24, "₹"),
    1086: Locale(".", ",", "%-d/%m/%Y", _H12, "RM"),
    2052: Locale(".", ",", "%Y/%-m/%-d", _SHORT_H24, "¥"),
    2055: Locale(".", "’'", "%d.%m.%Y", _H24, "CHF", "de"),
    2057: Locale(".", ",", "%d/%m/%Y", _H24, "£"),
    2058: Locale(".", ",", "%d/%m/%Y", "%I:%M:%S %p", "$", "es"),
    2060: Locale(",", "." + _SPACES, "%d-%m-%y", _H24, "€", "fr"),
    2064: Locale(".", "’'", "%d.%m.%Y", _H24, "CHF", "it"),
    2067: Locale(",", ".", "%-d/%m/%Y", _SHORT_H24, "€", "nl"),
    2068: Locale(",", _SPACES, "%d.%m.%Y", _H24, "kr"),
    2070: Locale(",", _SPACES, "%d/%m/%Y", _H24, "€", "pt"),
    3073: Locale(".", ",", "%d/%m/%Y", "%I:%M:%S %p", "ج.م."),
    3076: Locale(".", ",", "%-d/%-m/%Y", _SHORT_H24, "HK$"),
    3079: Locale(",", "." + _SPACES, "%d.%m.%Y", _H24, "€", "de"),
    3081: Locale(".", ",", "%-d/%m/%Y", _H12, "$"),
    3082: Locale(",", ".", "%d/%m/%Y", _SHORT_H24, "€", "es"),
    3084: Locale(",", _SPACES, "%Y-%m-%d", _H24, "$", "fr"),
    4103: Locale(",", ".", "%d.%m.%Y", _H24, "€", "de"),
    4105: Locale(".", ",", "%Y-%m-%d", _H12, "$"),
    4108: Locale(".", "’'" + _SPACES, "%d.%m.%Y", _H24, "CHF", "fr"),
    5129: Locale(".", ",", "%-d/%m/%Y", _H12, "$"),
    5132: Locale(",", ".", "%d/%m/%Y", _H24, "€", "fr"),
    6153: Locale(".", ",", "%d/%m/%Y", _H24, "€"),
    7177: Locale(",", _SPACES, "%Y/%m/%d", _H24, "R"),
    8202: Locale(",", ".", "%-d/%-m/%Y", _H12, "Bs.", "es"),
    9226: Locale(",", ".", "%-d/%m/%Y", _H12, "$", "es"),
    9242: Locale(",", ".", "%-d.%-m.%Y.", _H24, "RSD"),
    10250: Locale(".", ",", "%-d/%m/%Y", _H24, "S/", "es"),
    11274: Locale(",", ".", "%-d/%-m/%Y", _H24, "$", "es"),
    12298: Locale(",", ".", "%-d/%-m/%Y", _SHORT_H24, "$", "es"),
    13321: Locale(".", ",", "%d/%m/%Y", _H12, "₱"),
    13322: Locale(",", ".", "%d-%m-%Y", _SHORT_H24, "$", "es"),
    14337: Locale(".", ",", "%d/%m/%Y", "%I:%M:%S %p", "د.إ."),
    14346: Locale(",", ".", "%-d/%-m/%Y", _SHORT_H24, "$", "es"),
    14348: Locale(",", _SPACES, "%d/%m/%Y", _H24, "MAD", "fr"),
    15369: Locale(".", ",", "%-d/%-m/%Y", _H12, "HK$"),
    16393: Locale(".", ",", "%d-%m-%Y", _H24, "₹"),
    17417: Locale(".", ",", "%-d/%-m/%Y", _H12, "RM"),
    18441: Locale(".", ",", "%-d/%-m/%Y", _H12, "$"),
    21514: Locale(".", ",", "%-m/%-d/%Y", _H12, "$", "es"),
}


def locale_of(locale_id: int) -> Locale:
    try:
        return _LOCALES[locale_id & 0xFFFF]  # The upper bits choose a sort order.
    except KeyError:
        raise Unsupported(
            f"Locale {locale_id}",
            f"The number and date forms of locale {locale_id} are not supported. "
            "Set LocaleID to a locale that writes them alike, such as 1033, 2057 or 1031.",
        ) from None
