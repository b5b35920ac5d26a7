"""What a flow keeps in memory, as the peak of a process of its own."""

import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from ssisdb.dataflow.batch import BATCH_BYTES
from tests.support.checkout import ROOT
from tests.support.flows import Flow
from tests.support.flows_transforms import multicast, sort, split

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="there is no /proc")]

# getrusage would start from the peak of the process that forked it.
RUN = """
import sys
from pathlib import Path
from tests.support.running import run
assert run(Path(sys.argv[1])).errors == []
print(Path("/proc/self/status").read_text())"""
PADDING = "x" * 200
ROWS_A_BATCH = BATCH_BYTES // len(PADDING)
KEPT_EVERY = 1000


def peak_bytes(package):
    status = subprocess.check_output([sys.executable, "-c", RUN, package], cwd=ROOT, text=True)
    return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) * 1024


def filtered(folder, batches):
    """Keep a few rows of each batch, write them as they come and through a Sort, and return the peak."""
    id = pl.int_range(batches * ROWS_A_BATCH)
    pl.select(id=id, text=pl.format("{} " + PADDING, id)).write_csv(folder / "in.csv")
    flow = Flow()
    rows = flow.read_file(folder / "in.csv", {"id": "I4", "text": "WSTR,220"})
    passed, held = multicast(flow, split(flow, rows, {"few": f"{{id}} % {KEPT_EVERY} == 0"})["few"])
    flow.write_file(passed, folder / "passed.csv", name="Passed")
    flow.write_file(sort(flow, held, ["-id"]), folder / "sorted.csv", name="Sorted")
    (folder / "Filter.dtsx").write_text(flow.package())

    peak = peak_bytes(folder / "Filter.dtsx")

    (folder / "in.csv").unlink()
    expected = [f"{id},{id} {PADDING}" for id in range(0, batches * ROWS_A_BATCH, KEPT_EVERY)]
    assert (folder / "passed.csv").read_text().splitlines()[1:] == expected
    assert (folder / "sorted.csv").read_text().splitlines()[1:] == expected[::-1]
    return peak


def test_a_few_rows_of_each_large_batch_come_in_order_and_keep_none_of_the_rest(tmp_path):
    """Sort holds them to the end. Their strings would hold the batches that they were read in."""
    growth = filtered(tmp_path, 110) - filtered(tmp_path, 10)

    assert growth < 100 * BATCH_BYTES / 4
