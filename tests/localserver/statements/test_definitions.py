"""DDL, and the system views that describe its results."""

# ruff: noqa: E501

from tests.support.transcripts import scripts, transcript

SCRIPTED = """
SET ANSI_NULLS ON
 GO SET QUOTED_IDENTIFIER ON
 GO CREATE SCHEMA [Sales] AUTHORIZATION [dbo]
 GO CREATE TABLE [Sales].[Region]([Id] [int] NOT NULL PRIMARY KEY) ON [PRIMARY]
 GO CREATE TABLE [Sales].[Order Line](
    [Id] [int] IDENTITY(1,1) NOT FOR REPLICATION NOT NULL,
    [Region] [int] NULL,
    [Note] [nvarchar](max) COLLATE SQL_Latin1_General_CP1_CI_AS NULL,
    [Quantity] [smallint] NOT NULL,
    [Price] [decimal](9, 2) NOT NULL,
    [Total]  AS ([Quantity]*[Price]) PERSISTED,
    [Guid] [uniqueidentifier] ROWGUIDCOL  NOT NULL,
 CONSTRAINT [PK_Line] PRIMARY KEY CLUSTERED ([Id] ASC)
 WITH (PAD_INDEX = OFF, STATISTICS_NORECOMPUTE = OFF, IGNORE_DUP_KEY = OFF, ALLOW_ROW_LOCKS = ON,
    ALLOW_PAGE_LOCKS = ON, OPTIMIZE_FOR_SEQUENTIAL_KEY = OFF) ON [PRIMARY]
) ON [PRIMARY] TEXTIMAGE_ON [PRIMARY]
 GO CREATE NONCLUSTERED INDEX [IX_Region] ON [Sales].[Order Line] ([Region] DESC) INCLUDE([Price])
    WITH (SORT_IN_TEMPDB = OFF, DROP_EXISTING = OFF, ONLINE = OFF, FILLFACTOR = 90) ON [PRIMARY]
 GO ALTER TABLE [Sales].[Order Line] ADD  CONSTRAINT [DF_Quantity]  DEFAULT ((2)) FOR [Quantity]
 GO ALTER TABLE [Sales].[Order Line] ADD  DEFAULT (newid()) FOR [Guid]
 GO ALTER TABLE [Sales].[Order Line]  WITH CHECK ADD  CONSTRAINT [FK_Region] FOREIGN KEY([Region])
    REFERENCES [Sales].[Region] ([Id]) ON DELETE CASCADE
 GO ALTER TABLE [Sales].[Order Line] CHECK CONSTRAINT [FK_Region]
 GO ALTER TABLE [Sales].[Order Line]  WITH CHECK ADD  CONSTRAINT [CK_Price] CHECK  (([Price]>=(0)))
 GO EXEC sys.sp_addextendedproperty @name=N'MS_Description', @value=N'Net' , @level0type=N'SCHEMA',@level0name=N'Sales',
    @level1type=N'TABLE',@level1name=N'Order Line', @level2type=N'COLUMN',@level2name=N'Price'
 GO INSERT Sales.Region VALUES (1) INSERT Sales.[Order Line] (Region, Price) VALUES (1, 1.25)
"""

test_a_table_as_ssms_scripts_it = scripts(
    r"""
    SELECT Id, Quantity, Total FROM Sales.[Order Line] DELETE Sales.Region SELECT COUNT(*) FROM Sales.[Order Line] => 1,2,2.5 | 0
    UPDATE Sales.[Order Line] SET Price = -1 UPDATE Sales.[Order Line] SET Region = 2 UPDATE Sales.[Order Line] SET Quantity = NULL => Msg 547 | Msg 547 | Msg 515
    DROP TABLE Sales.Region TRUNCATE TABLE Sales.Region DROP SCHEMA Sales => Msg 3726 | Msg 4712 | Msg 3729
    SELECT name, TYPE_NAME(user_type_id), max_length, is_nullable, is_identity FROM sys.columns WHERE object_id = OBJECT_ID('Sales.[Order Line]') AND column_id IN (1, 3) => Id,int,4,False,True; Note,nvarchar,-1,True,False
    SELECT SCHEMA_NAME(schema_id), name FROM sys.tables ORDER BY 2 SELECT name, type_desc FROM sys.indexes WHERE name LIKE '__[_][LR]%' ORDER BY 1 => Sales,Order Line; Sales,Region | IX_Region,NONCLUSTERED; PK_Line,CLUSTERED
    SELECT name, OBJECT_NAME(referenced_object_id), delete_referential_action_desc FROM sys.foreign_keys SELECT definition FROM sys.check_constraints => FK_Region,Region,CASCADE | ([Price]>=(0))
    SELECT COLUMN_NAME, DATA_TYPE, NUMERIC_PRECISION, NUMERIC_SCALE, COLUMN_DEFAULT, IS_NULLABLE FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME = 'order line' AND ORDINAL_POSITION IN (4, 5) => Quantity,smallint,5,0,((2)),NO; Price,decimal,9,2,NULL,NO
    SELECT k.COLUMN_NAME, c.CONSTRAINT_TYPE FROM INFORMATION_SCHEMA.TABLE_CONSTRAINTS c JOIN INFORMATION_SCHEMA.KEY_COLUMN_USAGE k ON k.CONSTRAINT_NAME = c.CONSTRAINT_NAME WHERE c.TABLE_NAME = 'Order Line' ORDER BY 1 SELECT DELETE_RULE FROM INFORMATION_SCHEMA.REFERENTIAL_CONSTRAINTS => Id,PRIMARY KEY; Region,FOREIGN KEY | CASCADE
    SELECT type FROM sys.objects WHERE name = 'ck_price ' SELECT name FROM sys.objects WHERE object_id = OBJECT_ID('Sales.FK_Region') SELECT COUNT(*) FROM sys.objects WHERE name = 'Region' OR name = 'PK_Line' OR type = 'F' SELECT (SELECT COUNT(*) FROM sys.columns c WHERE c.object_id = t.object_id) FROM sys.tables t ORDER BY 1 => C  | FK_Region | 3 | 1; 7
    SELECT COL_LENGTH('Sales.Region', 'Id'), COLUMNPROPERTY(OBJECT_ID('Sales.Order Line'), 'Total', 'IsComputed'), OBJECTPROPERTY(OBJECT_ID('Sales.Region'), 'IsUserTable'), OBJECT_ID('Sales.Region', 'V'), OBJECT_ID('Region') => 4,1,1,NULL,NULL
    SELECT COL_NAME(major_id, minor_id), value FROM sys.extended_properties EXEC sp_updateextendedproperty 'MS_Description', 'Gross', 'SCHEMA', 'Sales', 'TABLE', 'Order Line', 'COLUMN', 'Price' SELECT objname, value FROM fn_listextendedproperty(NULL, 'SCHEMA', 'Sales', 'TABLE', 'Order Line', 'COLUMN', NULL) => Price,Net | Price,Gross
    EXEC sp_dropextendedproperty 'x' EXEC sp_addextendedproperty 'x', 1, 'SCHEMA', 'absent' EXEC sp_addextendedproperty 'x', 1 EXEC sp_addextendedproperty 'x', 1 => Msg 15217 | Msg 15135 | Msg 15233
    """,
    SCRIPTED,
)

test_creating_tables = scripts(r"""
    CREATE TABLE t (a int, A int) GO CREATE TABLE t (a int IDENTITY, b int IDENTITY) GO CREATE TABLE t (a int NULL PRIMARY KEY) GO CREATE TABLE absent.t (a int) => Msg 2705 | Msg 2744 | Msg 8111 | Msg 2760
    CREATE TABLE t (a nvarchar(max) UNIQUE) GO CREATE TABLE t (a varchar(8001)) GO CREATE TABLE t (a int REFERENCES absent) => Msg 1919 | Msg 131 | Msg 1767
    CREATE TABLE t (a int) GO CREATE TABLE u (a int REFERENCES t (a)) GO SELECT OBJECT_ID('u') => Msg 1776 | NULL
    CREATE TABLE t (a int PRIMARY KEY, b int REFERENCES t ON DELETE CASCADE) => Msg 1785
    CREATE TABLE t (a varchar(9) UNIQUE) INSERT t VALUES ('a'), (NULL) INSERT t VALUES ('A ') INSERT t VALUES (NULL) => Msg 2627 | Msg 2627
    CREATE TABLE t (a int) CREATE UNIQUE INDEX i ON t (a) WHERE a IS NOT NULL INSERT t VALUES (NULL), (NULL), (1) INSERT t VALUES (1) => Msg 2601
    CREATE TABLE t (a int PRIMARY KEY WITH (IGNORE_DUP_KEY = ON)) INSERT t VALUES (1), (1), (2) SELECT @@ROWCOUNT => 2
    CREATE TABLE t (a int) CREATE UNIQUE INDEX i ON t (a) WITH (IGNORE_DUP_KEY = ON) ALTER INDEX i ON t SET (IGNORE_DUP_KEY = OFF) INSERT t VALUES (1), (1) => Msg 2601
    CREATE TABLE t (a varchar(2)) INSERT t VALUES ('abc') INSERT t VALUES ('ab   ') SELECT a FROM t => Msg 2628 | ab
    CREATE TABLE t (a int, v rowversion) INSERT t (a) VALUES (1) DECLARE @v binary(8) = (SELECT v FROM t) UPDATE t SET a = 2 SELECT COUNT(*) FROM t WHERE v > @v => 1
    CREATE TABLE t (a int, b AS GETDATE() PERSISTED) => Msg 4936
    CREATE TABLE t (id int IDENTITY(5, 5), a int NOT NULL) INSERT t VALUES (1) SELECT * INTO u FROM t INSERT u VALUES (2) INSERT u VALUES (NULL) SELECT * FROM u => Msg 515 | 5,1; 10,2
    SELECT IDENTITY(float, 1, 1) id INTO t => Msg 2749
    SELECT IDENTITY(int, 3, 1) id, n INTO t FROM (VALUES (7), (8)) v (n) SELECT * FROM t GO SELECT 1 INTO u => 3,7; 4,8 | Msg 1038
    CREATE TABLE t (a int, s datetime2 GENERATED ALWAYS AS ROW START) => Msg 40514
""")

test_altering_tables = scripts(
    r"""
    ALTER TABLE t ADD c int NOT NULL DEFAULT 4, d int DEFAULT 5, e int DEFAULT 6 WITH VALUES, f AS a + 1 GO SELECT c, d, e, f FROM t WHERE a = 1 => 4,NULL,6,2
    ALTER TABLE t ADD c int NOT NULL => Msg 4901
    ALTER TABLE t ADD c int SELECT c FROM t => Msg 207
    ALTER TABLE t ALTER COLUMN b int GO SELECT b + 1 FROM t => 11; 11
    ALTER TABLE t ALTER COLUMN b varchar(1) GO SELECT b FROM t => Msg 2628 | 10; 10
    ALTER TABLE t DROP COLUMN a GO ALTER TABLE t DROP CONSTRAINT pk GO ALTER TABLE t DROP COLUMN a GO SELECT * FROM t => Msg 5074 | 10; 10
    ALTER TABLE t ADD UNIQUE (b) GO ALTER TABLE t ADD CHECK (a > 1) => Msg 1505 | Msg 547
    ALTER TABLE t WITH NOCHECK ADD CONSTRAINT c CHECK (a > 1) INSERT t VALUES (0, '') ALTER TABLE t NOCHECK CONSTRAINT c INSERT t VALUES (0, '') ALTER TABLE t WITH CHECK CHECK CONSTRAINT ALL SELECT COUNT(*) FROM t => Msg 547 | Msg 547 | 3
    CREATE INDEX i ON t (b) CREATE INDEX i ON t (a) ALTER INDEX i ON t DISABLE ALTER INDEX ALL ON t REBUILD DROP INDEX t.i DROP INDEX IF EXISTS i ON t DROP INDEX pk ON t => Msg 1913 | Msg 3723
    EXEC sp_rename 't.b', 'c', 'COLUMN' EXEC sp_rename 't', 'u' EXEC sp_rename 'pk', 'pk_u' GO SELECT c FROM u WHERE a = 1 SELECT name FROM sys.indexes => 10 | pk_u
    EXEC sp_rename 'absent', 'x' EXEC sp_rename 't.a', 'B' ALTER TABLE t ADD CHECK (a > 0) EXEC sp_rename 't.a', 'x', 'COLUMN' => Msg 15225 | Msg 15335 | Msg 15336
    CREATE SCHEMA s GO ALTER SCHEMA s TRANSFER t GO SELECT COUNT(*) FROM s.t SELECT * FROM t => 2 | Msg 208
    DROP TABLE IF EXISTS absent, t SELECT COUNT(*) FROM sys.objects => 0
    EXEC sp_MSforeachtable 'DELETE ?', @command2 = 'PRINT ''?''' SELECT COUNT(*) FROM t => '[dbo].[t]' | 0
    UPDATE STATISTICS t CHECKPOINT UPDATE STATISTICS absent => Msg 2706
    GOTO later UPDATE STATISTICS t later: PRINT 'a' => 'a'
    CREATE TRIGGER g ON t AFTER DELETE AS PRINT 'fired' GO UPDATE STATISTICS t DISABLE TRIGGER g ON t DELETE t PRINT 'a' => 'a'
    EXEC sp_rename 'master.dbo.t', 'u' SELECT name FROM sys.tables => Msg 15225 | t
    """,
    "CREATE TABLE t (a int CONSTRAINT pk PRIMARY KEY, b varchar(9)) INSERT t VALUES (1, '10'), (2, '10')",
)

test_describing = scripts(
    r"""
    SELECT name, system_type_name, is_nullable FROM sys.dm_exec_describe_first_result_set(N'EXEC p @n', N'@n int', 0) SELECT COUNT(*) FROM t => a,int,False; b,nvarchar(5),True | 0
    EXEC sp_describe_first_result_set N'DELETE t' EXEC sp_describe_first_result_set N'SELECT b FROM absent' => - | Msg 208
    SELECT ROUTINE_TYPE, PARAMETER_NAME, p.DATA_TYPE FROM INFORMATION_SCHEMA.ROUTINES r JOIN INFORMATION_SCHEMA.PARAMETERS p ON p.SPECIFIC_NAME = r.SPECIFIC_NAME => PROCEDURE,@n,int
    SELECT LEFT(OBJECT_DEFINITION(OBJECT_ID('p')), 13) DECLARE @t TABLE (line nvarchar(255)) INSERT @t EXEC sp_helptext p SELECT LEFT(line, 13) FROM @t => CREATE PROC p | CREATE PROC p
    SELECT OBJECTPROPERTY(OBJECT_ID('t'), 'NoSuchThing') PRINT OBJECTPROPERTY(OBJECT_ID('p'), 'IsDeterministic') => NULL | Msg 40514
    SELECT ledger_view_id FROM sys.tables GO EXEC sp_addrole NULL => Msg 40514 | Msg 15600
    SELECT * FROM sys.dm_os_wait_stats GO EXEC sp_spaceused GO EXEC xp_cmdshell 'dir' => Msg 40514 | Msg 40514 | Msg 40514
    """,
    """CREATE TABLE t (a int NOT NULL, b nvarchar(5))
    GO CREATE PROC p @n int AS SET FMTONLY OFF INSERT t VALUES (1, 'x') SELECT * FROM t""",
)


def test_a_database_as_ssms_scripts_it(database):
    name = f"[{database.name} scripted]"
    options = """COMPATIBILITY_LEVEL = 150, ANSI_NULL_DEFAULT OFF, AUTO_UPDATE_STATISTICS ON, CURSOR_DEFAULT GLOBAL, DISABLE_BROKER,
        TRUSTWORTHY OFF, PARAMETERIZATION SIMPLE, RECOVERY FULL, MULTI_USER, FILESTREAM( NON_TRANSACTED_ACCESS = OFF ),
        TARGET_RECOVERY_TIME = 60 SECONDS, QUERY_STORE (OPERATION_MODE = READ_WRITE), READ_WRITE"""
    script = rf"""CREATE DATABASE {name} CONTAINMENT = NONE
        ON PRIMARY (NAME = N'data', FILENAME = N'C:\Data\x.mdf', SIZE = 8192KB, MAXSIZE = UNLIMITED, FILEGROWTH = 65536KB)
        LOG ON (NAME = N'log', FILENAME = N'C:\Data\x.ldf', FILEGROWTH = 10%) WITH CATALOG_COLLATION = DATABASE_DEFAULT, LEDGER = OFF
        GO IF (1 = FULLTEXTSERVICEPROPERTY('IsFullTextInstalled')) BEGIN EXEC {name}.[dbo].[sp_fulltext_database] @action = 'enable' END
        {"".join(f" GO ALTER DATABASE {name} SET {option}" for option in options.split(","))}
        GO EXEC sys.sp_db_vardecimal_storage_format N'x', N'ON'
        GO SELECT compatibility_level, recovery_model_desc FROM sys.databases WHERE QUOTENAME(name) = '{name}'"""
    assert transcript(database.connection, script) == "150,FULL"


def test_several_databases(database):
    other = f"{database.name}_other"
    script = f"""
        CREATE DATABASE {other} COLLATE Latin1_General_CS_AS GO CREATE TABLE {other}.dbo.t (a varchar(9) PRIMARY KEY)
        CREATE TABLE t (n int) INSERT t VALUES (1) INSERT {other}..t VALUES ('a'), ('A')
        SELECT a, n FROM {other}.dbo.t CROSS JOIN t WHERE a = 'A'
        GO USE {other} GO CREATE PROC p AS SELECT DB_NAME(), COUNT(*) FROM t
        GO DROP DATABASE {other} USE {database.name} EXEC {other}.dbo.p
        GO ALTER DATABASE {other} SET READ_ONLY GO DELETE {other}..t
        GO DROP DATABASE {other} GO SELECT * FROM {other}..t GO USE {other} GO SELECT * FROM linked.db.dbo.t"""
    expected = f"A,1 | Msg 3702 | {other},2 | Msg 3906 | Msg 208 | Msg 911 | Msg 40514"
    assert transcript(database.connection, script) == expected


def test_openjson_gives_json_under_any_collation(database):
    script = f"""ALTER DATABASE {database.name} COLLATE Latin1_General_CS_AS
        GO SELECT a FROM OPENJSON('{{"a": [1]}}') WITH (a nvarchar(max) AS JSON)"""
    assert transcript(database.connection, script) == "[1]"
