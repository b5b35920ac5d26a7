"""Loading a package, beside a bare lxml parse of it: python -m benchmarks.loading [--quick] [FILE.dtsx...]

Without files it loads generated packages, and the largest of ../shared/corpus if that is there.
"""

import argparse
import gc
import time
from pathlib import Path

from lxml import etree

from ssisdb.dtsx.load import parse_package
from tests.support import packages
from tests.support.flows import Flow

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"


def generated(count):
    """`count` steps, each a statement and then a copy of twenty columns."""
    parts = []
    for number in range(count):
        flow = Flow(f"Copy {number}")
        rows = flow.read_file("C:\\in.csv", {f"column {at}": "WSTR,50" for at in range(20)})
        flow.write_file(rows, "C:\\out.csv")
        parts += packages.chain(packages.sql(f"Clear {number}", "db", "TRUNCATE TABLE t"), flow.task())
    return packages.package(parts).encode()


def best(work, repeats):
    times = []
    for _ in range(repeats):
        gc.collect()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    inputs = {file.name: (file.read_bytes(), "") for file in arguments.files}
    if not inputs:
        inputs = {f"{count} generated flows": (generated(count), "") for count in (1, 300)}
        if largest := max(CORPUS.rglob("*.dtsx"), key=lambda file: file.stat().st_size, default=None):
            inputs[largest.name] = largest.read_bytes(), "<= 5"
    repeats = 3 if arguments.quick else 15
    print(f"{'package':<28}{'MB':>6}{'load ms':>10}{'lxml ms':>10}{'ratio':>7}  target")
    for name, (data, target) in inputs.items():
        ours = best(lambda data=data, name=name: parse_package(data, name), repeats)
        bare = best(lambda data=data: etree.fromstring(data), repeats)
        print(f"{name:<28}{len(data) / 1e6:>6.2f}{ours:>10.2f}{bare:>10.2f}{ours / bare:>7.1f}  {target}")


if __name__ == "__main__":
    main()
