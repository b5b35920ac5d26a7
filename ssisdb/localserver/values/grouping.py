"""Rows hashed by key, for the look-ups that no index serves."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ssisdb.localserver.values.collation import key_function
from ssisdb.localserver.values.types import SqlType, Value

Values = Sequence[Value]


def folder(types: Sequence[SqlType]) -> Callable[..., Any]:
    """The function of a key's values, none of them NULL, whose results are equal where the keys are."""
    folds = [key_function(of) for of in types]
    if len(folds) == 1 and folds[0]:
        return folds[0]
    if not any(folds):
        return lambda *key: key
    return lambda *key: tuple([fold(value) if fold else value for fold, value in zip(folds, key, strict=True)])


class RowsByKey:
    """`keyed` gives each key with its row. Keys are equal as their types have it, and one with a NULL equals none."""

    def __init__(self, types: Sequence[SqlType], keyed: Iterable[tuple[Values, Values]]) -> None:
        self._fold = folder(types)
        self._groups: dict[Any, list[Values]] = {}
        for key, row in keyed:
            if None not in key:
                self._groups.setdefault(self._fold(*key), []).append(row)

    def __getitem__(self, key: Values) -> Sequence[Values]:
        return () if None in key else self._groups.get(self._fold(*key), ())
