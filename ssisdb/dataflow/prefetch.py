"""Lets a source fetch its next block while it converts and sends this one."""

from collections.abc import Generator, Iterator
from queue import Empty, SimpleQueue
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
        if (first := next(items, None)) is None:
            return
        yield first
        del first
    wanted: SimpleQueue[bool] = SimpleQueue()
    fetched: SimpleQueue[_Item | BaseException | None] = SimpleQueue()

    def fetch() -> None:
        while wanted.get():
            try:
                fetched.put(next(items, None))
            except BaseException as error:  # It is raised again where the item is taken.
                fetched.put(error)

    Thread(target=fetch, daemon=True).start()
    try:
        wanted.put(True)
        while True:
            cancellation.check()
            try:
                item = fetched.get(timeout=_STOP_CHECK_SECONDS)
            except Empty:
                continue
            if item is None:
                return
            if isinstance(item, BaseException):
                raise item
            wanted.put(True)
            yield item
            del item  # It would otherwise stay in memory beside the next two.
    finally:
        wanted.put(False)
