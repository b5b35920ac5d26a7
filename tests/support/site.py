"""A server, a catalog and agents of a test's own, as real processes that it may kill."""

import json
import shutil
import signal
import subprocess

import psutil
import pytest

from ssisdb.catalog.connection import connect
from ssisdb.catalog.install import install
from tests.support.commands import command, environment
from tests.support.packages import (
    ispac,
)
from tests.support.proxy import Proxy
from tests.support.server import Server
from tests.support.site_packages import START, STEP_SCRIPT, packages
from tests.support.waiting import eventually

LEASE_SECONDS = 4
CANCELED, FAILED, PENDING, RUNNING, ENDED_UNEXPECTEDLY, SUCCEEDED = 3, 4, 5, 2, 6, 7


class AgentProcess:
    def __init__(self, site, address, workers, *arguments, prefix=(), **settings):
        name = f"agent{len(site.agents)}"
        self.log_file = site.folder / f"{name}.log"
        values = {"lease_seconds": LEASE_SECONDS, "poll_seconds": 1, "data": str(site.folder / name), **settings}
        lines = [f"{key} = {json.dumps(value)}" for key, value in values.items()]
        (site.folder / f"{name}.toml").write_text("\n".join(lines))
        maps = ["--map-path", rf"C:\Site={site.folder}", "--map-server", f"work={site.server.connection_string('')}"]
        words = [*prefix, *command("agent", "--workers", workers, *maps, *arguments)]
        variables = environment(site.folder, address) | {"SSISDB_CONFIG": str(site.folder / f"{name}.toml")}
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(words, env=variables, stdout=subprocess.PIPE, stderr=log, text=True)
        with self.process.stdout as output:
            self.greeting = output.readline()

    @property
    def log(self):
        return self.log_file.read_text()

    @property
    def workers(self):
        return [child.pid for child in psutil.Process(self.process.pid).children()]

    def signal(self, number):
        self.process.send_signal(number)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Site:
    def __init__(self, folder):
        self.folder = folder
        (folder / "step.sh").write_text(STEP_SCRIPT)
        (folder / "ran").touch()
        self.server = Server(folder / "server").start()
        self.address = self.server.connection_string("SSISDB")
        self.agents = []
        self.proxies = []
        self._connection = None

    def furnish(self):
        """Install the catalog, and deploy the packages."""
        install(self.address)
        agent = self.agent()
        self.execute("CREATE DATABASE Work")
        self.execute("CREATE TABLE Work.dbo.t (i int); EXEC catalog.create_folder N'F'")
        self.execute("EXEC catalog.deploy_project N'F', N'P', @stream", stream=ispac("P", packages()))
        agent.signal(signal.SIGTERM)
        agent.process.wait()

    def close(self):
        for agent in self.agents:
            agent.kill()
        for proxy in self.proxies:
            proxy.close()
        if self._connection:
            self._connection.close()
        self.server.stop()

    def agent(self, workers=1, *arguments, through=None, host="127.0.0.1", **options):
        address = self.address
        if through:
            address = address.replace(f"127.0.0.1,{self.server.port}", f"{host},{through.port}") + ";Encrypt=no"
        self.agents.append(agent := AgentProcess(self, address, workers, *arguments, **options))
        assert agent.greeting.startswith("ready"), agent.log
        return agent

    def proxy(self, host="127.0.0.1"):
        self.proxies.append(Proxy(self.server.port, host))
        return self.proxies[-1]

    def restart_server(self, while_down=lambda: None):
        if self._connection:
            self._connection.close()
        self.server.kill()
        while_down()
        self.server.start()

    def execute(self, text, **values):
        self._connection = self._connection or connect(self.address)
        return self._connection.execute(text, **values)

    def value(self, text, **values):
        return self.execute(text, **values)[0][0][0]

    def start(self, name, wait=False):
        with connect(self.address) as own:
            return own.rows(START, package=f"{name}.dtsx", wait=int(wait))[0][0]

    def start_gated(self):
        """Start a package that runs until `open_gate`, and return its id and that of its waiting child process."""
        execution = self.start("Gated")
        file = self.folder / f"pid.{execution}"
        return execution, int(eventually(lambda: file.exists() and file.read_text()))

    def open_gate(self):
        (self.folder / "open").touch()

    def status(self, execution):
        return self.value("SELECT status FROM catalog.executions WHERE execution_id = @id", id=execution)

    def outcome(self, execution, seconds=60):
        eventually(lambda: self.status(execution) not in (1, RUNNING, PENDING, 8), seconds)
        return self.status(execution)

    def messages(self, execution):
        query = "SELECT message FROM catalog.operation_messages WHERE operation_id = @id ORDER BY operation_message_id"
        return [message for (message,) in self.execute(query, id=execution)[0]]

    def events(self, execution):
        query = "SELECT event_name, execution_path FROM catalog.event_messages WHERE operation_id = @id"
        return self.execute(f"{query} ORDER BY event_message_id", id=execution)[0]

    def process_id(self, execution):
        query = "SELECT process_id FROM catalog.executions WHERE execution_id = @id"
        return eventually(lambda: self.value(query, id=execution))

    @property
    def ran(self):
        """An execution id for each time that a package got to a Note task."""
        return [int(line) for line in (self.folder / "ran").read_text().split()]


@pytest.fixture(scope="session")
def site_template(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"))
    try:
        site.furnish()
    finally:
        site.close()
    return site.folder / "server"


@pytest.fixture
def site(site_template, tmp_path):
    shutil.copytree(site_template, tmp_path / "server")
    site = Site(tmp_path)
    yield site
    site.close()
    print(*(agent.log for agent in site.agents))
