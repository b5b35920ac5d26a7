"""How soon the catalog shows a fault, a stop or a message: python -m benchmarks.reactions [--quick]"""

import os
import signal
import tempfile
import time
from pathlib import Path

from benchmarks.timing import is_quick
from ssisdb.settings import Settings
from tests.support.site import CANCELED, ENDED_UNEXPECTEDLY, Site
from tests.support.waiting import eventually

DEFAULTS = {"lease_seconds": Settings().lease_seconds, "poll_seconds": Settings().poll_seconds}  # A Site's are shorter.
BUSY_SECONDS = 1  # before a stop, so that it meets a backlog of rows or messages
NEWEST_AGE = """SELECT TOP (1) DATEDIFF(ms, message_time, SYSDATETIMEOFFSET()) FROM catalog.operation_messages
WHERE operation_id = @id ORDER BY operation_message_id DESC"""


def seconds_to(site, execution, status, fault):
    began = time.perf_counter()
    fault()
    assert site.outcome(execution) == status
    return time.perf_counter() - began


def stop(site, execution):
    return seconds_to(site, execution, CANCELED, lambda: site.execute("EXEC catalog.stop_operation @id", id=execution))


def stopped(site, package):
    execution = site.start(package)
    site.process_id(execution)
    time.sleep(BUSY_SECONDS)
    return stop(site, execution)


def killed_worker(site):
    execution, _ = site.start_gated()
    worker = site.process_id(execution)
    return seconds_to(site, execution, ENDED_UNEXPECTEDLY, lambda: os.kill(worker, signal.SIGKILL))


def killed_agent(site):
    execution, _ = site.start_gated()
    runner = site.agents[-1]
    site.agent(**DEFAULTS)
    return seconds_to(site, execution, ENDED_UNEXPECTEDLY, runner.kill)


def message_delay(site):
    execution = site.start("Query")
    eventually(lambda: ("OnPreExecute", r"\Package\Query") in site.events(execution))
    age = site.value(NEWEST_AGE, id=execution) / 1000
    stop(site, execution)
    return age


def main():
    runs = 1 if is_quick(__doc__) else 3
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder))
        try:
            site.furnish()
            site.agent(**DEFAULTS)
            print(f"{f'slowest of {runs}':<36}{'seconds':>8}{'limit':>7}{'ratio':>7}")
            for name, limit, measure in [
                ("a message becomes visible", 0.5, lambda: message_delay(site)),
                ("stop in a long query", 3, lambda: stopped(site, "Query")),
                ("stop in a data flow", 3, lambda: stopped(site, "Flow")),
                ("stop in a loop that floods the log", 3, lambda: stopped(site, "Endless")),
                ("worker killed", 2, lambda: killed_worker(site)),
                ("agent killed", 30, lambda: killed_agent(site)),
            ]:
                worst = max(measure() for _ in range(runs))
                print(f"{name:<36}{worst:>8.2f}{limit:>7}{worst / limit:>7.2f}", flush=True)
        finally:
            site.close()


if __name__ == "__main__":
    main()
