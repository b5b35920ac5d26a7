"""The settable properties of a package's objects."""

from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import TypeVar

from ssisdb.errors import SsisError

_Choice = TypeVar("_Choice", bound=IntEnum)


class TextValues:
    """Named texts, each read as the type that its reader expects."""

    __slots__ = ("_values",)
    _values: dict[str, str]

    def text(self, name: str, default: str = "") -> str:
        return self._values.get(name, default)

    def flag(self, name: str, default: bool = False) -> bool:
        value = self._values.get(name, "").strip().lower()
        if value in ("true", "false"):
            return value == "true"
        return self.integer(name, default) != 0

    def integer(self, name: str, default: int = 0) -> int:
        value = self._values.get(name, "").strip()
        try:
            return int(value) if value else default
        except ValueError:
            raise self._refusal(name, value) from None

    def choice(self, name: str, default: _Choice) -> _Choice:
        number = self.integer(name, default)
        try:
            return type(default)(number)
        except ValueError:
            raise self._refusal(name, number) from None

    def _refusal(self, name: str, value: object) -> SsisError:
        return SsisError(f"The property {name} cannot be {value!r}.", 0xC0017004)


class Properties(TextValues, Mapping[str, str]):
    """Property values as text, under the names that property expressions and /Set use.

    They stay text because an expression, a configuration or an override may replace any of them at run time.
    An enumeration holds its number; a property that the package left at its default may be absent.
    """

    __slots__ = ()

    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self._values = dict(values or {})

    def __getitem__(self, name: str) -> str:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"Properties({', '.join(self._values)})"  # Values may be secrets.

    def updated(self, values: Mapping[str, str]) -> "Properties":
        return Properties({**self._values, **values}) if values else self
