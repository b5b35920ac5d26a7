"""The pytest plugin. Every pytest run loads it, so it imports the rest only when a test asks."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ssisdb.testing.local_catalog import LocalCatalog


@pytest.fixture(scope="session")
def _ssisdb_installed(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A data folder to copy, since installing takes longer than that."""
    from ssisdb.testing.local_catalog import LocalCatalog

    data = tmp_path_factory.mktemp("ssisdb")
    LocalCatalog(data).close()
    return data


@pytest.fixture
def ssisdb(_ssisdb_installed: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator["LocalCatalog"]:
    """An empty SSIS catalog on a local T-SQL server of this test's own, with an agent."""
    from ssisdb.testing.local_catalog import LocalCatalog

    data = shutil.copytree(_ssisdb_installed, tmp_path_factory.mktemp("ssisdb"), dirs_exist_ok=True)
    with LocalCatalog(data) as catalog:
        yield catalog
