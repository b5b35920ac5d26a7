"""Some code runs only on long batches. So each component must give on a large file what it gives in small batches."""

import polars as pl
import pytest

from benchmarks.components import CASES, NARROW, sample
from ssisdb import spool
from ssisdb.dataflow.batch import BATCH_BYTES
from tests.support.flows import IGNORE, Flow
from tests.support.packages import variable

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    """Two long batches, and a short one."""
    gaps = {"key": 97, "price": 13, "name": 29}
    rows = sample(BATCH_BYTES // 20).with_columns(
        pl.when(pl.col("id") % every > 0).then(name).alias(name) for name, every in gaps.items()
    )
    data = rows.select("id", "name", "key", "price", "shop", "month").write_csv().encode("cp1252")
    path = tmp_path_factory.mktemp("large") / "in.csv"
    path.write_bytes(data[: data.rindex(b"\n", 0, int(BATCH_BYTES * 2.1))])
    return path


def written(label, file, folder, batch_rows=None):
    flow = Flow(batch_rows=batch_rows)
    columns = {name: NARROW[name] for name in ("id", "name", "key", "price", "shop", "month")}
    rows = flow.read_file(file, columns, retain_nulls=True)
    rows.set(isSorted=True)
    rows["id"].set(sortKeyPosition=1)
    paths = []
    for number, output in enumerate(CASES[label][0](flow, rows)):
        if "Sampling" in label and number == 0:
            output.component.set(SamplingSeed=7)
        if "Split" in label and not output.element.get("isErrorOut"):
            output.set(on_error=IGNORE)  # Its key has NULLs.
        paths.append(folder / f"{number}.csv")
        flow.write_file(output, paths[-1], name=f"Write {number}")
    ran = flow.run(variable("count", 0))
    assert ran.succeeded, ran.errors
    return [path.read_bytes().splitlines() for path in paths]


@pytest.mark.parametrize("label", CASES)
def test_the_size_of_batches_changes_no_result(label, file, tmp_path, monkeypatch):
    large = written(label, file, tmp_path)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 2 << 20)
    small = written(label, file, tmp_path, batch_rows=2999)
    order = list if label.startswith(("Sort", "Pivot", "Unpivot", "Merge Join")) else sorted
    assert sum(map(len, large)) > 12
    assert all(order(one) == order(other) for one, other in zip(large, small, strict=True))
