"""Real packages name their authors' servers and folders. Here every server is our own, and every path a scratch one."""

import os
import shutil
from pathlib import Path

import pytest

from tests.corpus.lab import SHARE, Lab
from tests.support.catalog import Host, InstalledCatalog, running_agent
from tests.support.server import Server


@pytest.fixture(scope="session")
def corpus(shared):
    return shared / "corpus"


@pytest.fixture(scope="session")
def scripted(corpus, tmp_path_factory):
    """The corpus, and over it the files that its with-scripts.tsv lists, from a folder that is laid out as it is."""
    folder = os.environ.get("SSISDB_TEST_SCRIPTED")
    if not folder:
        pytest.skip("SSISDB_TEST_SCRIPTED names no folder of real packages with scripts")
    whole = tmp_path_factory.mktemp("scripted")
    for source in (corpus, Path(folder)):
        for file in filter(Path.is_file, source.rglob("*")):
            copy = whole / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    return whole


@pytest.fixture(scope="session")
def corpus_catalog(corpus, tmp_path_factory):
    home = tmp_path_factory.mktemp("corpus")
    files = home / "files"
    # The catalog has another name, since one project reads a database called SSISDB.
    with Server(home / "server") as server, InstalledCatalog(Host(server.connection_string()), "Catalog") as catalog:
        mappings = ["--map-server", f"*={server.connection_string('')}"]
        mappings += ["--map-path", f"C:\\={files}", "--map-path", f"{SHARE}={files}"]
        with running_agent(catalog.connection_string, home, "--workers", 1, *mappings) as agent:
            yield server, catalog, files, agent.log


@pytest.fixture
def lab(corpus_catalog):
    server, catalog, files, log = corpus_catalog
    lab = Lab(server, catalog, files)
    files.mkdir()
    logged = len(log.read_text())
    yield lab
    print(log.read_text()[logged:])
    lab.close()
    shutil.rmtree(files)
