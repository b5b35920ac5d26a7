"""The small system procedures that are written in T-SQL, most of them older spellings of statements."""

import re

from ssisdb.localserver.system.registry import sql_procedure


def _spelling(name: str, parameters: str, statement: str) -> None:
    """An older way to write `statement`, in which each @parameter stands for a name."""
    text = re.sub(r"@\w+|DB_NAME\(\)", r"' + QUOTENAME(\g<0>) + N'", f"N'{statement}'")
    body = f"IF @text IS NULL RAISERROR(15600, 15, 1, '{name}') ELSE EXEC (@text); RETURN SIGN(@@ERROR);"
    sql_procedure(name, f"{parameters} AS DECLARE @text nvarchar(max) = {text}; {body}")


_spelling("sp_addrole", "@rolename sysname, @ownername sysname = dbo", "CREATE ROLE @rolename AUTHORIZATION @ownername")
_spelling("sp_droprole", "@rolename sysname", "DROP ROLE @rolename")
_spelling("sp_dropuser", "@name_in_db sysname", "DROP USER @name_in_db")
_spelling("sp_droplogin", "@loginame sysname", "DROP LOGIN @loginame")
_spelling(
    "sp_changedbowner", "@loginame sysname, @map bit = 0", "ALTER AUTHORIZATION ON DATABASE::DB_NAME() TO @loginame"
)
for _verb in ("add", "drop"):
    _spelling(
        f"sp_{_verb}rolemember",
        "@rolename sysname, @membername sysname",
        f"ALTER ROLE @rolename {_verb} MEMBER @membername",
    )
    _spelling(
        f"sp_{_verb}srvrolemember",
        "@loginame sysname, @rolename sysname",
        f"ALTER SERVER ROLE @rolename {_verb} MEMBER @loginame",
    )

sql_procedure("sp_db_vardecimal_storage_format", "@dbname sysname, @value varchar(3) AS RETURN;")  # always on
sql_procedure("sp_updatestats", "@resample char(8) = 'NO' AS RETURN;")  # there are no statistics to go stale
sql_procedure(
    "sp_who",
    """AS SELECT spid, CAST(0 AS smallint) AS ecid, status, loginame, hostname, CAST(blocked AS char(5)) AS blk,
        DB_NAME(dbid) AS dbname FROM sys.sysprocesses ORDER BY spid;""",
)
sql_procedure(
    "sp_MSforeachtable",
    """@command1 nvarchar(2000), @replacechar nchar(1) = N'?', @command2 nvarchar(2000) = NULL,
    @command3 nvarchar(2000) = NULL, @whereand nvarchar(2000) = NULL AS
    DECLARE @tables TABLE (number int IDENTITY PRIMARY KEY, name nvarchar(517));
    DECLARE @number int = 0, @name nvarchar(517), @text nvarchar(max), @counting bit = ~SIGN(@@OPTIONS & 512) & 1;
    SET NOCOUNT ON;
    INSERT @tables (name) EXEC (N'SELECT QUOTENAME(SCHEMA_NAME(syso.schema_id)) + ''.'' + QUOTENAME(o.name)
        FROM sys.sysobjects o JOIN sys.objects syso ON syso.object_id = o.id WHERE o.xtype = ''U'' ' + @whereand);
    IF @counting = 1 SET NOCOUNT OFF;
    WHILE EXISTS (SELECT * FROM @tables WHERE number > @number)
    BEGIN
        SET @number += 1;
        SET @name = (SELECT name FROM @tables WHERE number = @number);
        SET @text = REPLACE(@command1, @replacechar, @name);
        EXEC (@text);
        SET @text = REPLACE(@command2, @replacechar, @name);
        EXEC (@text);
        SET @text = REPLACE(@command3, @replacechar, @name);
        EXEC (@text);
    END;""",
)
