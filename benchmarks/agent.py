"""`ssisdb serve` beside a process for each execution: python -m benchmarks.agent [--quick] [--memory]"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.timing import median, seconds, show, show_heading
from ssisdb.catalog.connection import connect
from tests.support.packages import assign, ispac, package, variable
from tests.support.serving import Served
from tests.support.site_packages import START
from tests.support.waiting import eventually

CALLERS = 50


def new_process(_=None):
    """The least that a process for each execution would cost."""
    subprocess.run([sys.executable, "-c", "import polars, pytds"], check=True)


def execute(connection):
    connection.execute(START, package="One.dtsx", wait=1)


def flood(served, executions):
    def call(_):
        with connect(served.address()) as connection:
            for _ in range(executions // CALLERS):
                execute(connection)

    with ThreadPoolExecutor(CALLERS) as callers:
        list(callers.map(call, range(CALLERS)))


def family(served):
    parent = psutil.Process(served.process.pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(served):
    return sum(sum(member.cpu_times()[:2]) for member in family(served))


def idle_share(served, duration):
    before = cpu_seconds(served)
    time.sleep(duration)
    return (cpu_seconds(served) - before) / duration


def settle(served):
    """Its workers are still starting when it says ready, and would slow the baseline down."""
    eventually(lambda: idle_share(served, 0.5) < 0.05)


def megabytes(served):
    return sum(member.memory_info().rss for member in family(served)) / 2**20


def show_milliseconds(work, ours, process, target=""):
    show(work, ours * 1000, "a new process", process * 1000, target, "ms")


def measure(served, connection, scale, memory):
    settle(served)
    baseline = median(7, new_process)
    show_milliseconds("create and synchronous start, median", median(100, execute, connection), baseline, "<= 0.2")

    idle, after_idle, used = 12 / scale, [], 0.0
    for _ in range(5):
        used += idle_share(served, idle) * idle
        after_idle.append(seconds(execute, connection))
    show_milliseconds(f"  after {idle:.0f} idle seconds", statistics.median(after_idle), baseline, "<= 0.2")
    show("idle CPU", used, "one core", idle * 5, "<= 0.03")

    with ThreadPoolExecutor(os.cpu_count()) as cores:
        processes = 20 / seconds(lambda: list(cores.map(new_process, range(20))))
    count = 1000 // scale
    rate = count / seconds(flood, served, count)
    show(f"{count:,} executions from {CALLERS} callers", rate, "new processes", processes, ">= 5", "/s")
    if memory:
        before = megabytes(served)
        flood(served, 10 * count)
        show(f"memory after {10 * count:,} more", megabytes(served), "before", before, "flat", "MB")

    once = """SELECT COUNT(*) FROM catalog.executions AS e WHERE status <> 7
        OR (SELECT COUNT(*) FROM catalog.executable_statistics AS s WHERE s.execution_id = e.execution_id) <> 2"""
    assert connection.rows(once) == [(0,)], "an execution did not run exactly once"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--memory", action="store_true", help="also run 10,000 executions")
    options = parser.parse_args()
    project = ispac("P", {"One.dtsx": package(variable("v", 0), assign("Task", "@v = 1"))})
    with tempfile.TemporaryDirectory() as home, Served(Path(home)) as served, connect(served.address()) as connection:
        connection.execute(
            "EXEC catalog.create_folder N'F'; EXEC catalog.deploy_project N'F', N'P', @file", file=project
        )
        show_heading()
        measure(served, connection, 4 if options.quick else 1, options.memory)


if __name__ == "__main__":
    main()
