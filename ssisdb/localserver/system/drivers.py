"""The procedures through which drivers learn of types, and of a bulk load's collations."""

from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.data import send
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.schema import Table, View
from ssisdb.localserver.system.registry import Record, columns_of, procedure, rows_of, table_function, type_of
from ssisdb.localserver.tds.type_codes import collation_bytes
from ssisdb.localserver.tsql.batch_parser import parse_name
from ssisdb.localserver.values import metadata
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.types import Kind, SqlType

# Each type at its largest, with its ODBC code. Among those of one code, a driver prefers the first.
_ODBC_TYPES = {
    "datetimeoffset": -155,
    "time": -154,
    "xml": -152,
    "sql_variant": -150,
    "uniqueidentifier": -11,
    "ntext": -10,
    "nvarchar(4000)": -9,
    "nchar(4000)": -8,
    "bit": -7,
    "tinyint": -6,
    "bigint": -5,
    "image": -4,
    "varbinary(8000)": -3,
    "binary(8000)": -2,
    "timestamp": -2,
    "text": -1,
    "char(8000)": 1,
    "numeric(38,38)": 2,
    "decimal(38,38)": 3,
    "money": 3,
    "smallmoney": 3,
    "int": 4,
    "smallint": 5,
    "float": 6,
    "real": 7,
    "varchar(8000)": 12,
    "date": 91,
    "datetime2": 93,
    "datetime": 93,
    "smalldatetime": 93,
}
_CODES = {type_of(written).kind: code for written, code in _ODBC_TYPES.items()}
_UNLISTED = {240: ("udt", -151), 243: ("table", -153)}  # by system_type_id
_ODBC_2_CODES = {91: 9, 93: 11}
_SIZES = {
    Kind.TEXT: 2**31 - 1,
    Kind.IMAGE: 2**31 - 1,
    Kind.NTEXT: 2**30 - 1,
    Kind.UNIQUEIDENTIFIER: 36,
    Kind.SQL_VARIANT: 8000,
}

_TYPE_INFO = """
    TYPE_NAME sysname, DATA_TYPE smallint, PRECISION int, LITERAL_PREFIX varchar(32), LITERAL_SUFFIX varchar(32),
    CREATE_PARAMS varchar(32), NULLABLE smallint, CASE_SENSITIVE smallint, SEARCHABLE smallint,
    UNSIGNED_ATTRIBUTE smallint, MONEY smallint, AUTO_INCREMENT smallint, LOCAL_TYPE_NAME sysname,
    MINIMUM_SCALE smallint, MAXIMUM_SCALE smallint, SQL_DATA_TYPE smallint, SQL_DATETIME_SUB smallint,
    NUM_PREC_RADIX int, INTERVAL_PRECISION smallint, USERTYPE smallint=0
"""
_COLLATIONS = "colid int, name sysname, tds_collation binary(5), collation sysname"


def _type_info(of: SqlType, version: int | None) -> Record:
    kind, code = of.kind, _CODES[of.kind]
    quoted = kind in t.TEXTS | t.TEMPORALS | {Kind.XML, Kind.UNIQUEIDENTIFIER}
    prefix = "N'" if kind in t.UNICODE or kind is Kind.XML else "'" if quoted else "0x" if of.length else None
    counts = kind in t.NUMBERS and kind is not Kind.BIT
    has_scale = kind in t.EXACT_NUMBERS | t.TEMPORALS - {Kind.DATE}
    free_scale = kind in t.DECIMALS | t.SCALED_TEMPORALS
    facets = "precision,scale" if kind in t.DECIMALS else "scale" if free_scale else None
    if kind in t.STRINGS | t.BINARIES:
        facets = "max length" if "var" in of.name else "length"
    return {
        "TYPE_NAME": of.name,
        "DATA_TYPE": code if (version or 2) >= 3 else _ODBC_2_CODES.get(code, code),
        "PRECISION": _SIZES.get(kind) or metadata.precision(of) or max(of.length, 0),
        "SQL_DATA_TYPE": 9 if code in _ODBC_2_CODES else code,
        "SQL_DATETIME_SUB": code - 90 if code in _ODBC_2_CODES else 0 if kind in t.TEMPORALS else None,
        "NUM_PREC_RADIX": 2 if kind in t.FLOATS else 10 if kind in t.NUMBERS - {Kind.BIT} else None,
        "LITERAL_PREFIX": "$" if kind in t.MONEYS else prefix,
        "LITERAL_SUFFIX": "'" if quoted else None,
        "CREATE_PARAMS": facets,
        "NULLABLE": int(kind is not Kind.TIMESTAMP),
        "CASE_SENSITIVE": int(kind is Kind.XML),
        "SEARCHABLE": (kind in t.TEXTS | t.TEMPORALS) + 2 * of.is_comparable,
        "UNSIGNED_ATTRIBUTE": int(kind is Kind.TINYINT) if counts else None,
        "MONEY": int(kind in t.MONEYS),
        "AUTO_INCREMENT": 0 if counts else None,
        "LOCAL_TYPE_NAME": of.name,
        "MINIMUM_SCALE": (0 if free_scale else metadata.scale(of)) if has_scale else None,
        "MAXIMUM_SCALE": metadata.scale(of) if has_scale else None,
    }


@procedure("sp_datatype_info", "@data_type int = 0, @ODBCVer tinyint = 2")
@procedure("sp_datatype_info_90", "@data_type int = 0, @ODBCVer tinyint = 2")
@procedure("sp_datatype_info_100", "@data_type int = 0, @ODBCVer tinyint = 2")
def _datatype_info(frame: Frame, code: int | None, version: int | None) -> None:
    records = (_type_info(type_of(written), version) for written in _ODBC_TYPES)
    wanted = [record for record in records if not code or record["DATA_TYPE"] == code]
    send(frame, columns_of(_TYPE_INFO)[0], rows_of(_TYPE_INFO, wanted))


@table_function("fn_odbc_type", ["int", "int"], _TYPE_INFO)
def _odbc_type(frame: Frame, system_type_id: int | None, version: int | None) -> list[Record]:
    """For sp_columns and its kin, to which no type is unknown."""
    if system_type_id in _UNLISTED:
        name, code = _UNLISTED[system_type_id]
        return [{"TYPE_NAME": name, "DATA_TYPE": code, "SQL_DATA_TYPE": code, "PRECISION": 0}]
    types = map(type_of, _ODBC_TYPES)
    return [_type_info(of, version) for of in types if metadata.system_type_id(of) == system_type_id]


@procedure("sp_tablecollations_100", "@object nvarchar(4000)")
def _table_collations(frame: Frame, name: str | None) -> None:
    parsed = parse_name(name or "")
    table = Binder(frame).find(parsed) if parsed else None
    rows = []
    for column in table.columns if isinstance(table, Table | View) else ():
        collation = column.type.collation if column.type.kind in t.TEXTS else None
        rows.append((column.id, column.name, collation_bytes(collation) if collation else None, collation))
    send(frame, columns_of(_COLLATIONS)[0], rows)
