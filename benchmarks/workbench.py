"""What the packages of a benchmark work on: a folder, which they know as C:\\Data, and servers on loopback."""

import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path

from ssisdb.dtsx.load import parse_ispac
from ssisdb.runtime.events import Event, EventName, Sink
from ssisdb.runtime.execution import run_package
from ssisdb.settings import Settings
from tests.support.flows_database import servers
from tests.support.packages import ispac
from tests.support.ports import free_port
from tests.support.server import Database, Server
from tests.support.waiting import eventually


class Errors(Sink):
    def __init__(self):
        self.texts = []

    def wants(self, name):
        return name is EventName.ERROR

    def write(self, report):
        if isinstance(report, Event):
            self.texts.append(report.text)


class Workbench(ExitStack):
    """Each server starts when it is first needed, in a process of its own."""

    def __init__(self):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.servers = {}

    def fresh(self, name, files=0, content=b"a,b\r\n"):
        """A new folder, with so many files in it."""
        folder = self.folder / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for number in range(files):
            (folder / f"{number}.csv").write_bytes(content)
        return folder

    def loaded(self, text, **children):
        """Parse a package, as a worker does once. Returns a function that runs it and gives its variables."""
        project = parse_ispac(ispac("P", {f"{name}.dtsx": xml for name, xml in {"Job": text, **children}.items()}))
        package = project.packages["Job.dtsx"]
        settings = Settings(paths={r"C:\Data": str(self.folder)}, servers=self.servers)

        def run():
            outcome = run_package(package, project, settings=settings, sink=(errors := Errors()))
            assert outcome.succeeded, errors.texts
            return outcome.variables

        return run

    @cached_property
    def database(self):
        database = Database(self.enter_context(Server(self.folder / "server")))
        self.enter_context(closing(database.connection))
        self.servers |= servers(database)
        return database

    def table(self, columns, name="t"):
        self.database.execute(f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} ({columns})")

    def count(self, table="t"):
        return self.database.value(f"SELECT COUNT(*) FROM {table}")

    @cached_property
    def ftp_port(self):
        return self._serve("ftp", "pyftpdlib -i 127.0.0.1 -p {port} -w -u etl -P etl -d .")

    @cached_property
    def smtp_port(self):
        """Each mail becomes a file in mail/new."""
        return self._serve("smtp", "aiosmtpd -n -l 127.0.0.1:{port} -c aiosmtpd.handlers.Mailbox mail")

    @cached_property
    def http_port(self):
        return self._serve("http", "http.server -b 127.0.0.1 {port}")

    def _serve(self, name, command):
        port = free_port()
        words = [sys.executable, "-m", *command.format(port=port).split()]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = self.enter_context(subprocess.Popen(words, cwd=self.folder, **quiet))
        self.callback(process.terminate)
        eventually(lambda: _listens(port))
        self.servers[name] = f"Server=127.0.0.1,{port}"
        return port


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
