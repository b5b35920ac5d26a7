"""Installs or upgrades the catalog. It is one script, whether it is sent from here or printed for a DBA."""

import hashlib
import textwrap
from contextlib import suppress
from dataclasses import dataclass, field

from ssisdb.catalog.connection import CatalogError, Connection, Unreachable, catalog_options, connect
from ssisdb.catalog.sources import Sources, SqlFile, read_sources
from ssisdb.connections.batches import split_batches
from ssisdb.connections.statement import bracketed, literal

COLLATION = "SQL_Latin1_General_CP1_CI_AS"
_CANNOT_OPEN_DATABASE = (4060, 911)
_DATABASE_EXISTS = 1801
_LOCK_MILLISECONDS = 300_000

# A routine keeps the settings that it was created under, and QUOTED_IDENTIFIER is read when a batch is parsed.
_OPTIONS = "SET ANSI_NULLS ON;\nSET ANSI_PADDING ON;\nSET ANSI_WARNINGS ON;\nSET QUOTED_IDENTIFIER ON;\n"

_INSTALL = """\
-- Installs or upgrades the SSIS catalog of ssisdb in the current database, as one transaction.
-- If the database has no master key, one is made. Put its password here, or keep the one that this script returns.
DECLARE @key_password nvarchar(128) = {key_password};
DECLARE @generated_password nvarchar(128), @lock int;
SET NOCOUNT ON;
SET IMPLICIT_TRANSACTIONS OFF;
SET XACT_ABORT ON;

BEGIN TRY
BEGIN TRANSACTION;
EXEC @lock = sp_getapplock @Resource = N'ssisdb install', @LockMode = N'Exclusive', @LockTimeout = {lock_milliseconds};
IF @lock < 0
    THROW 50000, N'Another install has not finished. Try again later.', 1;

{before}
IF EXISTS (SELECT 1 FROM internal.schema_migrations WHERE name NOT IN (
{names}
))
    THROW 50000, N'The catalog''s schema is newer than this release of ssisdb. Upgrade ssisdb instead.', 1;

{migrations}
{keys}
{objects}
DELETE FROM internal.installed_sources;
INSERT internal.installed_sources (digest) VALUES ('{digest}');
COMMIT TRANSACTION;
END TRY
BEGIN CATCH
    IF @@TRANCOUNT > 0
        ROLLBACK TRANSACTION;
    THROW;
END CATCH;

IF @generated_password IS NOT NULL
    SELECT @generated_password AS master_key_password;
"""

_MIGRATION = """\
IF NOT EXISTS (SELECT 1 FROM internal.schema_migrations WHERE name = {name})
BEGIN
{batches}INSERT internal.schema_migrations (name, applied_time) VALUES ({name}, SYSDATETIMEOFFSET());
END;
"""


@dataclass(frozen=True, slots=True)
class Installed:
    database: str
    created: bool  # the database was
    # Of a master key that this install made: needed after a restore on another server, and not to be had again.
    key_password: str | None = field(repr=False)


def script(sources: Sources | None = None) -> str:
    return f"{_OPTIONS}GO\n{_install_batch(sources or read_sources(), None)}GO\n"


def install(connection_string: str, *, key_password: str | None = None, sources: Sources | None = None) -> Installed:
    """Install into the database that the string names, or else SSISDB, and create it if need be."""
    database = catalog_options(connection_string)["database"]
    created = False
    try:
        connection = connect(connection_string)
    except Unreachable as error:
        if error.number not in _CANNOT_OPEN_DATABASE:
            raise
        created = _create_database(connection_string, database)
        connection = connect(connection_string)
    with connection:
        connection.execute(_OPTIONS)
        results = connection.execute(_install_batch(sources or read_sources(), key_password))
    return Installed(database, created, results[-1][0][0] if results else None)


def is_current(connection_string: str) -> bool:
    """Whether exactly this release's sql/ was installed last."""
    try:
        with connect(connection_string) as connection:
            return connection.rows("SELECT digest FROM internal.installed_sources") == [(_digest(read_sources()),)]
    except CatalogError:
        return False


def _create_database(connection_string: str, database: str) -> bool:
    name = bracketed(database)
    with Connection(catalog_options(connection_string).updated({"Database": "master"})) as master:
        try:
            master.execute(f"CREATE DATABASE {name} COLLATE {COLLATION}")
        except CatalogError as error:
            if error.number != _DATABASE_EXISTS:
                raise
            return False
        # This fails if a second install is already connected. The catalog is right without it; readers may wait.
        with suppress(CatalogError):
            master.execute(f"ALTER DATABASE {name} SET READ_COMMITTED_SNAPSHOT ON WITH NO_WAIT")
    return True


def _install_batch(sources: Sources, key_password: str | None) -> str:
    return _INSTALL.format(
        key_password=literal(key_password) if key_password else "NULL",
        lock_milliseconds=_LOCK_MILLISECONDS,
        before=sources.before.text,
        names=textwrap.indent(",\n".join(literal(file.name) for file in sources.migrations), "    "),
        migrations="\n".join(
            _MIGRATION.format(name=literal(file.name), batches=_executed(file)) for file in sources.migrations
        ),
        keys=sources.keys.text,
        objects="\n".join(map(_executed, sources.objects)),
        digest=_digest(sources),
    )


def _executed(file: SqlFile) -> str:
    """With a GO between them, a tool would go on to the next batch after an error. Inside one batch, TRY stops it."""
    return "".join(f"EXEC ({literal(batch.text.strip())});\n" for batch in split_batches(file.text))


def _digest(sources: Sources) -> str:
    files = (*sources.migrations, sources.keys, *sources.objects)
    return hashlib.sha256("\0".join(file.text for file in files).encode()).hexdigest()
