"""How commands find the running local server, and its password."""

import dataclasses
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from ssisdb.cli.files import write_private
from ssisdb.connections.connection_string import ConnectionString
from ssisdb.errors import SsisError
from ssisdb.settings import Settings, home

PASSWORD_FILE = "sa.password"
_ADDRESS_FILE = "server.json"


def local_password(data: Path) -> str:
    """SSISDB_PASSWORD, or else one that is generated once and kept in the data folder."""
    if password := os.environ.get("SSISDB_PASSWORD"):
        return password
    file = data / PASSWORD_FILE
    if not file.exists():
        write_private(file, secrets.token_urlsafe(18))
    return file.read_text(encoding="utf-8").strip()


def local_address(port: int, password: str, database: str | None = "SSISDB") -> str:
    parts = {"server": f"127.0.0.1,{port}", "user": "sa", "password": password}
    if database:
        parts["database"] = database
    return ConnectionString("TrustServerCertificate=yes").updated(parts).text()


def with_local_server(settings: Settings, address: str | None) -> Settings:
    """Let `.`, `localhost` and `(local)` mean the local server, unless the user mapped them."""
    if address is None or "*" in settings.servers:
        return settings
    server = ConnectionString(address)
    anywhere = local_address(int(server["server"].rpartition(",")[2]), server["password"], None)
    return dataclasses.replace(settings, servers={"localhost\\*": anywhere, **settings.servers})


@contextmanager
def announced(data: Path, port: int) -> Iterator[None]:
    """Leave the server's address where other commands look, for as long as it runs."""
    me = psutil.Process()
    record = json.dumps({"port": port, "data": str(data.resolve()), "pid": me.pid, "started": me.create_time()})
    files = {data / _ADDRESS_FILE, home() / _ADDRESS_FILE}
    for file in files:
        write_private(file, record)
    try:
        yield
    finally:
        for file in files:
            with suppress(OSError):
                if file.read_text(encoding="utf-8") == record:
                    file.unlink()


def running_server(settings: Settings) -> str | None:
    """The server of the configured data folder, or else the one that was started last."""
    for folder in (settings.data, home()):
        try:
            record = json.loads((folder / _ADDRESS_FILE).read_bytes())
            # After a crash, the port may be another program's; it must not be sent the password.
            if abs(psutil.Process(record["pid"]).create_time() - record["started"]) > 1:
                continue
        except (OSError, ValueError, psutil.Error):
            continue
        data = Path(record["data"])
        if not os.environ.get("SSISDB_PASSWORD") and not (data / PASSWORD_FILE).exists():
            raise SsisError("The local server was started with SSISDB_PASSWORD. Set it here too.")
        return local_address(record["port"], local_password(data))
    return None
