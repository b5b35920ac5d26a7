"""A data folder of each format, as its release left it, opens whole.

`python -m tests.localserver.statements.test_format` writes the present format's sample. A released one is never
written again.
"""

# ruff: noqa: E501

import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from ssisdb.localserver.storage.folder import FORMAT_VERSION
from ssisdb.localserver.values import collation
from tests.support import all_types
from tests.support.every_kind import EVERY_KIND, check_every_kind
from tests.support.server import Database, Server
from tests.support.transcripts import transcript

# Indexes keep their rows in the order of the collation that they were built with.
INDEXED = """
    CREATE TABLE words (narrow varchar(9) INDEX a, wide nvarchar(9) INDEX b, anything sql_variant INDEX c,
        exact nvarchar(9) COLLATE Latin1_General_CS_AS INDEX d, moment datetimeoffset INDEX e, big decimal(38, 2) INDEX f)
    INSERT words SELECT word, word, IIF(n % 2 = 0, CAST(word AS sql_variant), n), word,
        TODATETIMEOFFSET('2020-01-01', n % 9 * 60), n - 50
    FROM (SELECT value, CHECKSUM(value) % 100 FROM STRING_SPLIT(N'a,B,é,E,co-op,coop,o''k,ß,ss,_x,1, z,Ж,Å', ',')) w (word, n)
"""


def sample(version):
    return Path(__file__).with_name(f"format_{version}.zip")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_folder_of_each_format_opens_whole(tmp_path, version):
    with zipfile.ZipFile(sample(version)) as archive:
        archive.extractall(tmp_path)
    with Server(tmp_path) as server:
        check_every_kind(server)
        fresh = Database(server)
        all_types.create(fresh)
        assert fresh.rows("SELECT * FROM types.dbo.everything") == fresh.rows("SELECT * FROM everything")
        fresh.execute(INDEXED)
        assert fresh.rows("SELECT * FROM types.dbo.words") == fresh.rows("SELECT * FROM words")
        fresh.connection.close()
    for file in tmp_path.glob("*.db"):
        with closing(apsw.Connection(str(file))) as stored:
            collation.register(stored)
            assert stored.pragma("integrity_check") == "ok"


def write_sample():
    with tempfile.TemporaryDirectory() as folder:
        with Server(folder) as server:
            types = Database(server)
            all_types.create(types)
            types.execute(f"{INDEXED} USE master ALTER DATABASE {types.name} MODIFY NAME = types")
            assert transcript(types.connection, EVERY_KIND) == "'fired'"
        with zipfile.ZipFile(sample(FORMAT_VERSION), "w", zipfile.ZIP_DEFLATED) as archive:
            for file in sorted([*Path(folder).glob("*.db"), Path(folder, "state.sqlite")]):
                archive.write(file, file.name)


if __name__ == "__main__":
    write_sample()
