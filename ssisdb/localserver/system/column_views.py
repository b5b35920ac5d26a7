"""The system views of what objects are made of: columns, parameters, indexes and types."""

from collections.abc import Iterator
from typing import Any

from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.records import SYS
from ssisdb.localserver.schema import Index, Routine, SchemaObject, Table, TableColumn
from ssisdb.localserver.storage import tables
from ssisdb.localserver.system import listing
from ssisdb.localserver.system.registry import Record, under_old_names, view
from ssisdb.localserver.values import decimals, variant
from ssisdb.localserver.values import types as t

_TABLE_TYPE = {"system_type_id": 243, "max_length": -1, "precision": 0}

_OLD_FACETS = {"xtype": "system_type_id", "xusertype": "user_type_id", "length": "max_length"}
_FACETS = "system_type_id tinyint, user_type_id int, max_length smallint, precision tinyint, scale tinyint"
_ENCRYPTION = """encryption_type int, encryption_type_desc nvarchar(64), encryption_algorithm_name sysname,
    column_encryption_key_id int, column_encryption_key_database_name sysname"""
_COLUMN = f"""object_id int, name sysname, column_id int, {_FACETS}, collation_name sysname, is_nullable bit,
    is_ansi_padded bit, is_rowguidcol bit, is_identity bit, is_computed bit, is_filestream bit=0, is_replicated bit=0,
    is_non_sql_subscribed bit=0, is_merge_published bit=0, is_dts_replicated bit=0, is_xml_document bit=0,
    xml_collection_id int=0, default_object_id int, rule_object_id int=0, is_sparse bit=0, is_column_set bit=0,
    generated_always_type tinyint=0, generated_always_type_desc nvarchar(60)='NOT_APPLICABLE', {_ENCRYPTION},
    is_hidden bit=0, is_masked bit=0, graph_type int, graph_type_desc nvarchar(60)"""
_TYPE = """name sysname, system_type_id tinyint, user_type_id int, schema_id int, principal_id int, max_length smallint,
    precision tinyint, scale tinyint, collation_name sysname, is_nullable bit, is_user_defined bit=0,
    is_assembly_type bit=0, default_object_id int=0, rule_object_id int=0, is_table_type bit=0"""


def _all_columns(frame: Frame, database: int, *, system: bool = False) -> Iterator[tuple[SchemaObject, TableColumn]]:
    for found in listing.objects(frame, database, system=system):
        yield from ((found.item, column) for column in found.columns)
    for each in listing.user_types(frame, database):
        yield from ((each, column) for column in (each.table.columns if each.table else ()))


def _column(item: SchemaObject, column: TableColumn) -> dict[str, Any]:
    return listing.type_facets(column.type, column.alias_type) | {
        "object_id": item.id,
        "name": column.name,
        "column_id": column.id,
        "is_nullable": column.nullable,
        "is_ansi_padded": column.type.kind in t.STRINGS | t.BINARIES,
        "is_rowguidcol": column.rowguid,
        "is_identity": bool(column.identity),
        "is_computed": bool(column.computed),
        "default_object_id": column.default.id if column.default else 0,
    }


view("columns", _COLUMN)(lambda frame, database: (_column(*each) for each in _all_columns(frame, database)))
view("all_columns", _COLUMN)(lambda frame, id: (_column(*each) for each in _all_columns(frame, id, system=True)))


@view("computed_columns", f"{_COLUMN}, definition nvarchar(max), uses_database_collation bit=1, is_persisted bit")
def _computed(frame: Frame, database: int) -> Iterator[Record]:
    for item, column in _all_columns(frame, database):
        if column.computed:
            details = {"definition": listing.parenthesized(column.computed), "is_persisted": column.persisted}
            yield _column(item, column) | details


@view(
    "identity_columns",
    f"{_COLUMN}, seed_value sql_variant, increment_value sql_variant, last_value sql_variant, "
    "is_not_for_replication bit=0",
)
def _identities(frame: Frame, database: int) -> Iterator[Record]:
    for item, column in _all_columns(frame, database):
        if column.identity:
            last, used = frame.context.store(item.database).database.counters.get(item.id, (0, False))
            numbers = {"seed_value": column.identity.seed, "increment_value": column.identity.increment}
            numbers |= {"last_value": last} if used else {}
            of = column.type
            yield _column(item, column) | {name: variant.pack(of, decimals.pack(n, of)) for name, n in numbers.items()}


@view(
    "syscolumns",
    """name sysname, id int, xtype tinyint, xusertype int, length smallint, xprec tinyint, xscale tinyint,
    colid smallint, cdefault int, colorder smallint, status tinyint, prec smallint, scale int, iscomputed int,
    isnullable int, collation sysname""",
)
def _old_columns(frame: Frame, database: int) -> Iterator[Record]:
    """Parameters count as columns here."""
    plain = {"is_nullable": True, "is_identity": False, "is_computed": False, "default_object_id": 0}
    records = [_column(*each) for each in _all_columns(frame, database)]
    records += [{**each, **plain, "column_id": each["parameter_id"]} for each in _parameters(frame, database)]
    for each in records:
        is_wide = listing.SYSTEM_TYPES.get(each["system_type_id"], ("",))[0] in ("nchar", "nvarchar")
        length = each["max_length"] // (2 if is_wide else 1)
        yield under_old_names(
            each,
            **_OLD_FACETS,
            id="object_id",
            xprec="precision",
            xscale="scale",
            colid="column_id",
            cdefault="default_object_id",
            colorder="column_id",
            iscomputed="is_computed",
            isnullable="is_nullable",
            collation="collation_name",
        ) | {"status": 8 * each["is_nullable"] + 128 * each["is_identity"], "prec": each["precision"] or length}


def _parameters(frame: Frame, database: int) -> Iterator[Record]:
    for found in listing.objects(frame, database):
        if not isinstance(routine := found.item, Routine):
            continue
        if routine.returns:
            result = {"object_id": routine.id, "name": "", "parameter_id": 0, "is_output": True}
            yield listing.type_facets(routine.returns) | result
        for number, parameter in enumerate(routine.parameters, 1):
            facets = listing.type_facets(parameter.type, parameter.alias_type)
            if parameter.table_type:
                facets |= _TABLE_TYPE | {"is_readonly": True}
            yield facets | {
                "object_id": routine.id,
                "name": parameter.name,
                "parameter_id": number,
                "is_output": parameter.output,
            }


for _name in ("parameters", "all_parameters"):
    view(
        _name,
        f"""object_id int, name sysname, parameter_id int, {_FACETS}, is_output bit, is_cursor_ref bit=0,
        has_default_value bit=0, is_xml_document bit=0, default_value sql_variant, xml_collection_id int=0,
        is_readonly bit=0, is_nullable bit=1, {_ENCRYPTION}""",
    )(_parameters)


@view("types", _TYPE)
def _types(frame: Frame, database: int) -> Iterator[Record]:
    for id, (name, of) in sorted(listing.SYSTEM_TYPES.items()):
        nullable = name not in ("sysname", "timestamp")
        yield listing.type_facets(of, id) | {
            "name": name,
            "schema_id": SYS,
            "is_nullable": nullable,
            "is_assembly_type": of.kind in t.CLR_TYPES,
        }
    for each in listing.user_types(frame, database):
        record = listing.type_facets(each.type, each.id) | {"name": each.name, "schema_id": each.schema}
        record |= {"principal_id": each.owner, "is_nullable": each.nullable, "is_user_defined": True}
        if each.table:
            record |= _TABLE_TYPE | {"is_table_type": True}
        yield record | {"type_table_object_id": each.id}


view("table_types", f"{_TYPE}, type_table_object_id int, is_memory_optimized bit=0")(
    lambda frame, database: (each for each in _types(frame, database) if each.get("is_table_type"))
)


@view("systypes", "name sysname, xtype tinyint, xusertype int, length smallint, uid smallint, allownulls bit")
def _old_types(frame: Frame, database: int) -> Iterator[Record]:
    for each in _types(frame, database):
        yield under_old_names(each, **_OLD_FACETS, uid="schema_id", allownulls="is_nullable")


def _indexes_of(frame: Frame, database: int) -> Iterator[tuple[Table, Index | None]]:
    """None stands for a heap."""
    for table in listing.tables(frame, database):
        if all(index.number != 1 for index in table.indexes):
            yield table, None
        yield from ((table, index) for index in sorted(table.indexes, key=lambda index: index.number))


@view(
    "indexes",
    """object_id int, name sysname, index_id int=0, type tinyint=0, type_desc nvarchar(60)='HEAP', is_unique bit=0,
    data_space_id int=1, ignore_dup_key bit=0, is_primary_key bit=0, is_unique_constraint bit=0, fill_factor tinyint=0,
    is_padded bit=0, is_disabled bit=0, is_hypothetical bit=0, is_ignored_in_optimization bit=0,
    allow_row_locks bit=1, allow_page_locks bit=1, has_filter bit=0, filter_definition nvarchar(max),
    compression_delay int, suppress_dup_key_messages bit=0, auto_created bit=0, optimize_for_sequential_key bit=0""",
)
def _indexes(frame: Frame, database: int) -> Iterator[Record]:
    for table, index in _indexes_of(frame, database):
        if index is None:
            yield {"object_id": table.id}
            continue
        yield {
            "object_id": table.id,
            "name": index.name,
            "index_id": index.number,
            "type": min(index.number, 2) + 4 * index.columnstore,
            "type_desc": ("CLUSTERED" if index.number == 1 else "NONCLUSTERED") + " COLUMNSTORE" * index.columnstore,
            "is_unique": index.unique,
            "ignore_dup_key": index.ignore_duplicates,
            "is_primary_key": index.constraint == "PRIMARY KEY",
            "is_unique_constraint": index.constraint == "UNIQUE",
            "is_disabled": not index.enabled,
            "has_filter": bool(index.filter),
            "filter_definition": listing.parenthesized(index.filter) if index.filter else None,
        }


@view("stats", "object_id int, name sysname, stats_id int, auto_created bit=0, user_created bit=0")
def _statistics(frame: Frame, database: int) -> Iterator[Record]:
    """Each index has statistics of the same name and id."""
    return ({**each, "stats_id": each["index_id"]} for each in _indexes(frame, database) if "index_id" in each)


@view(
    "index_columns",
    """object_id int, index_id int, index_column_id int, column_id int, key_ordinal tinyint,
    partition_ordinal tinyint=0, is_descending_key bit, is_included_column bit, column_store_order_ordinal tinyint=0""",
)
def _index_columns(frame: Frame, database: int) -> Iterator[Record]:
    for table in listing.tables(frame, database):
        for index in table.indexes:
            for number, id in enumerate((*index.columns, *index.included), 1):
                is_key = number <= len(index.columns) and not index.columnstore
                yield {
                    "object_id": table.id,
                    "index_id": index.number,
                    "index_column_id": number,
                    "column_id": id,
                    "key_ordinal": number if is_key else 0,
                    "is_descending_key": id in index.descending,
                    "is_included_column": not is_key,
                }


@view(
    "foreign_key_columns",
    """constraint_object_id int, constraint_column_id int, parent_object_id int, parent_column_id int,
    referenced_object_id int, referenced_column_id int""",
)
def _foreign_key_columns(frame: Frame, database: int) -> Iterator[Record]:
    for table in listing.tables(frame, database):
        for key in table.foreign_keys:
            for number, (own, referenced) in enumerate(zip(key.columns, key.parent_columns, strict=True), 1):
                yield {
                    "constraint_object_id": key.id,
                    "constraint_column_id": number,
                    "parent_object_id": table.id,
                    "parent_column_id": own,
                    "referenced_object_id": key.parent,
                    "referenced_column_id": referenced,
                }


def _partitions(frame: Frame, database: int) -> Iterator[Record]:
    for table, index in _indexes_of(frame, database):
        number, count = (
            index.number if index else 0,
            tables.count(frame.context.store(table.database).connection, table),
        )
        ids = {"object_id": table.id, "id": table.id, "index_id": number, "indid": number}
        counts = dict.fromkeys(("rows", "row_count", "rowcnt"), count)
        ids |= dict.fromkeys(("partition_id", "hobt_id"), table.id * 1000 + number)
        yield {"name": index.name if index else None, **ids, **counts}


_PARTITION = "partition_id bigint, object_id int, index_id int, partition_number int=1"
view(
    "partitions",
    f"""{_PARTITION}, hobt_id bigint, rows bigint, filestream_filegroup_id smallint=0, data_compression tinyint=0,
    data_compression_desc nvarchar(60)='NONE'""",
)(_partitions)
view("dm_db_partition_stats", f"{_PARTITION}, row_count bigint")(_partitions)
view("sysindexes", "id int, indid smallint, rowcnt bigint, name sysname, rows int")(_partitions)
