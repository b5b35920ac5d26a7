"""Large control flows, run directly and through the catalog: python -m benchmarks.control_flow [--quick]

The baseline of each is the same package at a tenth of the size, so a ratio of 1 is linear growth.
"""

import tempfile
from pathlib import Path

from benchmarks.timing import is_quick, seconds
from ssisdb.catalog.client import Catalog
from ssisdb.dtsx.model import Result
from ssisdb.runtime.events import Finished, Sink
from tests.support.packages import (
    assign,
    chain,
    file_system,
    for_each_file,
    for_loop,
    handler,
    ispac,
    package,
    sequence,
    variable,
)
from tests.support.running import run
from tests.support.serving import Served


class Successes(Sink):
    """Wants no event, and keeps only the path of each executable that succeeds."""

    def __init__(self):
        self.reports = []

    def write(self, report):
        if isinstance(report, Finished) and report.result is Result.SUCCESS:
            self.reports.append(report.source.execution_path)


def counters(size):
    return [assign(f"Task {number}", "@n = @n + 1") for number in range(size)]


def in_a_chain(size, folder):
    return package(variable("n", 0), chain(counters(size)))


def side_by_side(size, folder):
    return package(variable("n", 0), counters(size))


def with_variables(size, folder):
    tasks = [assign(f"Task {number}", f"@v{number} = 1") for number in range(size)]
    return package([variable(f"v{number}", 0) for number in range(size)], chain(tasks))


def with_handlers(size, folder):
    groups = [sequence(f"Group {number}", chain(counters(10))) for number in range(size // 10)]
    return package(variable("n", 0), chain(groups), handler("OnPostExecute", assign("Count", "@n = @n + 1")))


def iterations(size, folder):
    return package(
        variable("n", 0), variable("i", 0), for_loop("Loop", "@i = 0", f"@i < {size}", "@i = @i + 1", counters(1))
    )


def files(size, folder):
    for name in (f"in{size}", f"out{size}"):
        (folder / name).mkdir()
    for number in range(size):
        (folder / f"in{size}" / f"{number}.csv").write_text("a,b\n")
    copy = file_system("Copy", "CopyFile", "User::file", "User::target", overwrite=True, DelayValidation=True)
    loop = for_each_file("Each", rf"C:\Data\IN{size}", "*.csv", "file", copy)
    return package(variable("file", ""), variable("target", rf"C:\Data\OUT{size}"), loop)


SHAPES = {
    "tasks in a chain": in_a_chain,
    "tasks side by side": side_by_side,
    "tasks, a variable each": with_variables,
    "tasks under a handler": with_handlers,
    "loop iterations": iterations,
    "files copied in a loop": files,
}


def measure(name, shape, size, folder, catalog):
    texts = {count: shape(count, folder) for count in (size, size * 10)}
    catalog.deploy(ispac("P", {f"{count}.dtsx": text for count, text in texts.items()}), "F")
    # How to run a package, and how many executables succeeded in that run.
    ways = {
        "direct": (
            lambda count: run(texts[count], paths={r"C:\Data": folder}, sink=Successes()),
            lambda ran: len(ran.reports),
        ),
        "catalog": (
            lambda count: catalog.run(f"F/P/{count}.dtsx"),
            lambda ran: sum(row.execution_result == 0 for row in catalog.statistics(ran.execution_id)),
        ),
    }
    for way, (work, successes) in ways.items():
        for count in texts:  # Both sizes are timed warm.
            ran = work(count)
            assert ran.succeeded and successes(ran) > count
        small, large = (seconds(succeed, work, count) * 1000 / count for count in texts)
        print(f"{name:<26}{way:<9}{small:>9.3f}{large:>9.3f}{large / small:>7.2f}", flush=True)


def succeed(work, count):
    assert work(count).succeeded


def main():
    size = 100 if is_quick(__doc__) else 500
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (
            Served(folder / "home", "--workers", 1, "--no-dashboard", "--map-path", rf"C:\Data={folder}") as served,
            Catalog(served.address()) as catalog,
        ):
            print(f"{'ms each, at a size of':<35}{size:>9}{size * 10:>9}{'ratio':>7}")
            for title, shape in SHAPES.items():
                measure(title, shape, size, folder, catalog)


if __name__ == "__main__":
    main()
