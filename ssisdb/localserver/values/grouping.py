"""Rows hashed by key, for the look-ups that no index serves."""

from collections.abc import Iterable, Sequence
from typing import Any

from ssisdb.localserver.values.collation import key_function
from ssisdb.localserver.values.types import SqlType, Value

Values = Sequence[Value]


class RowsByKey:
    """`keyed` gives each key with its row. Keys are equal as their types have it, and one with a NULL equals none."""

    def __init__(self, types: Sequence[SqlType], keyed: Iterable[tuple[Values, Values]]) -> None:
        self._folds = [key_function(of) for of in types]
        self._groups: dict[tuple[Any, ...], list[Values]] = {}
        for key, row in keyed:
            if None not in key:
                self._groups.setdefault(self._folded(key), []).append(row)

    def __getitem__(self, key: Values) -> Sequence[Values]:
        return () if None in key else self._groups.get(self._folded(key), ())

    def _folded(self, key: Values) -> tuple[Any, ...]:
        return tuple([fold(value) if fold else value for fold, value in zip(self._folds, key, strict=True)])
