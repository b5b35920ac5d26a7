"""Adds to the target what only the source has. Nothing is overwritten, so a second run finishes the first."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ssisdb.catalog.client import Catalog
from ssisdb.catalog.codes import ObjectType
from ssisdb.catalog.connection import CatalogError, Connection, Unreachable, connect, typed
from ssisdb.catalog.named_queries import Record
from ssisdb.catalog.values import as_variant
from ssisdb.errors import SsisError
from ssisdb.importing.contents import QUERIES, Contents, Key, read_contents


@dataclass
class Outcome:
    copied: Counter[str] = field(default_factory=Counter)  # by kind of object
    kept: Counter[str] = field(default_factory=Counter)  # The target had them already.
    failures: list[str] = field(default_factory=list)
    secret_variables: list[Record] = field(default_factory=list)
    secret_parameters: list[Record] = field(default_factory=list)


def copy_catalog(source_address: str, target_address: str, say: Callable[[str], None]) -> Outcome:
    with connect(source_address) as source, connect(target_address) as target, Catalog(target_address) as catalog:
        if not QUERIES(target, "may_keep_ids")[0].yes:
            raise SsisError("Only a member of db_owner in the target can keep the ids of environment references.")
        here = read_contents(target)
        try:
            there = read_contents(source)
        except CatalogError as error:
            raise SsisError(f"The source's catalog cannot be read (error {error.number}): {error}") from error
        if not QUERIES(source, "sees_all")[0].yes:
            say("warning: the source's login is not in ssis_admin, so only what it may read is copied.")
        _check_references(there, here)
        return _Copy(source, target, catalog, say).run(there, here)


def _check_references(there: Contents, here: Contents) -> None:
    """A caller's hard-coded id must never come to mean another environment."""
    by_id = {reference.reference_id: name for name, reference in here.references.items()}
    clashes = {}
    for name, reference in there.references.items():
        for own in (name, by_id.get(reference.reference_id)):
            if own in here.references and (own, here.references[own].reference_id) != (name, reference.reference_id):
                clashes[own] = here.references[own]
    if clashes:
        listed = ", ".join(f"{each.reference_id} ({_reference_name(each)})" for each in clashes.values())
        raise SsisError(
            f"Nothing was copied: the source numbers its environment references otherwise than these of the target: "
            f"{listed}. Remove them with catalog.delete_environment_reference, and import again."
        )


def _reference_name(row: Record) -> str:
    return f"{row.folder}/{row.project} to {row.environment_folder or '.'}/{row.environment}"


class _Copy:
    def __init__(self, source: Connection, target: Connection, catalog: Catalog, say: Callable[[str], None]) -> None:
        self._source = source
        self._target = target
        self._catalog = catalog
        self._say = say
        self._outcome = Outcome()

    def run(self, there: Contents, here: Contents) -> Outcome:
        for row in self._missing("folder", there.folders, here.folders):
            self._folder(row)
        for row in self._missing("environment", there.environments, here.environments):
            self._environment(row)
        for row in self._missing("variable", there.variables, here.variables):
            self._variable(row)
        for row in self._missing("project", there.projects, here.projects):
            self._project(row)
        # A project that failed is reported once, not again for each of its values.
        here = read_contents(self._target)
        references = {name: row for name, row in there.references.items() if name[:2] in here.projects}
        for row in self._missing("reference", references, here.references):
            self._reference(row)
        parameters = {name: row for name, row in there.parameters.items() if name[:2] in here.projects}
        given = {name: row for name, row in here.parameters.items() if row.value_set}
        for row in self._missing("server value", parameters, given):
            self._parameter(row)
        return self._outcome

    def _missing(self, kind: str, there: dict[Key, Record], here: dict[Key, Record]) -> list[Record]:
        self._outcome.kept[kind] = len(there.keys() & here.keys())
        return [row for name, row in there.items() if name not in here]

    @contextmanager
    def _copying(self, kind: str, name: str) -> Iterator[None]:
        try:
            yield
        except Unreachable:
            raise
        except SsisError as error:
            self._outcome.failures.append(f"The {kind} {name} was not copied: {error}")
        else:
            self._outcome.copied[kind] += 1

    def _folder(self, row: Record) -> None:
        with self._copying("folder", row.folder):
            self._catalog.create_folder(row.folder)
            if row.description:
                self._catalog.call("set_folder_description", folder_name=row.folder, folder_description=row.description)

    def _environment(self, row: Record) -> None:
        with self._copying("environment", f"{row.folder}/{row.environment}"):
            self._catalog.call(
                "create_environment",
                folder_name=row.folder,
                environment_name=row.environment,
                environment_description=row.description,
            )

    def _variable(self, row: Record) -> None:
        if row.sensitive:
            # While it is absent, what needs it fails by name. With a stand-in value it would run wrongly.
            self._outcome.secret_variables.append(row)
            return
        with self._copying("variable", f"{row.folder}/{row.environment}/{row.name}"):
            self._catalog.call(
                "create_environment_variable",
                folder_name=row.folder,
                environment_name=row.environment,
                variable_name=row.name,
                data_type=row.type,
                sensitive=False,
                value=as_variant(row.value),
                description=row.description,
            )

    def _project(self, row: Record) -> None:
        name = f"{row.folder}/{row.project}"
        with self._copying("project", name):
            reply = self._source.call("catalog.get_project", folder_name=row.folder, project_name=row.project)
            [(stream,)] = reply.results[0]
            deployed = self._catalog.deploy(stream, row.folder, row.project)
            self._say(f"Deployed {name}.")
            for warning in deployed.warnings:
                self._say(f"warning: {name}: {warning}")

    def _reference(self, row: Record) -> None:
        with self._copying("reference", _reference_name(row)):
            self._target.call(
                "ssis_queue.import_reference",
                reference_id=typed(row.reference_id, "bigint"),
                folder_name=row.folder,
                project_name=row.project,
                reference_type=row.reference_type,
                environment_folder_name=row.environment_folder,
                environment_name=row.environment,
            )

    def _parameter(self, row: Record) -> None:
        bound = row.value_set and row.value_type == "R"
        if row.sensitive and not bound:
            self._outcome.secret_parameters.append(row)
            return
        owner = f"{row.folder}/{row.project}" + f"/{row.object_name}" * (row.object_type == ObjectType.PACKAGE)
        with self._copying("server value", f"{owner}/{row.name}"):
            self._catalog.set_parameter(owner, row.name, row.value, variable=row.variable if bound else None)
