"""What system views, functions and procedures tell."""

# ruff: noqa: E501

from tests.support.transcripts import scripts

test_views = scripts(r"""
    CREATE PROCEDURE p @name nvarchar(9), @n int AS RETURN GO SELECT name, colid, length, prec FROM syscolumns WHERE id = OBJECT_ID('p') ORDER BY colid => @name,1,18,9; @n,2,4,10
    CREATE TABLE t (id int IDENTITY, s nvarchar(max), b binary(3)) SELECT status, prec FROM syscolumns WHERE id = OBJECT_ID('t') ORDER BY colid => 128,10; 8,-1; 8,3
    CREATE TABLE t (a int CONSTRAINT k PRIMARY KEY, b int INDEX i) CREATE TABLE heap (a int) SELECT name, stats_id FROM sys.stats ORDER BY 2 => k,1; i,2
    SELECT COUNT(*), MAX(mirroring_role) FROM sys.database_mirroring WHERE database_id = DB_ID() => 1,NULL
    CREATE TABLE [a]]b] (n int) CREATE SYNONYM s FOR dbo.[a]]b] SELECT base_object_name, CAST(OBJECTPROPERTYEX(object_id, 'BaseType') AS char(1)) FROM sys.synonyms => [dbo].[a]]b],U
    CREATE VIEW v AS SELECT stats_generation_method FROM sys.stats => Msg 40514
    CREATE PROCEDURE p AS SELECT protocol_version FROM sys.dm_exec_connections GO EXEC p => Msg 40514
    CREATE VIEW v AS SELECT nothing FROM (SELECT 1 n) d => Msg 207
""")

test_functions = scripts(r"""
    SELECT COLLATIONPROPERTY('no such thing', 'CodePage'), COLLATIONPROPERTY('Latin1_General_CI_AS', 'CodePage') => NULL,1252
    DECLARE @page sql_variant = COLLATIONPROPERTY('Greek_CI_AS', 'CodePage') => Msg 40514
    DECLARE @port sql_variant = CONNECTIONPROPERTY('local_tcp_port') => Msg 40514
    CREATE TABLE t (a int INDEX i) GO DECLARE @n int = INDEXPROPERTY(OBJECT_ID('t'), 'i', 'IndexDepth') => Msg 40514
    BEGIN TRAN EXEC sp_getapplock 'r', 'Shared' EXEC sp_getapplock 'r', 'IntentExclusive' SELECT APPLOCK_MODE('public', 'r', 'Transaction') COMMIT => SharedIntentExclusive
""")

test_procedures = scripts(r"""
    CREATE TYPE phone FROM varchar(9) GO CREATE TABLE t (id int IDENTITY, p phone NOT NULL, PRIMARY KEY (id, p)) EXEC sp_special_columns 't' => 1,id,4,int identity,10,4,0,1; 1,p,12,phone,9,9,NULL,1
    CREATE TABLE t (n int) EXEC sp_addextendedproperty 'note', 'x', 'schema ', 'dbo', 'table ', 't' SELECT name FROM sys.extended_properties => note
    EXEC sp_refreshview 'nothing' => Msg 15165
    SET TRANSACTION ISOLATION LEVEL REPEATABLE WRITE => Msg 102
""")


def test_columns_and_parameters_are_listed_with_their_alias_types(database):
    database.execute("CREATE TYPE amount FROM money")
    database.execute("CREATE TABLE t (a amount, n int NOT NULL)")
    database.execute("CREATE PROCEDURE p @a amount AS RETURN")
    assert [(row[5], row[18]) for row in database.rows("EXEC sp_columns 't'")] == [("amount", 110), ("int", 56)]
    assert [(row[6], row[19]) for row in database.rows("EXEC sp_sproc_columns 'p'")] == [("int", 56), ("amount", 110)]
