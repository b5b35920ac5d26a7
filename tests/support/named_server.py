"""A `database` fixture that is on the server in SSISDB_TEST_SERVER, if that is set, and else on the local server."""

import os
import uuid
from contextlib import contextmanager, suppress

import pytds
import pytest

from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.login import connect
from tests.support.server import Database


class _NamedDatabase(Database):
    def __init__(self, address):
        self.name = f"test_{uuid.uuid4().hex[:12]}"
        self.connection_string = ConnectionString(address).updated({"Database": self.name}).text()
        self.connection = connect(address)
        self.execute(f"CREATE DATABASE {self.name}")
        self.execute(f"USE {self.name}")


@contextmanager
def new_database(request):
    address = os.environ.get("SSISDB_TEST_SERVER")
    created = _NamedDatabase(address) if address else Database(request.getfixturevalue("server"))
    with created:
        yield created
        if address:
            with suppress(pytds.Error):  # The server may not have noticed yet that the test's sessions are gone.
                created.execute("USE master")
                created.execute(f"DROP DATABASE {created.name}")


@pytest.fixture
def database(request):
    with new_database(request) as created:
        yield created
