"""Finds a batch's first result set without running it: sp_describe_first_result_set and its function."""

from collections.abc import Iterator, Sequence

from ssisdb.localserver.environment import active
from ssisdb.localserver.errors import Ends, NotSupported, SqlError
from ssisdb.localserver.interpreter import modules, running
from ssisdb.localserver.interpreter.assembler import batch_program
from ssisdb.localserver.interpreter.data import send
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.program import Program, Step
from ssisdb.localserver.interpreter.results import Collected
from ssisdb.localserver.interpreter.settings import DESCRIBING
from ssisdb.localserver.system import listing
from ssisdb.localserver.system.registry import Record, columns_of, procedure, rows_of, table_function
from ssisdb.localserver.tds.encoding import type_info
from ssisdb.localserver.values import metadata
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.types import Column, Kind, SqlType

_DESCRIPTION = """is_hidden bit=0, column_ordinal int, name sysname, is_nullable bit, system_type_id int,
    system_type_name nvarchar(256), max_length smallint, precision tinyint, scale tinyint, collation_name sysname,
    user_type_id int, user_type_database sysname, user_type_schema sysname, user_type_name sysname,
    assembly_qualified_type_name nvarchar(4000), xml_collection_id int, xml_collection_database sysname,
    xml_collection_schema sysname, xml_collection_name sysname, is_xml_document bit=0, is_case_sensitive bit,
    is_fixed_length_clr_type bit=0, source_server sysname, source_database sysname, source_schema sysname,
    source_table sysname, source_column sysname, is_identity_column bit, is_part_of_unique_key bit, is_updateable bit,
    is_computed_column bit, is_sparse_column_set bit=0, ordinal_in_order_by_list smallint,
    order_by_is_descending smallint, order_by_list_length smallint"""
_WITH_WIRE_TYPE = (
    f"{_DESCRIPTION}, tds_type_id int, tds_length int, tds_collation_id int, tds_collation_sort_id tinyint"
)
_WITH_ERROR = f"""{_DESCRIPTION}, error_number int, error_severity int, error_state int, error_message nvarchar(2048),
    error_type int, error_type_desc nvarchar(60)"""
_TDS_LENGTHS = {
    Kind.TEXT: 2**31 - 1,
    Kind.IMAGE: 2**31 - 1,
    Kind.NTEXT: 2**31 - 2,
    Kind.XML: 8100,
    Kind.SQL_VARIANT: 8009,
}


class _Found(running.Aborted):
    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns


class _FirstResult(Collected):
    def columns(self, columns: Sequence[Column]) -> None:
        raise _Found(columns)


def first_result(frame: Frame, text: str, parameters: str) -> Sequence[Column]:
    """No columns if it has no result. Statements are taken in the order of the text, whatever branch they are in."""
    context, namespace = frame.context, frame.context.namespace()
    # The batch runs as if inside TRY, so that its errors come here and not to the client.
    catcher = Frame(context, Program(), namespace, frame, frame.depth)
    catcher.step = Step(lambda _: lambda _: None, handler=0)
    switches = context.switches
    context.switches = (switches | {"FMTONLY", DESCRIBING}) - {"XACT_ABORT"}
    try:
        with _FirstResult(context):
            program = batch_program(frame, namespace, text, parameters)
            modules.enter(Frame(context, program, namespace, catcher, frame.depth + 1))
    except _Found as found:
        return found.columns
    except SqlError as error:
        error.ends = min(error.ends, Ends.STATEMENT)
        raise
    finally:
        context.switches, active.frame = switches, frame
    return ()


def tds_length(of: SqlType) -> int:
    return 17 if of.kind in t.DECIMALS else _TDS_LENGTHS.get(of.kind, metadata.max_length(of) % 65536)


def _records(frame: Frame, text: str | None, parameters: str | None, browse: int | None) -> Iterator[Record]:
    if browse:
        raise NotSupported("Describing a result with browse information")
    for ordinal, column in enumerate(first_result(frame, text or "", parameters or ""), 1):
        of = t.INT if column.type.kind is t.Kind.NULL else column.type
        yield listing.type_facets(of) | {
            "column_ordinal": ordinal,
            "name": column.name or None,
            "is_nullable": column.nullable,
            "system_type_name": str(of),
            "user_type_id": None,
            "is_case_sensitive": of.kind in t.TEXTS and not t.sensitivity(of.collation).startswith("ci"),
            "is_identity_column": column.identity,
            "is_updateable": not (column.identity or column.computed),
            "is_computed_column": column.computed,
            "tds_type_id": type_info(of)[0],
            "tds_length": tds_length(of),
        }


@procedure(
    "sp_describe_first_result_set",
    "@tsql nvarchar(max), @params nvarchar(max) = NULL, @browse_information_mode tinyint = 0",
)
def _describe(frame: Frame, text: str | None, parameters: str | None, browse: int | None) -> None:
    send(frame, columns_of(_WITH_WIRE_TYPE)[0], rows_of(_WITH_WIRE_TYPE, _records(frame, text, parameters, browse)))


@table_function("dm_exec_describe_first_result_set", ["nvarchar(max)", "nvarchar(max)", "tinyint"], _WITH_ERROR)
def _description(frame: Frame, text: str | None, parameters: str | None, browse: int | None) -> list[Record]:
    try:
        return list(_records(frame, text, parameters, browse))
    except NotSupported:
        raise
    except SqlError as error:
        details = {"number": error.number, "severity": error.severity, "state": error.state, "message": error.message}
        kind = {"error_type": 2, "error_type_desc": "SYNTAX"}
        return [{"is_hidden": None, "column_ordinal": 0, **kind, **{f"error_{k}": v for k, v in details.items()}}]
