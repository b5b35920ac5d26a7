"""Counts the requests to stop that a long-running command receives."""

import os
import signal
import threading
import time
from collections.abc import Callable


class StopRequests:
    """SIGTERM and Ctrl-C. The first asks for an orderly end, and a second for a quick one."""

    def __init__(self) -> None:
        self.count = 0
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._note)

    def _note(self, *_: object) -> None:
        self.count += 1  # A handler may take no lock: the code that it interrupts could hold it.

    def wait(self) -> None:
        while not self.count:
            time.sleep(0.1)

    def pass_on(self, stop: Callable[[], object]) -> None:
        """In the background, call `stop` at the first request, and exit at the second."""

        def watch() -> None:
            self.wait()
            stop()
            while not self.repeated():
                time.sleep(0.1)
            os._exit(1)

        threading.Thread(target=watch, daemon=True).start()

    def repeated(self) -> bool:
        return self.count > 1
