"""The system views of objects: sys.objects, those derived from it, and modules."""

from collections.abc import Callable, Iterator
from typing import Any

from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.records import Class, ExtendedProperty, Schema
from ssisdb.localserver.schema import Module, SchemaObject, Trigger
from ssisdb.localserver.system import listing
from ssisdb.localserver.system.listing import Listed
from ssisdb.localserver.system.registry import Record, empty_view, view
from ssisdb.localserver.values import decimals, temporal, variant

_OBJECT = """name sysname, object_id int, principal_id int, schema_id int, parent_object_id int, type char(2),
    type_desc nvarchar(60), create_date datetime, modify_date datetime, is_ms_shipped bit, is_published bit=0,
    is_schema_published bit=0"""
_ACTIONS = ("NO ACTION", "CASCADE", "SET NULL", "SET DEFAULT")
_STATE = "is_disabled bit, is_not_for_replication bit=0, is_not_trusted bit"

# The columns that a derived view adds, given the frame, the entry, its object and its constraint.
Details = Callable[[Frame, Listed, Any, Any], dict[str, Any]]


def _object(found: Listed) -> dict[str, Any]:
    item = found.item
    return {
        "name": found.name,
        "object_id": found.id,
        "principal_id": None if found.constraint else item.owner,
        "schema_id": found.schema,
        "parent_object_id": item.id if found.constraint else item.parent if isinstance(item, Trigger) else 0,
        "type": found.kind.ljust(2),
        "type_desc": listing.KIND_NAMES[found.kind],
        "create_date": item.created or temporal.EPOCH,
        "modify_date": item.modified or temporal.EPOCH,
        "is_ms_shipped": found.is_system,
    }


def _derived(name: str, kinds: str = "", columns: str = "", *, system: bool = False) -> Callable[[Details], Details]:
    def register(details: Details) -> Details:
        def records(frame: Frame, database: int) -> Iterator[Record]:
            found = listing.objects(frame, database, *kinds.split(), system=system)
            return (_object(each) | details(frame, each, *each) for each in found)

        view(name, f"{_OBJECT}, {columns}", by="name")(records)
        return details

    return register


def _nothing(*_: object) -> dict[str, Any]:
    return {}


_derived("objects")(_nothing)
_derived("all_objects", system=True)(_nothing)
_derived(
    "procedures",
    "P",
    """is_auto_executed bit=0, is_execution_replicated bit=0, is_repl_serializable_only bit=0,
    skips_repl_constraints bit=0""",
)(_nothing)


@view("system_objects", _OBJECT)
def _system_objects(frame: Frame, database: int) -> Iterator[Record]:
    return (_object(each) for each in listing.objects(frame, database, system=True) if each.is_system)


@_derived(
    "tables",
    "U",
    """lob_data_space_id int=0, filestream_data_space_id int, max_column_id_used int, lock_on_bulk_load bit=0,
    uses_ansi_nulls bit=1, is_replicated bit=0, has_replication_filter bit=0, is_merge_published bit=0,
    is_sync_tran_subscribed bit=0, has_unchecked_assembly_data bit=0, text_in_row_limit int=0,
    large_value_types_out_of_row bit=0, is_tracked_by_cdc bit=0,
    lock_escalation tinyint=0, lock_escalation_desc nvarchar(60)='TABLE', is_filetable bit=0, is_memory_optimized bit=0,
    durability tinyint=0, durability_desc nvarchar(60)='SCHEMA_AND_DATA', temporal_type tinyint=0,
    temporal_type_desc nvarchar(60)='NON_TEMPORAL_TABLE', history_table_id int, is_remote_data_archive_enabled bit=0,
    is_external bit=0, is_node bit=0, is_edge bit=0, ledger_type tinyint=0""",
)
def _tables(_: Frame, __: Listed, table: Any, ___: Any) -> dict[str, Any]:
    return {"max_column_id_used": table.last_column}


def _views(_: Frame, __: Listed, item: Any, ___: Any) -> dict[str, Any]:
    return {"with_check_option": getattr(item, "check_option", False)}


_VIEW = """is_replicated bit=0, has_replication_filter bit=0, has_opaque_metadata bit=0,
    has_unchecked_assembly_data bit=0, with_check_option bit, is_date_correlation_view bit=0, is_tracked_by_cdc bit=0"""
_derived("views", "V", _VIEW)(_views)
_derived("all_views", "V", _VIEW, system=True)(_views)


@_derived("key_constraints", "PK UQ", "unique_index_id int, is_system_named bit, is_enforced bit=1")
def _keys(_: Frame, __: Listed, ___: Any, index: Any) -> dict[str, Any]:
    return {"unique_index_id": index.number, "is_system_named": index.system_named}


def _state(constraint: Any) -> dict[str, Any]:
    flags = {"is_disabled": not constraint.enabled, "is_not_trusted": not constraint.trusted}
    return {"is_system_named": constraint.system_named, **flags}


@_derived(
    "check_constraints",
    "C",
    f"{_STATE}, parent_column_id int, definition nvarchar(max), uses_database_collation bit=0, is_system_named bit",
)
def _checks(frame: Frame, found: Listed, _: Any, check: Any) -> dict[str, Any]:
    return _state(check) | {"parent_column_id": check.column, "definition": listing.definition(frame, found)}


@_derived("default_constraints", "D", "parent_column_id int, definition nvarchar(max), is_system_named bit")
def _defaults(frame: Frame, found: Listed, table: Any, default: Any) -> dict[str, Any]:
    column = next(column.id for column in table.columns if column.default is default)
    text = listing.definition(frame, found)
    return {"parent_column_id": column, "definition": text, "is_system_named": default.system_named}


@_derived(
    "foreign_keys",
    "F",
    f"""referenced_object_id int, key_index_id int, {_STATE}, delete_referential_action tinyint,
    delete_referential_action_desc nvarchar(60), update_referential_action tinyint,
    update_referential_action_desc nvarchar(60), is_system_named bit""",
)
def _foreign_keys(frame: Frame, _: Listed, table: Any, key: Any) -> dict[str, Any]:
    return _state(key) | {
        "referenced_object_id": key.parent,
        "key_index_id": listing.referenced_index(frame, table, key).number,
        "delete_referential_action": _ACTIONS.index(key.on_delete),
        "delete_referential_action_desc": key.on_delete.replace(" ", "_"),
        "update_referential_action": _ACTIONS.index(key.on_update),
        "update_referential_action_desc": key.on_update.replace(" ", "_"),
    }


@_derived("synonyms", "SN", "base_object_name nvarchar(1035)")
def _synonyms(_: Frame, __: Listed, synonym: Any, ___: Any) -> dict[str, Any]:
    return {"base_object_name": listing.bracketed(synonym.target)}


@_derived(
    "sequences",
    "SO",
    """start_value sql_variant, increment sql_variant, minimum_value sql_variant, maximum_value sql_variant,
    is_cycling bit, is_cached bit=1, cache_size int, system_type_id tinyint, user_type_id int, precision tinyint,
    scale tinyint, current_value sql_variant, is_exhausted bit, last_used_value sql_variant""",
)
def _sequences(frame: Frame, _: Listed, sequence: Any, __: Any) -> dict[str, Any]:
    of, last = sequence.type, frame.context.instance.folder.last_value(sequence.counter)
    numbers = {
        "start_value": sequence.start,
        "increment": sequence.increment,
        "minimum_value": sequence.minimum,
        "maximum_value": sequence.maximum,
        "current_value": sequence.start if last is None else last,
        "last_used_value": last,
    }
    spent = last is not None and not sequence.minimum <= last + sequence.increment <= sequence.maximum
    packed = {name: variant.pack(of, decimals.pack(value, of)) for name, value in numbers.items() if value is not None}
    return (
        listing.type_facets(of) | packed | {"is_cycling": sequence.cycle, "is_exhausted": spent and not sequence.cycle}
    )


def _triggers_of(frame: Frame, database: int) -> list[Trigger]:
    return [each.item for each in listing.objects(frame, database, "TR") if isinstance(each.item, Trigger)]


@view(
    "triggers",
    """name sysname, object_id int, parent_class tinyint=1, parent_class_desc nvarchar(60)='OBJECT_OR_COLUMN',
    parent_id int, type char(2), type_desc nvarchar(60), create_date datetime, modify_date datetime, is_ms_shipped bit,
    is_disabled bit, is_not_for_replication bit=0, is_instead_of_trigger bit""",
)
def _triggers(frame: Frame, database: int) -> Iterator[Record]:
    for each in _triggers_of(frame, database):
        flags = {"is_disabled": not each.enabled, "is_instead_of_trigger": each.instead}
        yield _object(Listed(each)) | {"parent_id": each.parent, **flags}


@view(
    "trigger_events",
    """object_id int, type int, type_desc sysname, is_first bit, is_last bit, event_group_type int,
    event_group_type_desc sysname, is_trigger_event bit=1""",
)
def _trigger_events(frame: Frame, database: int) -> Iterator[Record]:
    for each in _triggers_of(frame, database):
        for number, action in enumerate(("INSERT", "UPDATE", "DELETE"), 1):
            if action in each.actions:
                order = {"is_first": action in each.first, "is_last": action in each.last}
                yield {"object_id": each.id, "type": number, "type_desc": action, **order}


def _modules(frame: Frame, database: int) -> Iterator[Record]:
    for found in listing.objects(frame, database):
        if isinstance(module := found.item, Module):
            yield {
                "object_id": module.id,
                "id": module.id,
                "definition": listing.definition(frame, found),
                "text": listing.definition(frame, found),
                "uses_ansi_nulls": module.ansi_nulls,
                "uses_quoted_identifier": module.quoted_identifier,
                "is_schema_bound": module.schema_bound,
                "execute_as_principal_id": module.execute_as,
            }


for _name in ("sql_modules", "all_sql_modules"):
    view(
        _name,
        """object_id int, definition nvarchar(max), uses_ansi_nulls bit, uses_quoted_identifier bit,
        is_schema_bound bit, uses_database_collation bit=0, is_recompiled bit=0, null_on_null_input bit=0,
        execute_as_principal_id int, uses_native_compilation bit=0""",
    )(_modules)
view("syscomments", "id int, number smallint=0, colid smallint=1, text nvarchar(max)")(_modules)


@view(
    "sysobjects",
    """name sysname, id int, xtype char(2), uid smallint, status int=0, parent_obj int, crdate datetime, type char(2),
    sysstat smallint, refdate datetime, category int=0""",
    by="id name",
)
def _old_objects(frame: Frame, database: int) -> Iterator[Record]:
    for found in listing.objects(frame, database):
        each = _object(found)
        yield {
            "name": found.name,
            "id": found.id,
            "xtype": each["type"],
            "uid": found.schema,
            "parent_obj": each["parent_object_id"],
            "crdate": each["create_date"],
            "refdate": each["create_date"],
            "type": "K " if found.kind in ("PK", "UQ") else each["type"],
            "sysstat": {"V": 2, "U": 3, "P": 4, "TR": 8}.get(found.kind, 0),
        }


@view("schemas", "name sysname, schema_id int, principal_id int")
def _schemas(frame: Frame, database: int) -> Iterator[Record]:
    schemas = frame.context.catalog(database).all(Schema)
    return ({"name": each.name, "schema_id": each.id, "principal_id": each.owner} for each in schemas)


@view(
    "extended_properties",
    "class tinyint, class_desc nvarchar(60), major_id int, minor_id int, name sysname, value sql_variant",
)
def _properties(frame: Frame, database: int) -> Iterator[Record]:
    catalog = frame.context.catalog(database)
    for each in catalog.all(ExtendedProperty):
        item = catalog.get(SchemaObject, each.major)
        if item is None or listing.is_visible(frame, item):
            place = {
                "class": each.on,
                "class_desc": Class(each.on).name,
                "major_id": each.major,
                "minor_id": each.minor,
            }
            yield {"name": each.name, "value": each.value, **place}


empty_view("assemblies", "name sysname, principal_id int, assembly_id int, is_user_defined bit")
empty_view("assembly_modules", "object_id int, assembly_id int, assembly_class sysname, assembly_method sysname")
empty_view("xml_schema_collections", "xml_collection_id int, schema_id int, name sysname")
empty_view("fulltext_indexes", "object_id int, unique_index_id int, is_enabled bit")
empty_view("partition_schemes", "name sysname, data_space_id int, function_id int")
empty_view("partition_functions", "name sysname, function_id int")
empty_view("change_tracking_tables", "object_id int, is_track_columns_updated_on bit")
empty_view("periods", "name sysname, object_id int, start_column_id int, end_column_id int")
