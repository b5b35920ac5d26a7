"""The checks, in order. Each says what it found, or raises and says how to fix it."""

import uuid
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from ssisdb.catalog.client import Catalog
from ssisdb.catalog.codes import NO_SUCH_PACKAGE
from ssisdb.catalog.connection import CatalogError, Connection, catalog_options
from ssisdb.catalog.install import is_current
from ssisdb.catalog.named_queries import NamedQueries
from ssisdb.catalog.sealing import REPAIR_MASTER_KEY
from ssisdb.connections.login import log_in
from ssisdb.connections.statement import bracketed
from ssisdb.connections.tls import verifies_authority
from ssisdb.doctor.bulk_load import EXTREMES, changed_types
from ssisdb.errors import SsisError

RUN_SECONDS = 60
OLDEST_VERSION = (13, 0, 4001)  # SQL Server 2016 SP1
OLDEST_COMPATIBILITY = 130  # for OPENJSON
_BOXED_ENGINES = (1, 2, 3, 4)  # Azure's are always current, whatever version they report.
_PROBE_TEXT = "é'ж"
_QUERIES = NamedQueries(Path(__file__).with_name("queries.sql"))


class Verdict(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: Verdict
    text: str


class _Caution(Exception):
    """It works, but not as well as it should."""


def examine(address: str) -> Generator[Finding, None, None]:
    """All that it creates is in one folder, which it removes even when interrupted."""
    with Connection(catalog_options(address)) as connection, Catalog(address) as catalog:
        doctor = _Doctor(address, connection, catalog)
        checks: list[tuple[str, Callable[[], str], str | None]] = [
            ("server", doctor.server, None),
            ("encryption", doctor.encryption, "server"),
            ("catalog", doctor.installed, "server"),
            ("rights", doctor.rights, "catalog"),
            ("keys", doctor.keys, "rights"),
            ("errors", doctor.errors, "rights"),
            ("agent", doctor.agent, "rights"),
            ("package", doctor.package, "agent"),
            ("bulk load", doctor.bulk_load, "server"),
        ]
        passed: set[str | None] = {None}
        last = None
        try:
            for name, check, needed in checks:
                finding = (
                    _tried(name, check) if needed in passed else Finding(name, Verdict.SKIPPED, f"Needs: {needed}.")
                )
                if finding.verdict in (Verdict.OK, Verdict.WARNING):
                    passed.add(name)
                yield finding
        finally:
            if "rights" in passed:
                last = _tried("clean-up", doctor.clean_up)
        if last:
            yield last


def _tried(name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(name, Verdict.OK, check())
    except _Caution as caution:
        return Finding(name, Verdict.WARNING, str(caution))
    except SsisError as error:
        return Finding(name, Verdict.FAILED, str(error))


class _Doctor:
    def __init__(self, address: str, connection: Connection, catalog: Catalog) -> None:
        self._address = address
        self._options = catalog_options(address)
        self._connection = connection
        self._catalog = catalog
        self._folder = f"ssisdb doctor {uuid.uuid4().hex[:8]}"

    def server(self) -> str:
        [server] = _QUERIES(self._connection, "server")
        if server.engine in _BOXED_ENGINES and tuple(map(int, server.version.split("."))) < OLDEST_VERSION:
            raise SsisError(f"The server is version {server.version}. The catalog needs SQL Server 2016 SP1 or later.")
        if server.compatibility_level < OLDEST_COMPATIBILITY:
            raise SsisError(
                f"{server.database} has compatibility level {server.compatibility_level}. Run there: "
                f"ALTER DATABASE CURRENT SET COMPATIBILITY_LEVEL = {OLDEST_COMPATIBILITY};"
            )
        return f"{server.edition} {server.version}, database {server.database}."

    def encryption(self) -> str:
        options = self._options
        with closing(log_in(options)) as tds:
            encrypted = tds.sock.encrypted
        if not encrypted:
            raise SsisError("Secrets cross the network in clear. Give the server a certificate, and drop Encrypt=no.")
        if options.get("servercertificate") or verifies_authority(options):
            return "The connection is encrypted, and the server's certificate is verified."
        if options.address.is_loopback:
            return "The connection is encrypted, and does not leave this machine."
        raise _Caution(
            "The connection is encrypted, but any certificate is accepted. Drop TrustServerCertificate=yes and "
            "Encrypt=no; ServerCertificate=FILE accepts a self-signed one."
        )

    def installed(self) -> str:
        [rights] = _QUERIES(self._connection, "rights")
        if not rights.is_installed:
            raise SsisError("This database has no catalog of ssisdb. Run `ssisdb install`.")
        if not rights.is_owner:
            raise _Caution("It is installed. Only a member of db_owner can see which release did that.")
        if not is_current(self._address):
            raise SsisError("Another release of ssisdb installed it. Run `ssisdb install`, from the newer release.")
        return "This release installed it."

    def rights(self) -> str:
        [rights] = _QUERIES(self._connection, "rights")
        if not rights.is_admin:
            raise SsisError(
                f"The other checks need an administrator of the catalog, and {rights.login} is none. Use another "
                f"login, or have this run: ALTER ROLE ssis_admin ADD MEMBER {bracketed(rights.user)};"
            )
        self._catalog.create_folder(self._folder)
        return f"{rights.login} administers the catalog."

    def keys(self) -> str:
        secret = _PROBE_TEXT * 1300  # long enough to be sealed in two pieces
        place = {"folder_name": self._folder, "environment_name": "Probe", "variable_name": "Secret"}
        self._catalog.create_environment(self._folder, "Probe")
        try:
            self._catalog.set_variable(self._folder, "Probe", "Secret", secret, sensitive=True)
            [sealed] = _QUERIES(self._connection, "variable", folder=self._folder)
            self._catalog.call("set_environment_variable_protection", **place, sensitive=False)
        except CatalogError as error:
            raise SsisError(f"{error} After a restore on another server, run: {REPAIR_MASTER_KEY}") from error
        [opened] = _QUERIES(self._connection, "variable", folder=self._folder)
        if sealed.value is not None or opened.value != secret:
            raise SsisError("A secret was readable, or came back changed. Store none here, and report this as a fault.")
        return "A secret was sealed, hidden and opened again."

    def errors(self) -> str:
        try:
            _QUERIES(self._connection, "missing_package", folder=self._folder)
        except CatalogError as error:
            if str(error).startswith(f"Error {NO_SUCH_PACKAGE}: "):
                raise _Caution(
                    f"This server has no message {NO_SUCH_PACKAGE}, so the catalog's errors have the number 50000. "
                    f"A caller that tests ERROR_NUMBER() should test for the text 'Error {NO_SUCH_PACKAGE}: '."
                ) from error
            if error.number == NO_SUCH_PACKAGE:
                return f"A missing package raises error {NO_SUCH_PACKAGE}, as in SSIS."
            raise SsisError(f"A missing package raised {error.number}, not {NO_SUCH_PACKAGE}: {error}") from error
        raise SsisError("A missing package raised no error. Run `ssisdb install` again.")

    def agent(self) -> str:
        agents = _QUERIES(self._connection, "agents")
        if not agents:
            raise SsisError("No agent takes work from this catalog. Start one with `ssisdb agent`.")
        return f"Online: {', '.join(agent.name for agent in agents)}; {sum(a.workers for a in agents)} workers in all."

    def package(self) -> str:
        self._catalog.deploy(Path(__file__).with_name("Probe.dtsx"), self._folder)
        path = f"{self._folder}/Probe/Probe.dtsx"
        execution_id = self._catalog.start(path, {"Text": _PROBE_TEXT}, logging_level=1)
        try:
            execution = self._catalog.wait(execution_id, RUN_SECONDS)
        except TimeoutError as error:
            raise SsisError(f"{error} If every worker is busy, try later or add an agent.") from error
        finally:
            self._catalog.stop(execution_id, if_running=True)
        if not (execution.succeeded and self._catalog.statistics(execution_id)):
            errors = " ".join(self._catalog.errors(execution_id))
            raise SsisError(f"Execution {execution_id} {execution.status.label}. {errors} See the agent's log.")
        return f"Execution {execution_id} ran on {execution.machine_name}, and its log arrived."

    def bulk_load(self) -> str:
        if changed := changed_types(self._options):
            raise SsisError(
                f"Values of {', '.join(changed)} arrived changed. Load no such column here, and report this as a fault."
            )
        return f"The extreme values of {len(EXTREMES)} types arrived exact."

    def clean_up(self) -> str:
        try:
            _QUERIES(self._connection, "clean_up", folder=self._folder)
        except CatalogError as error:
            raise SsisError(f"{error} Delete the folder '{self._folder}' by hand.") from error
        return "Its folder is gone. Its operations stay in the history until the retention window ends."
