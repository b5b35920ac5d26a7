"""An installed catalog and an agent for it: on the server in SSISDB_TEST_SERVER, or else on the local server."""

import itertools
import os
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from ssisdb.catalog.client import Catalog
from ssisdb.catalog.connection import CatalogError, connect, output
from ssisdb.catalog.install import install
from ssisdb.catalog.sources import read_sources
from ssisdb.catalog.values import as_variant
from ssisdb.connections.connection_string import ConnectionString
from tests.support import babelfish
from tests.support.commands import command, environment, in_background
from tests.support.packages import expression, ispac, oledb, package, parameter, sql
from tests.support.waiting import eventually

LOGIN_PASSWORD = "Caller-Passw0rd"

_RUN = uuid.uuid4().hex[:6]
_numbers = itertools.count(1)


def unique(prefix):
    return f"{prefix}_{_RUN}_{next(_numbers)}"


@contextmanager
def refused(number=None, match=None):
    with pytest.raises(CatalogError, match=match) as caught:
        yield caught
    assert number in (None, caught.value.number), f"{caught.value.number}: {caught.value}"


class Caller:
    """One session, in autocommit. In SQL text, `@name` stands for each keyword's value."""

    def __init__(self, connection_string):
        self.connection_string = connection_string
        self.connection = connect(connection_string, timeout=120)
        self.client = Catalog(connection_string)

    def close(self):
        self.connection.close()
        self.client.close()

    def execute(self, sql, **values):
        return self.connection.execute(sql, **values)

    def rows(self, sql, **values):
        return self.connection.rows(sql, **values)

    def column(self, sql, **values):
        return [value for (value,) in self.rows(sql, **values)]

    def value(self, sql, **values):
        [value] = self.column(sql, **values)
        return value

    def call(self, procedure, out=None, **arguments):
        """Call catalog.<procedure> by RPC. Returns the OUTPUT parameter named `out`, or else the result sets."""
        arguments = {name: as_variant(value) for name, value in arguments.items()}
        reply = self.connection.call(f"catalog.{procedure}", **arguments, **({out: output("bigint")} if out else {}))
        return reply.outputs[out] if out else reply.results

    def create(self, project, package="Load.dtsx", **arguments):
        return self.call("create_execution", "execution_id", **project.names, package_name=package, **arguments)

    def set(self, execution_id, object_type, name, value):
        arguments = {"object_type": object_type, "parameter_name": name, "parameter_value": value}
        self.call("set_execution_parameter_value", execution_id=execution_id, **arguments)

    def override(self, execution_id, path, value, sensitive=False):
        arguments = {"property_path": path, "property_value": value, "sensitive": sensitive}
        self.call("set_execution_property_override_value", execution_id=execution_id, **arguments)

    def grant(self, principal_id, object_type, object_id, *permissions, verb="grant"):
        for permission in permissions:
            target = {"object_type": object_type, "object_id": object_id, "permission_type": permission}
            self.call(f"{verb}_permission", principal_id=principal_id, **target)

    def start(self, execution_id):
        self.call("start_execution", execution_id=execution_id)
        return execution_id

    def finish(self, execution_id):
        """Start synchronously, and return the final status."""
        self.set(execution_id, 50, "SYNCHRONIZED", True)
        return self.status(self.start(execution_id))

    def status(self, operation_id):
        return self.value("SELECT status FROM catalog.operations WHERE operation_id = @id", id=operation_id)

    def messages(self, operation_id):
        return [message.message for message in self.client.messages(operation_id)]


@dataclass(frozen=True)
class Project:
    folder: str
    name: str
    folder_id: int
    id: int

    @property
    def names(self):
        return {"folder_name": self.folder, "project_name": self.name}

    @property
    def path(self):
        return f"{self.folder}/{self.name}"


class Host:
    """The server under test. It drops the databases and logins that were made on it."""

    def __init__(self, connection_string):
        self._options = ConnectionString(connection_string)
        self.master = Caller(self.connection_string("master"))
        self.is_babelfish = "Babelfish" in self.master.value("SELECT @@VERSION")
        self.sources = babelfish.adapt(read_sources()) if self.is_babelfish else read_sources()
        self.is_named = bool(os.environ.get("SSISDB_TEST_SERVER"))
        self._undo = []

    def connection_string(self, database, login=None):
        given = {"User Id": login, "Password": LOGIN_PASSWORD} if login else {}
        return self._options.updated({"Database": database, **given}).text()

    def database(self, name=None, options=""):
        name = name or unique("ssisdb_test")
        self.master.execute(f"CREATE DATABASE {name} {options}")
        self.drop_later(name)
        return name

    def drop_later(self, database):
        self.undo_later(f"DROP DATABASE {database}")

    def undo_later(self, statement):
        self._undo.append(statement)

    def login(self):
        name = unique("ssisdb_caller")
        self.master.execute(f"CREATE LOGIN {name} WITH PASSWORD = '{LOGIN_PASSWORD}'")
        self._undo.insert(0, f"DROP LOGIN {name}")
        return name

    def package_that_logs_in(self, *parts, token=""):
        """Succeeds only if its sensitive parameter Token is LOGIN_PASSWORD: nothing but a password may read one."""
        address = ConnectionString(self.connection_string("master", self.login())).updated({"Password": None})
        server = oledb("Db", address.text(), expression("Password", "@[$Package::Token]"))
        return package(parameter("Token", token, sensitive=True), server, sql("Log in", "Db", "SELECT 1"), *parts)

    def skip_on_babelfish(self, reason):
        if self.is_babelfish:
            pytest.skip(f"Babelfish {reason}")

    def clean_up(self):
        for statement in reversed(self._undo):
            self.drop(statement)

    def drop(self, statement):
        """Repeat a DROP while sessions of that database or login are still closing."""

        def dropped():
            with suppress(CatalogError):
                self.master.execute(statement)
                return True

        eventually(dropped, seconds=120)  # On Babelfish a stopped package's query runs on, for up to a minute.


class InstalledCatalog(Caller):
    """An administrator's session in a newly installed catalog."""

    def __init__(self, host, database=None):
        self.host = host
        self.database = database or host.database()
        install(host.connection_string(self.database), sources=host.sources)
        super().__init__(host.connection_string(self.database))
        self._callers = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for caller in self._callers:
            caller.close()
        self.close()

    def session(self, database=None, login=None):
        self._callers.append(Caller(self.host.connection_string(database or self.database, login)))
        return self._callers[-1]

    def user(self, *roles):
        """A session of a new SQL login that has a user in the catalog, with `.name` and `.principal_id`."""
        name = self.host.login()
        self.execute(f"CREATE USER {name} FOR LOGIN {name}")
        for role in roles:
            self.execute(f"ALTER ROLE {role} ADD MEMBER {name}")
        if self.host.is_babelfish:
            self.execute(babelfish.in_place_of_ownership_chaining(name))
        caller = self.session(login=name)
        caller.name, caller.principal_id = name, self.value(f"SELECT DATABASE_PRINCIPAL_ID(N'{name}')")
        return caller

    def folder(self):
        name = unique("Folder")
        self.call("create_folder", folder_name=name)
        return name

    def deploy(self, packages, *parts, folder=None, name="Sales"):
        """Deploy one package's text as Load.dtsx, or several by name, into a new folder. This needs an agent."""
        folder = folder or self.folder()
        self.client.deploy(
            ispac(name, packages if isinstance(packages, dict) else {"Load.dtsx": packages}, *parts), folder
        )
        [ids] = self.rows(
            """SELECT f.folder_id, p.project_id FROM catalog.folders f
            JOIN catalog.projects p ON p.folder_id = f.folder_id
            WHERE f.name = @folder AND p.name = @name""",
            folder=folder,
            name=name,
        )
        return Project(folder, name, *ids)


@contextmanager
def running_agent(connection_string, home, *arguments, variables=None):
    """`ssisdb agent` as a process, once it is ready. Its `log` is agent.log in its `home`."""
    variables, log = environment(home, connection_string) | (variables or {}), Path(home, "agent.log")
    with in_background(command("agent", *arguments), home, variables, log) as process:
        process.home, process.log = Path(home), log
        yield process


@pytest.fixture(scope="session")
def host(request):
    under_test = Host(os.environ.get("SSISDB_TEST_SERVER") or request.getfixturevalue("server").connection_string())
    yield under_test
    if under_test.is_named:
        under_test.clean_up()


@pytest.fixture(scope="session")
def catalog(host):
    """Shared by all tests, so each makes its own folder. On the local server it is SSISDB.

    Install creates this database, with READ_COMMITTED_SNAPSHOT on. In those that tests create it is off.
    """
    name = unique("ssisdb_test") if host.is_named else "SSISDB"
    with InstalledCatalog(host, name) as installed:
        host.drop_later(name)
        yield installed


@pytest.fixture(scope="session")
def agent(catalog, tmp_path_factory):
    """To packages, localhost is the catalog's database, `anydb` its server, and C:\\Work the agent's `home`."""
    home = tmp_path_factory.mktemp("agent")
    mappings = ["--map-server", f"localhost={catalog.connection_string}", "--map-path", f"C:\\Work={home}"]
    mappings += ["--map-server", f"anydb={catalog.host.connection_string(None)}"]
    with running_agent(catalog.connection_string, home, "--workers", 3, *mappings) as process:
        yield process
