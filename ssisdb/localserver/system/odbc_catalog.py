"""The procedures behind ODBC's catalog functions, such as SQLColumns. They see what the sys views show."""

from ssisdb.localserver.system.registry import sql_procedure


def _table(owner: str, name: str) -> str:
    return f"OBJECT_ID(CONCAT(QUOTENAME({owner}) + '.', QUOTENAME({name})))"


def _matches(column: str, parameter: str) -> str:
    return f"({parameter} IS NULL OR {column} = {parameter} OR (@fUsePattern = 1 AND {column} LIKE {parameter}))"


_NAMES = "DB_NAME() AS TABLE_QUALIFIER, s.name AS TABLE_OWNER, o.name AS TABLE_NAME"
_OBJECTS = "sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id"
_WANTED = f"o.type IN ('U', 'V') AND {_matches('o.name', '@table_name')} AND {_matches('s.name', '@table_owner')}"
_CHECK_QUALIFIER = """
    IF @table_qualifier <> '' AND @table_qualifier <> DB_NAME()
        THROW 50000, 'The database name component of the object qualifier must be the name of the current database.', 1;
"""

sql_procedure(
    "sp_tables",
    f"""@table_name nvarchar(384) = NULL, @table_owner nvarchar(384) = NULL, @table_qualifier sysname = NULL,
    @table_type varchar(100) = NULL, @fUsePattern bit = 1 AS
    DECLARE @none sysname, @no_type varchar(32), @no_remarks varchar(254);
    IF @table_qualifier = '%' AND @table_name = '' AND @table_owner = ''
    BEGIN
        SELECT name AS TABLE_QUALIFIER, @none AS TABLE_OWNER, @none AS TABLE_NAME, @no_type AS TABLE_TYPE,
            @no_remarks AS REMARKS
        FROM sys.databases ORDER BY 1;
        RETURN;
    END;
    IF @table_owner = '%' AND @table_name = '' AND @table_qualifier = ''
    BEGIN
        SELECT DISTINCT @none AS TABLE_QUALIFIER, s.name AS TABLE_OWNER, @none AS TABLE_NAME, @no_type AS TABLE_TYPE,
            @no_remarks AS REMARKS
        FROM {_OBJECTS} WHERE o.type IN ('U', 'V') ORDER BY 2;
        RETURN;
    END;
    {_CHECK_QUALIFIER}
    SELECT {_NAMES}, IIF(o.type = 'U', 'TABLE', 'VIEW') AS TABLE_TYPE, @no_remarks AS REMARKS
    FROM {_OBJECTS}
    WHERE {_WANTED} AND (@table_type IS NULL OR CHARINDEX(IIF(o.type = 'U', '''TABLE''', '''VIEW'''), @table_type) > 0)
    ORDER BY 4, 2, 3;""",
)

# Of the column or parameter c, whose ODBC type is t. LENGTH is the size of the C value that a driver makes of one.
_SIZES = """CASE WHEN c.precision > 0 THEN c.precision WHEN c.max_length = -1 THEN 0
        WHEN t.CREATE_PARAMS IS NULL THEN t.[PRECISION]
        ELSE c.max_length / IIF(t.DATA_TYPE IN (-8, -9), 2, 1) END AS [PRECISION],
    CASE WHEN c.max_length = -1 THEN 0 WHEN t.DATA_TYPE IN (2, 3) THEN c.precision + 2
        WHEN t.DATA_TYPE IN (-1, -4) THEN 2147483647 WHEN t.DATA_TYPE = -10 THEN 2147483646
        WHEN t.DATA_TYPE IN (9, 91) THEN 6 WHEN t.DATA_TYPE = -154 THEN 12 WHEN t.DATA_TYPE IN (11, 93) THEN 16
        WHEN t.DATA_TYPE = -155 THEN 20 WHEN t.DATA_TYPE = -150 THEN 8000 ELSE c.max_length END AS LENGTH,
    CAST(IIF(t.MAXIMUM_SCALE IS NULL, NULL, c.scale) AS smallint) AS SCALE"""
# The code of its type in the oldest TDS, in which a type that may be NULL is another one.
_WIRE_TYPE = """CAST(CASE WHEN c.system_type_id IN (167, 231, 98) THEN 39 WHEN c.system_type_id IN (165, 36) THEN 37
        WHEN c.system_type_id IN (175, 239) THEN IIF(c.is_nullable = 1, 39, 47)
        WHEN c.system_type_id IN (173, 189) THEN IIF(c.is_nullable = 1, 37, 45)
        WHEN c.system_type_id = 99 THEN 35 WHEN c.system_type_id IN (40, 41, 42, 43, 241, 243) THEN 0
        WHEN c.system_type_id = 240 THEN 23 WHEN c.system_type_id = 104 THEN 50
        WHEN c.is_nullable = 0 THEN CASE c.system_type_id WHEN 106 THEN 55 WHEN 108 THEN 63 WHEN 127 THEN 63
            ELSE c.system_type_id END
        WHEN c.system_type_id IN (48, 52, 56) THEN 38 WHEN c.system_type_id = 127 THEN 108
        WHEN c.system_type_id IN (59, 62) THEN 109 WHEN c.system_type_id IN (60, 122) THEN 110
        WHEN c.system_type_id IN (58, 61) THEN 111 ELSE c.system_type_id END AS tinyint) AS SS_DATA_TYPE"""
_TYPE_NAME = "IIF(c.user_type_id > 255, TYPE_NAME(c.user_type_id), t.TYPE_NAME)"
_COLUMN_TYPE_NAME = f"{_TYPE_NAME} + IIF(c.is_identity = 1, ' identity', '') AS TYPE_NAME"
_COLUMNS = f"""@table_name nvarchar(384), @table_owner nvarchar(384) = NULL, @table_qualifier sysname = NULL,
    @column_name nvarchar(384) = NULL, {{scope}} @ODBCVer int = 2, @fUsePattern bit = 1 AS
    SET NOCOUNT ON;
    {_CHECK_QUALIFIER}
    SELECT {_NAMES}, c.name AS COLUMN_NAME, t.DATA_TYPE,
        {_COLUMN_TYPE_NAME},
        {_SIZES},
        CAST(t.NUM_PREC_RADIX AS smallint) AS RADIX, CAST(c.is_nullable AS smallint) AS NULLABLE,
        CAST(NULL AS varchar(254)) AS REMARKS,
        CAST(OBJECT_DEFINITION(c.default_object_id) AS nvarchar(4000)) AS COLUMN_DEF,
        t.SQL_DATA_TYPE, t.SQL_DATETIME_SUB,
        IIF(t.CREATE_PARAMS LIKE '%length', IIF(c.max_length = -1, 0, c.max_length), NULL) AS CHAR_OCTET_LENGTH,
        CAST(ROW_NUMBER() OVER (PARTITION BY o.object_id ORDER BY c.column_id) AS int) AS ORDINAL_POSITION,
        IIF(c.is_nullable = 1, 'YES', 'NO') AS IS_NULLABLE, {_WIRE_TYPE}
    INTO #described
    FROM {_OBJECTS} JOIN sys.columns c ON c.object_id = o.object_id
    CROSS APPLY sys.fn_odbc_type(c.system_type_id, @ODBCVer) t
    WHERE {_WANTED};
    SELECT * FROM #described WHERE {_matches("COLUMN_NAME", "@column_name")} ORDER BY 2, 3, ORDINAL_POSITION;"""

sql_procedure("sp_columns", _COLUMNS.format(scope=""))
sql_procedure("sp_columns_90", _COLUMNS.format(scope=""))
sql_procedure("sp_columns_100", _COLUMNS.format(scope="@NameScope int = 0,"))

sql_procedure(
    "sp_pkeys",
    f"""@table_name sysname, @table_owner sysname = NULL, @table_qualifier sysname = NULL AS
    {_CHECK_QUALIFIER}
    SELECT {_NAMES}, c.name AS COLUMN_NAME, CAST(k.key_ordinal AS smallint) AS KEY_SEQ, i.name AS PK_NAME
    FROM {_OBJECTS}
    JOIN sys.indexes i ON i.object_id = o.object_id AND i.is_primary_key = 1
    JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
    JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
    WHERE o.object_id = {_table("@table_owner", "@table_name")}
    ORDER BY KEY_SEQ;""",
)

sql_procedure(
    "sp_fkeys",
    f"""@pktable_name sysname = NULL, @pktable_owner sysname = NULL, @pktable_qualifier sysname = NULL,
    @fktable_name sysname = NULL, @fktable_owner sysname = NULL, @fktable_qualifier sysname = NULL AS
    DECLARE @table_qualifier sysname = ISNULL(@pktable_qualifier, @fktable_qualifier);
    {_CHECK_QUALIFIER}
    SELECT DB_NAME() AS PKTABLE_QUALIFIER, OBJECT_SCHEMA_NAME(f.referenced_object_id) AS PKTABLE_OWNER,
        OBJECT_NAME(f.referenced_object_id) AS PKTABLE_NAME,
        COL_NAME(f.referenced_object_id, k.referenced_column_id) AS PKCOLUMN_NAME,
        DB_NAME() AS FKTABLE_QUALIFIER, OBJECT_SCHEMA_NAME(f.parent_object_id) AS FKTABLE_OWNER,
        OBJECT_NAME(f.parent_object_id) AS FKTABLE_NAME,
        COL_NAME(f.parent_object_id, k.parent_column_id) AS FKCOLUMN_NAME,
        CAST(k.constraint_column_id AS smallint) AS KEY_SEQ,
        CAST(CHOOSE(f.update_referential_action + 1, 1, 0, 2, 3) AS smallint) AS UPDATE_RULE,
        CAST(CHOOSE(f.delete_referential_action + 1, 1, 0, 2, 3) AS smallint) AS DELETE_RULE,
        f.name AS FK_NAME, i.name AS PK_NAME, CAST(7 AS smallint) AS DEFERRABILITY
    FROM sys.foreign_keys f
    JOIN sys.foreign_key_columns k ON k.constraint_object_id = f.object_id
    LEFT JOIN sys.indexes i ON i.object_id = f.referenced_object_id AND i.index_id = f.key_index_id
    WHERE (@pktable_name IS NULL OR f.referenced_object_id = {_table("@pktable_owner", "@pktable_name")})
        AND (@fktable_name IS NULL OR f.parent_object_id = {_table("@fktable_owner", "@fktable_name")})
    ORDER BY 2, 3, 6, 7, FK_NAME, KEY_SEQ;""",
)

_STATISTICS = f"""@table_name sysname, @table_owner sysname = NULL, @table_qualifier sysname = NULL,
    @index_name sysname = '%', @is_unique char(1) = 'N', @accuracy char(1) = 'Q' AS
    {_CHECK_QUALIFIER}
    DECLARE @table int = {_table("@table_owner", "@table_name")};
    SELECT {_NAMES}, CAST(1 - i.is_unique AS smallint) AS NON_UNIQUE, o.name AS INDEX_QUALIFIER, i.name AS INDEX_NAME,
        CAST(IIF(i.index_id = 1, 1, 3) AS smallint) AS TYPE, CAST(k.key_ordinal AS smallint) AS SEQ_IN_INDEX,
        COL_NAME(k.object_id, k.column_id) AS COLUMN_NAME, IIF(k.is_descending_key = 1, 'D', 'A') AS COLLATION,
        CAST(NULL AS int) AS CARDINALITY, CAST(NULL AS int) AS PAGES,
        CAST(i.filter_definition AS varchar(128)) AS FILTER_CONDITION
    FROM {_OBJECTS}
    JOIN sys.indexes i ON i.object_id = o.object_id
    JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id AND k.key_ordinal > 0
    WHERE o.object_id = @table AND i.name LIKE @index_name AND (@is_unique <> 'Y' OR i.is_unique = 1)
    UNION ALL
    SELECT {_NAMES}, NULL, NULL, NULL, CAST(0 AS smallint), NULL, NULL, NULL, NULL, NULL, NULL
    FROM {_OBJECTS} WHERE o.object_id = @table
    ORDER BY NON_UNIQUE, TYPE, INDEX_NAME, SEQ_IN_INDEX;"""

_SPECIAL_COLUMNS = f"""@table_name sysname, @table_owner sysname = NULL, @table_qualifier sysname = NULL,
    @col_type char(1) = 'R', @scope char(1) = 'T', @nullable char(1) = 'U', @ODBCVer int = 2 AS
    {_CHECK_QUALIFIER}
    DECLARE @table int = {_table("@table_owner", "@table_name")};
    DECLARE @index int = (
        SELECT MIN(i.index_id) FROM sys.indexes i
        WHERE i.object_id = @table AND i.is_unique = 1 AND i.has_filter = 0 AND (@nullable = 'U' OR NOT EXISTS (
            SELECT * FROM sys.index_columns k
            JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
            WHERE k.object_id = @table AND k.index_id = i.index_id AND k.key_ordinal > 0 AND c.is_nullable = 1)));
    SELECT CAST(IIF(@col_type = 'V', NULL, 1) AS smallint) AS SCOPE, c.name AS COLUMN_NAME, t.DATA_TYPE,
        {_COLUMN_TYPE_NAME}, {_SIZES}, CAST(1 AS smallint) AS PSEUDO_COLUMN
    FROM sys.columns c CROSS APPLY sys.fn_odbc_type(c.system_type_id, @ODBCVer) t
    WHERE c.object_id = @table AND ((@col_type = 'V' AND t.TYPE_NAME = 'timestamp') OR (@col_type = 'R' AND EXISTS (
        SELECT * FROM sys.index_columns
        WHERE object_id = @table AND index_id = @index AND column_id = c.column_id AND key_ordinal > 0)))
    ORDER BY c.column_id;"""

_ROUTINE_NAMES = """DB_NAME() AS PROCEDURE_QUALIFIER, s.name AS PROCEDURE_OWNER,
    o.name + IIF(o.type = 'P', ';1', ';0') AS PROCEDURE_NAME"""
_ROUTINES = "o.type IN ('P', 'FN', 'IF', 'TF')"

sql_procedure(
    "sp_stored_procedures",
    f"""@sp_name nvarchar(390) = NULL, @sp_owner nvarchar(384) = NULL, @sp_qualifier sysname = NULL,
    @fUsePattern bit = 1 AS
    DECLARE @table_qualifier sysname = @sp_qualifier;
    {_CHECK_QUALIFIER}
    SELECT {_ROUTINE_NAMES}, -1 AS NUM_INPUT_PARAMS, -1 AS NUM_OUTPUT_PARAMS, -1 AS NUM_RESULT_SETS,
        CAST(NULL AS varchar(254)) AS REMARKS, CAST(2 AS smallint) AS PROCEDURE_TYPE
    FROM {_OBJECTS}
    WHERE {_ROUTINES} AND {_matches("o.name", "@sp_name")} AND {_matches("s.name", "@sp_owner")}
    ORDER BY 2, 3;""",
)

_PARAMETERS = f"""@procedure_name nvarchar(390) = '%', @procedure_owner nvarchar(384) = NULL,
    @procedure_qualifier sysname = NULL, @column_name nvarchar(384) = NULL, @ODBCVer int = 2, @fUsePattern bit = 1 AS
    DECLARE @table_qualifier sysname = @procedure_qualifier;
    {_CHECK_QUALIFIER}
    WITH c AS (
        SELECT object_id, parameter_id, IIF(parameter_id = 0, '@RETURN_VALUE', name) AS name, is_output,
            system_type_id, user_type_id, max_length, precision, scale, 1 AS is_nullable
        FROM sys.parameters
        UNION ALL
        SELECT object_id, 0, '@RETURN_VALUE', 1, 56, 56, 4, 10, 0, 0 FROM sys.objects WHERE type = 'P')
    SELECT {_ROUTINE_NAMES}, c.name AS COLUMN_NAME,
        CAST(IIF(c.parameter_id = 0, 5, 1 + c.is_output) AS smallint) AS COLUMN_TYPE, t.DATA_TYPE,
        {_TYPE_NAME} AS TYPE_NAME,
        {_SIZES}, CAST(t.NUM_PREC_RADIX AS smallint) AS RADIX, CAST(c.is_nullable AS smallint) AS NULLABLE,
        CAST(NULL AS varchar(254)) AS REMARKS, CAST(NULL AS nvarchar(4000)) AS COLUMN_DEF,
        t.SQL_DATA_TYPE, t.SQL_DATETIME_SUB,
        IIF(t.CREATE_PARAMS LIKE '%length', IIF(c.max_length = -1, 0, c.max_length), NULL) AS CHAR_OCTET_LENGTH,
        c.parameter_id AS ORDINAL_POSITION, IIF(c.is_nullable = 1, 'YES', 'NO') AS IS_NULLABLE, {_WIRE_TYPE}
    FROM {_OBJECTS} JOIN c ON c.object_id = o.object_id
    CROSS APPLY sys.fn_odbc_type(c.system_type_id, @ODBCVer) t
    WHERE {_matches("o.name", "@procedure_name")} AND {_matches("s.name", "@procedure_owner")}
        AND {_matches("c.name", "@column_name")}
    ORDER BY 2, 3, ORDINAL_POSITION;"""

for version in ("", "_90", "_100"):
    sql_procedure(f"sp_statistics{version}", _STATISTICS)
    sql_procedure(f"sp_special_columns{version}", _SPECIAL_COLUMNS)
    sql_procedure(f"sp_sproc_columns{version}", _PARAMETERS)
