"""Lets a source fetch its next block while it converts and sends this one."""

from collections.abc import Generator, Iterator
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeVar

from ssisdb.cancellation import Cancellation

_Item = TypeVar("_Item")
_STOP_CHECK_SECONDS = 0.2


def prefetched(items: Iterator[_Item], cancellation: Cancellation, inline: int = 0) -> Generator[_Item, None, None]:
    """Yield the items, none of which may be None. The first `inline` are fetched without a thread.

    A fetch cannot be interrupted, so after a stop it is left to end by itself.
    """
    for _ in range(inline):
        if (item := next(items, None)) is None:
            return
        yield item
    coming = _fetching(items)
    while True:
        while not wait([coming], _STOP_CHECK_SECONDS).done:
            cancellation.check()
        if (item := coming.result()) is None:
            return
        coming = _fetching(items)
        yield item


def _fetching(items: Iterator[_Item]) -> Future[_Item | None]:
    future: Future[_Item | None] = Future()

    def fetch() -> None:
        try:
            future.set_result(next(items, None))
        except BaseException as error:  # It is raised again where the item is taken.
            future.set_exception(error)

    Thread(target=fetch, daemon=True).start()
    return future
