"""A local server in a process of its own, and a fresh database on it for each test."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytds
import pytest

from tests.support.checkout import ROOT

PASSWORD = "Test-Passw0rd"

_database_numbers = itertools.count(1)


class Server:
    password = PASSWORD

    def __init__(self, data, port=0):
        self.data = Path(data)
        self.port = port
        self.process = None

    def start(self):
        """Start, or start again on the same folder and port."""
        command = [sys.executable, "-m", "ssisdb.localserver", "--data", str(self.data), "--port", str(self.port)]
        environment = os.environ | {"SSISDB_PASSWORD": self.password}
        self.process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True)
        with self.process.stdout as output:
            line = output.readline()
        assert line.startswith("ready "), f"the local server ended with {self.process.wait()}"
        self.port = int(line.split()[1])
        return self

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(10)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def connection_string(self, database="master", user="sa", password=PASSWORD):
        address = f"Server=127.0.0.1,{self.port};Database={database}"
        return f"{address};User Id={user};Password={password};TrustServerCertificate=yes"

    def connect(self, database="master", user="sa", password=PASSWORD, **options):
        options = {"autocommit": True, "disable_connect_retry": True} | options
        return pytds.connect("127.0.0.1", database, user, password, port=self.port, **options)


def result_sets(cursor):
    """Yields a pytds cursor at each of its result sets, and reads its reply to the end."""
    read = None  # pytds keeps a result's description until the next result
    while True:
        if cursor.description and cursor.description is not read:
            read = cursor.description
            yield cursor
        if not cursor.nextset():
            return


class Database:
    """A new database, with one connection that stays open."""

    def __init__(self, server):
        self.server = server
        self.name = f"test{next(_database_numbers)}"
        self.connection_string = server.connection_string(self.name)
        self.connection = server.connect()
        self.execute(f"CREATE DATABASE {self.name}")
        self.execute(f"USE {self.name}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()

    def connect(self, **options):
        return self.server.connect(self.name, **options)

    def results(self, sql, parameters=None):
        """The rows of every result set. Reading to the end raises whatever error came."""
        with self.connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            return [[tuple(row) for row in rows] for rows in result_sets(cursor)]

    def execute(self, sql, parameters=None):
        self.results(sql, parameters)

    def rows(self, sql, parameters=None):
        return self.results(sql, parameters)[0]

    def column(self, sql, parameters=None):
        return [value for (value,) in self.rows(sql, parameters)]

    def value(self, sql, parameters=None):
        [(value,)] = self.rows(sql, parameters)
        return value


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def database(server):
    with Database(server) as created:
        yield created
