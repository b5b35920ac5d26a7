"""The procedures behind ODBC's SQLTables, SQLColumns and SQLPrimaryKeys. They see what the sys views show."""

from ssisdb.localserver.system.registry import sql_procedure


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

_COLUMNS = f"""@table_name nvarchar(384), @table_owner nvarchar(384) = NULL, @table_qualifier sysname = NULL,
    @column_name nvarchar(384) = NULL, {{scope}} @ODBCVer int = 2, @fUsePattern bit = 1 AS
    SET NOCOUNT ON;
    {_CHECK_QUALIFIER}
    SELECT {_NAMES}, c.name AS COLUMN_NAME, t.DATA_TYPE,
        t.TYPE_NAME + IIF(c.is_identity = 1, ' identity', '') AS TYPE_NAME,
        CASE WHEN c.precision > 0 THEN c.precision WHEN c.max_length = -1 THEN 0
            WHEN t.CREATE_PARAMS IS NULL THEN t.[PRECISION]
            ELSE c.max_length / IIF(t.DATA_TYPE IN (-8, -9), 2, 1) END AS [PRECISION],
        IIF(c.max_length = -1, 0, c.max_length) AS LENGTH,
        CAST(IIF(t.MAXIMUM_SCALE IS NULL, NULL, c.scale) AS smallint) AS SCALE,
        CAST(t.NUM_PREC_RADIX AS smallint) AS RADIX, CAST(c.is_nullable AS smallint) AS NULLABLE,
        CAST(NULL AS varchar(254)) AS REMARKS,
        CAST(OBJECT_DEFINITION(c.default_object_id) AS nvarchar(4000)) AS COLUMN_DEF,
        t.SQL_DATA_TYPE, t.SQL_DATETIME_SUB,
        IIF(t.CREATE_PARAMS LIKE '%length', IIF(c.max_length = -1, 0, c.max_length), NULL) AS CHAR_OCTET_LENGTH,
        CAST(ROW_NUMBER() OVER (PARTITION BY o.object_id ORDER BY c.column_id) AS int) AS ORDINAL_POSITION,
        IIF(c.is_nullable = 1, 'YES', 'NO') AS IS_NULLABLE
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
    WHERE o.object_id = OBJECT_ID(CONCAT(QUOTENAME(@table_owner) + '.', QUOTENAME(@table_name)))
    ORDER BY KEY_SEQ;""",
)
