import os
import re
import shlex
import subprocess
import sys

import pytest
import typer

from ssisdb.cli.app import COMMANDS, app
from tests.support.commands import command, parse_command


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_examples_that_it_accepts(name):
    text = typer.main.get_group(app).get_command(None, name).help
    examples = re.findall(rf"^ +(ssisdb {name}\b.*)", text.partition("Example")[2].replace("\\\n", ""), re.MULTILINE)

    assert examples
    for example in examples:
        parse_command(shlex.split(example, comments=True)[1:])


def test_help_lists_every_command_and_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ssisdb", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    assert re.findall(r"^  ([a-z-]+)  ", done.stdout.partition("Commands:")[2], re.MULTILINE) == list(COMMANDS)
    assert "typer" in imported and not imported & {"polars", "pyarrow", "flask", "sqlglot", "pytds", "lxml"}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ssisdb do", ["doctor"]), ("ssisdb logs --f", ["--follow"]), ("ssisdb executions --status f", ["failed"])],
)
def test_the_shell_completes_commands_options_and_choices(typed, offered):
    asked = {"_SSISDB_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}

    assert subprocess.check_output(command(), env=os.environ | asked, text=True).split() == offered
