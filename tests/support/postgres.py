"""Debian's PostgreSQL on a loopback port of its own, reached through its ODBC driver."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.support.ports import free_port
from tests.support.waiting import eventually

DRIVER = "PostgreSQL Unicode"

_database_numbers = itertools.count(1)


@contextmanager
def running_postgres():
    """Yields the port."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if programs is None or DRIVER not in pytest.importorskip("pyodbc", exc_type=ImportError).drivers():
        pytest.skip("postgresql and odbc-postgresql are not installed")
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        # It refuses to run as root.
        account = {"user": "nobody", "cwd": folder} if os.getuid() == 0 else {}
        if account:
            shutil.chown(folder, "nobody")
        initdb = [programs / "initdb", "--no-sync", "--auth=trust", "--username=etl", "--encoding=UTF8", "--locale=C"]
        subprocess.run([*initdb, folder], check=True, stdout=subprocess.DEVNULL, **account)
        log = Path(folder, "server.log")
        command = [programs / "postgres", "-F", "-D", folder, "-h", "127.0.0.1", "-k", "", "-p", str(port)]
        with log.open("w") as output, subprocess.Popen(command, stderr=output, **account) as process:
            try:
                ready = [programs / "pg_isready", "--quiet", "--host=127.0.0.1", f"--port={port}", "--username=etl"]
                eventually(lambda: process.poll() is not None or subprocess.run(ready).returncode == 0)
                assert process.poll() is None, log.read_text()
                yield port
            finally:
                process.send_signal(signal.SIGINT)


class PostgresDatabase:
    def __init__(self, port):
        import pyodbc

        address, name = f"Driver={{{DRIVER}}};Server=127.0.0.1;Port={port};UID=etl", f"test{next(_database_numbers)}"
        with closing(pyodbc.connect(f"{address};Database=postgres", autocommit=True)) as first:
            first.execute(f"CREATE DATABASE {name}")
        self.connection_string = f"{address};Database={name}"
        self.connection = pyodbc.connect(self.connection_string, autocommit=True)

    def execute(self, sql):
        self.connection.execute(sql)

    def rows(self, sql):
        return [tuple(row) for row in self.connection.execute(sql)]
