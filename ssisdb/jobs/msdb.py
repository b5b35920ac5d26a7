"""The objects of the schema ssis_jobs that stand for msdb's."""

import re
from functools import cache

from ssisdb.catalog.connection import Connection
from ssisdb.catalog.sources import SQL_FOLDER
from ssisdb.connections.statement import bracketed

SCHEMA = "ssis_jobs"


@cache
def msdb_names() -> frozenset[str]:
    names = (path.stem.removeprefix(f"{SCHEMA}.") for path in SQL_FOLDER.rglob(f"{SCHEMA}.*.sql"))
    return frozenset(name for name in names if re.match("sp_|sys|agent_", name))


def link_msdb(connection: Connection) -> None:
    """Make them msdb.dbo.* too. This is for the local server, whose msdb is empty."""
    ((database,),) = connection.rows("SELECT DB_NAME()")
    linked = {name for (name,) in connection.rows("SELECT name FROM msdb.sys.synonyms")}
    if missing := sorted(msdb_names() - linked):
        # Anyone may use a synonym; what it stands for has its own grants.
        statements = [
            f"CREATE SYNONYM dbo.{name} FOR {bracketed(database)}.{SCHEMA}.{name}; "
            f"GRANT {'SELECT' if name.startswith('sys') else 'EXECUTE'} ON dbo.{name} TO public;"
            for name in missing
        ]
        batch = "\n".join(["USE msdb; SET XACT_ABORT ON; BEGIN TRANSACTION;", *statements, "COMMIT TRANSACTION;"])
        connection.execute("EXEC (@batch)", batch=batch)
