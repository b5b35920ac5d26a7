"""How soon the catalog shows a fault, a stop or a message: python -m benchmarks.reactions [--quick]"""

import argparse
import os
import signal
import tempfile
import time
from pathlib import Path

from tests.support.site import CANCELED, ENDED_UNEXPECTEDLY, Site
from tests.support.waiting import eventually

DEFAULT_LEASE_SECONDS = 15
NEWEST_AGE = """SELECT TOP (1) DATEDIFF(ms, message_time, SYSDATETIMEOFFSET()) FROM catalog.operation_messages
WHERE operation_id = @id ORDER BY operation_message_id DESC"""


def seconds_to(site, execution, status, fault):
    began = time.perf_counter()
    fault()
    assert site.outcome(execution) == status
    return time.perf_counter() - began


def stopped(site, package):
    execution = site.start(package)
    site.process_id(execution)
    time.sleep(1)
    return seconds_to(site, execution, CANCELED, lambda: site.execute("EXEC catalog.stop_operation @id", id=execution))


def killed_worker(site):
    execution, _ = site.start_gated()
    worker = site.process_id(execution)
    return seconds_to(site, execution, ENDED_UNEXPECTEDLY, lambda: os.kill(worker, signal.SIGKILL))


def killed_agent(site):
    execution, _ = site.start_gated()
    runner = site.agents[-1]
    site.agent(lease_seconds=DEFAULT_LEASE_SECONDS)
    return seconds_to(site, execution, ENDED_UNEXPECTEDLY, runner.kill)


def message_delay(site):
    execution = site.start("Query")
    eventually(lambda: ("OnPreExecute", r"\Package\Query") in site.events(execution))
    age = site.value(NEWEST_AGE, id=execution) / 1000
    seconds_to(site, execution, CANCELED, lambda: site.execute("EXEC catalog.stop_operation @id", id=execution))
    return age


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    runs = 1 if parser.parse_args().quick else 3
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder))
        try:
            site.furnish()
            site.agent(lease_seconds=DEFAULT_LEASE_SECONDS)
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
