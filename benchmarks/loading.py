"""Loading a package, beside a bare lxml parse of it: python -m benchmarks.loading [--quick] [FILE.dtsx...]

Without files it loads generated packages, and the largest of ../shared/corpus if that is there.
"""

import argparse
import gc
import time
from pathlib import Path

from lxml import etree

from benchmarks.timing import seconds
from ssisdb.dtsx.load import parse_package
from tests.support import packages
from tests.support.checkout import SHARED
from tests.support.flows import Flow


def generated(count):
    """`count` steps, each a statement and then a copy of twenty columns."""
    parts = []
    for number in range(count):
        flow = Flow(f"Copy {number}")
        rows = flow.read_file("C:\\in.csv", {f"column {at}": "WSTR,50" for at in range(20)})
        flow.write_file(rows, "C:\\out.csv")
        parts += packages.chain(packages.sql(f"Clear {number}", "db", "TRUNCATE TABLE t"), flow.task())
    return packages.package(parts).encode()


def milliseconds(repeats, work, *arguments):
    def once():
        gc.collect()
        return seconds(work, *arguments, clock=time.process_time)

    return min(once() for _ in range(repeats)) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    inputs = {file.name: (file.read_bytes(), "") for file in arguments.files}
    if not inputs:
        inputs = {f"{count} generated flows": (generated(count), "") for count in (1, 300)}
        if largest := max(SHARED.glob("corpus/**/*.dtsx"), key=lambda file: file.stat().st_size, default=None):
            inputs[largest.name] = largest.read_bytes(), "<= 5"
    repeats = 3 if arguments.quick else 15
    print(f"{'package':<28}{'MB':>6}{'load ms':>10}{'lxml ms':>10}{'ratio':>7}  target")
    for name, (data, target) in inputs.items():
        ours = milliseconds(repeats, parse_package, data, name)
        bare = milliseconds(repeats, etree.fromstring, data)
        print(f"{name:<28}{len(data) / 1e6:>6.2f}{ours:>10.2f}{bare:>10.2f}{ours / bare:>7.1f}  {target}")


if __name__ == "__main__":
    main()
