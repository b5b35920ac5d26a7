"""sql/ as Babelfish for PostgreSQL 4.3 can take it: other host routines, and the DDL that it lacks left out.

The bodies of all other views, functions and procedures stay as they are, but for ways around three of its faults.
"""

import re
from dataclasses import replace

from ssisdb.catalog.sources import SqlFile

_HOST = {
    "internal.pause": """
        CREATE PROCEDURE internal.pause @milliseconds int AS
        DECLARE @nothing varchar(1) = CAST(pg_catalog.pg_sleep(CAST(@milliseconds AS float) / 1000) AS varchar(1));""",
    "internal.raise_error": """
        CREATE PROCEDURE internal.raise_error
            @number int, @text nvarchar(2000), @first nvarchar(2000), @second nvarchar(2000) AS
        RAISERROR (N'Error %d: %s', 16, 1, @number, @text);""",
    # It has no encryption, so tests of secrecy at rest do not run on it.
    "internal.encrypt": """
        CREATE PROCEDURE internal.encrypt @text nvarchar(max), @sealed varbinary(max) OUTPUT AS
        SET @sealed = CAST(pg_catalog.convert_to(@text, 'UTF8') AS varbinary(max));""",
    "internal.decrypt": """
        CREATE PROCEDURE internal.decrypt @sealed varbinary(max), @text nvarchar(max) OUTPUT AS
        SET @text = pg_catalog.convert_from(CAST(@sealed AS bytea), 'UTF8');""",
    "internal.caller_sids": "CREATE VIEW internal.caller_sids AS SELECT SUSER_SID() AS sid;",
}

_LEFT_OUT = [
    r"WITH EXECUTE AS '\w+'",
    r" AUTHORIZATION dbo",
    r"CREATE USER \w+ WITHOUT LOGIN;",
    r"GRANT VIEW DEFINITION[^;]*;",
    r"GRANT EXECUTE ON TYPE::[^;]*;",
    r"DENY [^;]*;",
    r"ALTER TABLE [\w.]+ SET \(LOCK_ESCALATION = DISABLE\);",
    r"(?<=CREATE )OR ALTER ",
    r"IF EXISTS \(SELECT 1 FROM sys.databases[^;]*;",  # It reports level 120.
]
_TEXT_TO_VARIANT = r"CAST\((@text|@level_name|j\.value) AS sql_variant\)"

# Its OPENJSON leaves a string's escapes in.
_UNESCAPED = SqlFile(
    "unescaped",
    """CREATE FUNCTION internal.unescaped (@text nvarchar(max)) RETURNS nvarchar(max) AS
    BEGIN
        IF CHARINDEX('\\', @text) = 0 RETURN @text;
        RETURN pg_catalog.jsonb_array_element_text(CAST(CAST(N'["' + @text + N'"]' AS text) AS jsonb), 0);
    END""",
)
# A parameter that it receives as nvarchar has become a varchar by the time it is a sql_variant.
_VARCHAR_IS_STRING = SqlFile(
    "varchar", "INSERT internal.data_type_mapping (ssis_data_type, sql_data_type) VALUES (N'String', N'varchar')"
)


def _unescaping(call):
    columns = [
        f"CAST(internal.unescaped({name}) AS {kind}) AS {name}" if kind.startswith("nvarchar") else name
        for name, kind in map(str.split, call[2].split(","))
    ]
    return f"(SELECT {', '.join(columns)} FROM OPENJSON({call[1]}) WITH ({call[2]}) AS escaped) AS j"


def adapt(sources):
    def adapted(file):
        text = _HOST.get(file.name.removeprefix("host/").removesuffix(".sql"), file.text)
        for pattern in _LEFT_OUT:
            text = re.sub(pattern, "", text)
        # It cannot pass a variable to an OUTPUT parameter of a (max) type.
        text = text.replace("varbinary(max) OUTPUT", "varbinary(8000) OUTPUT")
        text = text.replace("nvarchar(max) OUTPUT", "nvarchar(4000) OUTPUT")
        text = re.sub(r"OPENJSON\((@\w+)\) WITH \((.*?)\) AS j", _unescaping, text, flags=re.DOTALL)
        text = text.replace("j.[key], j.value", "j.[key], IIF(j.type = 1, internal.unescaped(j.value), j.value)")
        # It sends a sql_variant that was made from a stored string without the first three bytes.
        text = re.sub(_TEXT_TO_VARIANT, r"CAST(CAST(\1 + N'' AS nvarchar(4000)) AS sql_variant)", text)
        if "RETURNS TABLE" in text:
            text = text.replace("GRANT SELECT", "GRANT EXECUTE")
        return replace(file, text=text)

    return replace(
        sources,
        before=adapted(sources.before),
        migrations=tuple(map(adapted, sources.migrations)),
        keys=SqlFile(sources.keys.name, ""),
        objects=(_UNESCAPED, _VARCHAR_IS_STRING, *map(adapted, sources.objects)),
    )


def in_place_of_ownership_chaining(user):
    """Its procedures run with the caller's rights on tables."""
    return f"""GRANT SELECT, INSERT, UPDATE, DELETE, EXECUTE ON SCHEMA::internal TO {user};
        GRANT SELECT ON catalog.Package_Table_Type TO {user};"""
