import polars as pl
import pytest

from ssisdb.cancellation import Cancellation
from ssisdb.datatypes.columns import from_python
from ssisdb.spool import SpillFile, Spool
from tests.support.sample_values import TYPES, sample_values


@pytest.mark.parametrize("compression", ["uncompressed", "lz4"])
def test_every_type_comes_back_from_the_disk_as_it_was(compression):
    rows = pl.DataFrame({name: from_python(sample_values(type, 50)[:50], type) for name, type in TYPES.items()})
    sums = rows.with_columns(sum=pl.Series([2**127 - 1, None] * 25, dtype=pl.Int128))
    frames = [rows, rows[3:20], rows.clear(), pl.concat([rows, rows]), sums]
    file = SpillFile(Cancellation(), compression)
    spool = Spool(file)
    for frame in frames:
        spool.push(frame)
    for frame, back in zip(frames, spool.drain(), strict=True):
        assert back.schema == frame.schema
        assert back.equals(frame)
    file.close()
