"""A server, a catalog and agents of a test's own, as real processes that it may kill."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from ssisdb.catalog.connection import connect
from ssisdb.catalog.install import install
from tests.support import flows_database
from tests.support.flows import Flow
from tests.support.packages import (
    assign,
    chain,
    execute_process,
    expression,
    for_loop,
    ispac,
    oledb,
    package,
    parameter,
    sql,
    variable,
)
from tests.support.proxy import Proxy
from tests.support.server import Server

LEASE_SECONDS = 4
CANCELED, FAILED, PENDING, RUNNING, ENDED_UNEXPECTEDLY, SUCCEEDED = 3, 4, 5, 2, 6, 7

START = """
DECLARE @id bigint;
EXEC SSISDB.catalog.create_execution N'F', N'P', @package, @execution_id = @id OUTPUT;
IF @wait = 1 EXEC SSISDB.catalog.set_execution_parameter_value @id, 50, N'SYNCHRONIZED', 1;
EXEC SSISDB.catalog.start_execution @id;
SELECT @id;
"""


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.03)
    return found


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _script(name, action):
    """Runs step.sh, which leaves its traces in files, whatever has become of the server."""
    arguments = expression("Arguments", rf'"C:\\Site\\step.sh {action} " + (DT_WSTR,20)@[System::ServerExecutionID]')
    return execute_process(name, "sh", None, arguments)


_STEP = """cd "$(dirname "$0")"
case $1 in
    note) echo $2 >> ran ;;
    wait) echo $$ > pid.$2; while [ ! -e open ]; do sleep 0.05; done ;;
esac
"""


def _packages():
    def database():
        return oledb("db", "Data Source=work;Initial Catalog=Work;Integrated Security=SSPI")

    def start_child(name):
        text = START.replace("@package", f"N'{name}'").replace("@wait", "1")
        check = "IF (SELECT status FROM SSISDB.catalog.executions WHERE execution_id = @id) <> 7 THROW 50000, 'no', 1"
        return sql("Start", "db", text + check)

    count = for_loop("Loop", "@i = 0", "@i < 20", "@i = @i + 1", assign("Count", "@n = @n + 1"))
    slow_query = sql("Query", "db", "INSERT t VALUES (1); WAITFOR DELAY '00:10:00'")
    fresh = "IF OBJECT_ID('tempdb..#t') IS NOT NULL OR @@TRANCOUNT > 0 THROW 50000, 'used', 1; CREATE TABLE #t (i int)"
    hungry = "import time; x = b'x' * 2**29; time.sleep(600)"
    flow = Flow()
    digits = "(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))"
    trillion = "SELECT a.n FROM " + ", ".join(f"{digits} AS {name} (n)" for name in "abcdefghijkl")
    flow.write_file(flows_database.source(flow, {"n": "I4"}, sql=trillion), r"C:\Site\rows.csv")
    return {
        "Flow.dtsx": flow.package(database()),
        "Quick.dtsx": package(_script("Note", "note")),
        "Gated.dtsx": package(
            variable("i", 0),
            variable("n", 0),
            chain(_script("Note", "note"), _script("Wait", "wait"), count, _script("After", "note")),
        ),
        "Endless.dtsx": package(variable("n", 0), for_loop("Loop", None, "true", None, assign("Spin", "@n = 1"))),
        "Query.dtsx": package(database(), slow_query, TransactionOption=2),
        "Hungry.dtsx": package(execute_process("Eat", sys.executable, f'-c "{hungry}"')),
        "Parent.dtsx": package(database(), start_child("Middle.dtsx")),
        "Middle.dtsx": package(database(), start_child("Quick.dtsx")),
        "Fresh.dtsx": package(
            oledb("db", "Data Source=work;Initial Catalog=Work;Integrated Security=SSPI", Retain=True),
            variable("n", 0),
            parameter("key", sensitive=True),
            chain(
                assign("Once", "@n = 1 / (1 - @n)"),
                sql("Session", "db", fresh + "; BEGIN TRAN; INSERT t VALUES (2)"),
                execute_process("Folder", "sh", '-c "test ! -e left && touch left && ! env | grep -i password="'),
            ),
        ),
    }


class AgentProcess:
    def __init__(self, site, address, workers, *arguments, prefix=(), **settings):
        name = f"agent{len(site.agents)}"
        self.log_file = site.folder / f"{name}.log"
        values = {"lease_seconds": LEASE_SECONDS, "poll_seconds": 1, "data": str(site.folder / name), **settings}
        lines = [f"{key} = {json.dumps(value)}" for key, value in values.items()]
        (site.folder / f"{name}.toml").write_text("\n".join(lines))
        maps = ["--map-path", rf"C:\Site={site.folder}", "--map-server", f"work={site.server.connection_string('')}"]
        command = [*prefix, sys.executable, "-m", "ssisdb", "agent", "--workers", str(workers), *maps, *arguments]
        environment = os.environ | {"SSISDB_SERVER": address, "SSISDB_CONFIG": str(site.folder / f"{name}.toml")}
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log, text=True)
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
        (folder / "step.sh").write_text(_STEP)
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
        self.execute("EXEC catalog.deploy_project N'F', N'P', @stream", stream=ispac("P", _packages()))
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
        return execution, int(until(lambda: file.exists() and file.read_text()))

    def open_gate(self):
        (self.folder / "open").touch()

    def status(self, execution):
        return self.value("SELECT status FROM catalog.executions WHERE execution_id = @id", id=execution)

    def outcome(self, execution, seconds=60):
        until(lambda: self.status(execution) not in (1, RUNNING, PENDING, 8), seconds)
        return self.status(execution)

    def messages(self, execution):
        query = "SELECT message FROM catalog.operation_messages WHERE operation_id = @id ORDER BY operation_message_id"
        return [message for (message,) in self.execute(query, id=execution)[0]]

    def events(self, execution):
        query = "SELECT event_name, execution_path FROM catalog.event_messages WHERE operation_id = @id"
        return self.execute(f"{query} ORDER BY event_message_id", id=execution)[0]

    def process_id(self, execution):
        query = "SELECT process_id FROM catalog.executions WHERE execution_id = @id"
        return until(lambda: self.value(query, id=execution))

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
