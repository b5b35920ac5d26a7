"""The local server with its catalog installed, as `serve` and `demo` start it."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from ssisdb.catalog.connection import connect
from ssisdb.catalog.install import install, is_current
from ssisdb.cli.local import local_address
from ssisdb.errors import SsisError
from ssisdb.jobs.msdb import link_msdb
from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.server import LocalServer
from ssisdb.settings import Settings


@contextmanager
def local_catalog(settings: Settings, password: str) -> Iterator[tuple[int, str]]:
    """Yield the server's port and the catalog's connection string."""
    server = LocalServer(settings.data, settings.port, password)
    try:
        server.start()
    except SqlError as error:
        raise SsisError(error.message) from error
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SsisError(f"Port {settings.port} is in use. Choose another with --port.") from error
        raise SsisError(f"The local server cannot start on {settings.data}: {error.strerror or error}.") from error
    try:
        address = local_address(server.port, password)
        if not is_current(address):
            install(address)
        with connect(address) as connection:
            link_msdb(connection)
        yield server.port, address
    finally:
        server.stop()
