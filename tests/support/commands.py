"""Runs `ssisdb` as a process, with none of the settings of whoever runs the tests."""

import os
import subprocess
import sys
from contextlib import contextmanager
from itertools import takewhile

import typer

from ssisdb.cli.app import app


def environment(home, server=None):
    own = {name: value for name, value in os.environ.items() if not name.startswith("SSISDB_")}
    return own | {"SSISDB_HOME": str(home), "PYTHONUTF8": "1"} | ({"SSISDB_SERVER": server} if server else {})


def command(*arguments):
    return [sys.executable, "-m", "ssisdb", *map(str, arguments)]


def run_command(home, server, *arguments, code=0, variables=None):
    variables = environment(home, server) | (variables or {})
    done = subprocess.run(command(*arguments), cwd=home, env=variables, capture_output=True, encoding="utf-8")
    assert done.returncode == code and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done


@contextmanager
def in_background(words, home, variables, log):
    """A process that serves until the block ends. Its `greeting` is its first line, and `log` takes its errors."""
    options = {"cwd": home, "env": variables, "stdout": subprocess.PIPE, "text": True}
    with log.open("a") as errors, subprocess.Popen(words, stderr=errors, **options) as process:
        try:
            process.greeting = process.stdout.readline()
            assert process.greeting.startswith("ready"), log.read_text()
            yield process
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()


def parse_command(words, whole=True):
    """Raise unless the command and its options exist. Unless it is `whole`, the last option may lack its value."""
    words = list(takewhile(lambda word: word not in ("|", ">", "<", "&", "&&", "..."), words))
    node = typer.main.get_command(app)
    while words and hasattr(node, "get_command") and not words[0].startswith("-"):
        node = node.get_command(None, name := words.pop(0))
        assert node, f"there is no command {name}"
    if words:
        context = node.context_class(node, **node.context_settings)
        node.make_parser(context).parse_args(words if whole else [*words, "value"])
