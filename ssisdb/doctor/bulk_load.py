"""Sends the least and the greatest value of each type through the reader and the bulk loader of data flows."""

from contextlib import closing

from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.link import Block, LoadOptions
from ssisdb.connections.sqlserver.link import SqlServerLink
from ssisdb.connections.statement import parse_statement

EXTREMES = {
    "bit": ("0", "1"),
    "tinyint": ("0", "255"),
    "smallint": ("-32768", "32767"),
    "int": ("-2147483648", "2147483647"),
    "bigint": ("-9223372036854775808", "9223372036854775807"),
    "real": ("-3.4e38", "1.18e-38"),
    "float": ("-1.79e308", "2.23e-308"),
    "smallmoney": ("-214748.3648", "214748.3647"),
    "money": ("-922337203685477.5808", "922337203685477.5807"),
    "numeric(38, 0)": ("-" + "9" * 38, "9" * 38),
    "numeric(38, 38)": ("-." + "9" * 38, "." + "0" * 37 + "1"),
    "date": ("'0001-01-01'", "'9999-12-31'"),
    "time(7)": ("'00:00:00.0000001'", "'23:59:59.9999999'"),
    "smalldatetime": ("'1900-01-01T00:00:00'", "'2079-06-06T23:59:00'"),
    "datetime": ("'1753-01-01T00:00:00.003'", "'9999-12-31T23:59:59.997'"),
    "datetime2(7)": ("'0001-01-01T00:00:00.0000001'", "'9999-12-31T23:59:59.9999999'"),
    "datetimeoffset(7)": ("'0001-01-01T00:00:00.0000001-14:00'", "'9999-12-31T23:59:59.9999999+14:00'"),
    "uniqueidentifier": ("'00000000-0000-0000-0000-000000000000'", "'FFEEDDCC-BBAA-9988-7766-554433221100'"),
    "varchar(8000)": ("''", "REPLICATE('x', 7999) + ' '"),
    "nvarchar(max)": ("N''", "REPLICATE(CAST(N'éж中😀' AS nvarchar(max)), 5000)"),
    "varbinary(max)": ("0x", "CAST(REPLICATE(CAST('ab' AS varchar(max)), 20000) AS varbinary(max)) + 0x00FF00"),
}


def changed_types(options: ConnectionString) -> list[str]:
    """The types whose values did not arrive exact, as the server compares them. It uses temporary tables alone."""
    columns = ", ".join(f"c{at} {name} NULL" for at, name in enumerate(EXTREMES))
    with closing(SqlServerLink(options)) as link:
        link.run(f"CREATE TABLE #sent (id int, {columns}); CREATE TABLE #loaded (id int, {columns})")
        for row, literals in enumerate(zip(*EXTREMES.values(), strict=True)):
            link.run(f"INSERT #sent VALUES ({row}, {', '.join(literals)})")
        link.run("INSERT #sent (id) VALUES (2)")
        fields = link.describe("#loaded")
        for block in list(link.read(parse_statement("SELECT * FROM #sent"))):
            if block.height:
                link.load("#loaded", Block(fields, block.columns), LoadOptions(keep_nulls=True))
        return [name for at, name in enumerate(EXTREMES) if _differs(link, f"c{at}", name)]


def _differs(link: SqlServerLink, column: str, type_name: str) -> bool:
    # Equality overlooks trailing spaces and a time's offset.
    detail = f"DATEPART(tzoffset, {column})" if type_name.startswith("datetimeoffset") else f"DATALENGTH({column})"
    values = f"SELECT id, {column}, {detail} FROM"
    lost = link.run(f"{values} #sent EXCEPT {values} #loaded").first
    return bool(lost and lost.rows)
