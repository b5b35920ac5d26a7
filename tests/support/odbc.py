"""The ODBC drivers for SQL Server: Microsoft's, which comes with mssql-python, and FreeTDS."""

import platform
from importlib.metadata import files
from pathlib import Path

import pytest


def _microsoft_driver():
    machine = "arm64" if platform.machine() in ("aarch64", "arm64") else "x86_64"
    wanted = f"debian_ubuntu/{machine}/lib/libmsodbcsql"
    return next(str(file.locate()) for file in files("mssql-python-odbc") if wanted in str(file))


DRIVERS = {"microsoft": _microsoft_driver(), "freetds": next(Path("/usr/lib").glob("*/odbc/libtdsodbc.so"), None)}


def odbc_string(database, driver=None, encrypt="Encrypt=yes;TrustServerCertificate=yes"):
    server = database.server
    address = f"Server=127.0.0.1,{server.port};Database={database.name};UID=sa;PWD={server.password};{encrypt}"
    if driver is None:
        return address
    pytest.importorskip("pyodbc", exc_type=ImportError)  # It needs unixODBC, which .ci/run installs.
    if not DRIVERS[driver]:
        pytest.skip(f"the {driver} ODBC driver is absent")
    return f"Driver={DRIVERS[driver]};{address}"
