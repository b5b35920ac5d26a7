"""Waits on conditions."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil

from ssisdb.cancellation import Cancellation


def eventually(condition, seconds=60):
    """Return the first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.02)
    return result


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def stopped_once(condition):
    """A cancellation that another thread requests once `condition` holds. If it never does, the block fails."""
    cancellation = Cancellation()
    with ThreadPoolExecutor(1) as watcher:
        watching = watcher.submit(eventually, condition)
        watching.add_done_callback(lambda _: cancellation.request())
        yield cancellation
    watching.result()
