"""The manual's commands, settings, links and examples."""

import re
import shlex
import subprocess
import sys
from contextlib import ExitStack

import pytest

from ssisdb.catalog.client import Catalog
from ssisdb.settings import load_settings
from tests.docs import features
from tests.support.catalog import InstalledCatalog
from tests.support.checkout import ROOT
from tests.support.commands import command, environment, in_background, parse_command, run_command
from tests.support.server import Server

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RECIPES = ("t-sql.md", "security.md")  # tests/contract/test_recipes.py runs these.
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)
    return [code for kind, code in fenced if kind == language]


def shell_lines(page):
    lines = "".join(blocks(page, "sh") + blocks(page, "")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True) for line in lines if line.startswith(("ssisdb ", "export "))]


def test_the_supported_features_are_those_of_the_registries():
    assert text_of(features.PAGE) == features.page(), "run `python -m tests.docs.features`"


@each_page
def test_commands_and_settings_exist(page, tmp_path):
    inline = [words.split() for words in re.findall(r"`(ssisdb [^`]+)`", text_of(page))]
    for program, *words in shell_lines(page):
        if program == "ssisdb":
            parse_command(words)
    for _, *words in inline:
        parse_command(words, whole=False)
    for settings in blocks(page, "toml"):
        (tmp_path / "ssisdb.toml").write_text(settings)
        load_settings(tmp_path / "ssisdb.toml")


@each_page
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(page), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)[^)\s]*\)", prose)

    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_pytest_example_is_the_one_that_runs():
    assert blocks("docs/python.md", "python")[1] in text_of("examples/pytest/test_load.py")


@pytest.fixture(scope="module")
def moved(tmp_path_factory, host):
    """A server on which docs/moving.md has been followed, and what each command printed."""
    home = tmp_path_factory.mktemp("moving")
    (home / "examples").symlink_to(ROOT / "examples")
    with Server(home / "server") as server, InstalledCatalog(host) as old, ExitStack() as background:
        address = server.connection_string("SSISDB")
        [settings] = blocks("docs/moving.md", "toml")
        (home / "ssisdb.toml").write_text(re.sub("Server=db[^']*", server.connection_string(""), settings))
        old.client.create_folder("Imported")
        printed = {}
        for program, *words in shell_lines("docs/moving.md"):
            words = [old.connection_string if word.startswith("Server=old") else word for word in words]
            if words[-1] == "&":
                variables, log = environment(home, address), home / f"{words[0]}.log"
                background.enter_context(in_background(command(*words[:-1]), home, variables, log))
            elif program == "ssisdb":
                done = run_command(home, address, *(words[: words.index(">")] if ">" in words else words))
                printed[words[0]] = done.stdout + done.stderr
        yield home, address, printed


@pytest.mark.slow
def test_moving_a_project_over(moved):
    _, address, printed = moved

    assert "Copied 1 folder" in printed["import"] and "6 rows written" in printed["run"]
    assert "succeeded" in printed["executions"] and "failed" not in printed["doctor"]


@pytest.mark.slow
def test_the_python_client(moved):
    home, address, _ = moved
    program = [sys.executable, "-c", blocks("docs/python.md", "python")[0]]
    *_, status, failure = subprocess.check_output(
        program, cwd=home, env=environment(home, address), text=True
    ).splitlines()

    assert status == "succeeded" and "duplicate key" in failure


@pytest.mark.slow
def test_the_readmes_t_sql_runs_a_package(moved):
    home, address, _ = moved
    with Catalog(address) as catalog:
        [before] = catalog.executions(limit=1)
        for batch in blocks("README.md", "sql"):
            run_command(home, address, "sql", "-Q", batch)
        [started] = catalog.executions(limit=1)

        assert started != before and catalog.wait(started.execution_id).succeeded


@pytest.mark.slow
def test_the_other_pages_t_sql_runs(moved):
    home, address, _ = moved
    batches = [batch for page in PAGES[1:] if page.name not in RECIPES for batch in blocks(page, "sql")]

    assert batches
    for batch in batches:
        run_command(home, address, "sql", "-Q", batch)
