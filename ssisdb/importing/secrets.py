"""The T-SQL that enters again the secrets which no catalog gives out."""

from collections.abc import Iterator

from ssisdb.catalog.named_queries import Record
from ssisdb.connections.statement import literal
from ssisdb.importing.copy import Outcome

BLANK = "<secret>"  # Not valid T-SQL, so that a line cannot be run unfilled.


def secrets_script(outcome: Outcome) -> Iterator[str]:
    for row in outcome.secret_variables:
        names = _texts(row.folder, row.environment, row.name, row.type)
        yield f"EXEC catalog.create_environment_variable {names}, 1, {BLANK}, {_texts(row.description or '')};"
    yield from (_set_value(row) for row in outcome.secret_parameters if row.value_set)
    if unset := [row for row in outcome.secret_parameters if not row.value_set]:
        yield "-- These had no server value. Each needs one if its secret was saved in the project."
        yield from map(_set_value, unset)


def _set_value(row: Record) -> str:
    names = _texts(row.folder, row.project, row.name)
    return f"EXEC catalog.set_object_parameter_value {row.object_type}, {names}, {BLANK}, {_texts(row.object_name)};"


def _texts(*texts: str) -> str:
    return ", ".join(map(literal, texts))
