"""Procedures, functions, views, triggers, temporary tables and sequences."""

# ruff: noqa: E501

from tests.support.transcripts import scripts

test_procedures = scripts(
    r"""
    DECLARE @r int, @o int = 10 EXEC @r = p 1, @o OUTPUT SELECT @r, @o => 2,13
    DECLARE @o int = 10 EXEC p @by = 5, @total = @o OUT, @a = 1 SELECT @o => 16
    DECLARE @o int = 10 EXEC p 1, @o, DEFAULT SELECT @o => 10
    DECLARE @name sysname = 'dbo.p', @r int EXEC @r = @name 1, 1, '7' SELECT @r => 7
    p 1, 2 SELECT 'called' => called
    EXEC p 1 EXEC p 1, 2, 3, 4 EXEC p 1, 2, @nope = 1 EXEC p 1, 2, @a = 1 EXEC p 'x', 1 => Msg 201 | Msg 8144 | Msg 8145 | Msg 8143 | Msg 8114
    DECLARE @o int EXEC p @o OUTPUT, 1 => Msg 8162
    EXEC p @a = 1, 2 => Msg 119
    EXEC p 1 + 1, 2 => Msg 102
    CREATE PROC q @s varchar(3) AS SELECT @s GO EXEC q 'abcdef' EXEC q bare => abc | bar
    CREATE PROC q @o int OUTPUT AS SET @o = 1; THROW 50000, 'x', 1 GO DECLARE @o int BEGIN TRY EXEC q @o OUT END TRY BEGIN CATCH SELECT @o, ERROR_PROCEDURE() END CATCH => NULL,q
    CREATE PROC q AS PRINT 1 / 0 GO DECLARE @r int EXEC @r = q SELECT @r => Msg 8134 | -6
    CREATE PROC q AS EXEC q GO EXEC q => Msg 217
    CREATE PROC q AS SELECT @@NESTLEVEL, OBJECT_NAME(@@PROCID) GO EXEC q => 1,q
    CREATE PROC q AS SET NOCOUNT ON SET DATEFIRST 3 GO EXEC q SELECT @@OPTIONS & 512, @@DATEFIRST => 0,7
    CREATE PROC q AS SELECT a FROM later GO CREATE TABLE later (a int) EXEC q GO ALTER TABLE later ADD b int INSERT later (a) VALUES (4) EXEC q => - | 4
    CREATE TABLE t (a int) GO CREATE PROC q AS SELECT b FROM t GO SELECT OBJECT_ID('q') => Msg 207 | NULL
    CREATE OR ALTER PROC p AS SELECT 1 GO ALTER PROC p AS SELECT 2 GO EXEC p DROP PROC p EXEC p => 2 | Msg 2812
    CREATE PROC p AS RETURN GO ALTER PROC q AS RETURN GO PRINT 1 CREATE PROC q AS RETURN => Msg 2714 | Msg 208 | Msg 111
    CREATE PROC q AS USE master => Msg 154
    CREATE PROC #q AS SELECT 1 GO EXEC #q => 1
    CREATE PROC q AS SELECT 1 a GO EXEC q WITH RESULT SETS ((b float)) EXEC q WITH RESULT SETS NONE => 1.0 | Msg 11535
    CREATE PROC q AS SELECT 1 SELECT 2 GO DECLARE @t TABLE (a int) INSERT @t EXEC q SELECT @@ROWCOUNT, SUM(a) FROM @t => 2,3
    DECLARE @t TABLE (a int) INSERT @t EXEC ('SELECT @@TRANCOUNT') SELECT a, @@TRANCOUNT FROM @t INSERT @t EXEC ('COMMIT') => 1,0 | Msg 3916
    CREATE TABLE t (a int) INSERT t EXEC ('SELECT 1, 2') GO INSERT t EXEC ('INSERT t EXEC (''SELECT 1'')') => Msg 213 | Msg 8164
    """,
    "CREATE PROCEDURE p @a int, @total int OUTPUT, @by int = 2 AS SET @total += @a + @by RETURN @by",
)

test_dynamic_sql = scripts(r"""
    DECLARE @a varchar(9) = 'SELECT ' EXEC (@a + '1') => 1
    DECLARE @a int = 1 EXEC ('SELECT @a') => Msg 137
    DECLARE @o int EXEC sp_executesql N'SET @o = @a * 2', N'@a int, @o int OUTPUT', 4, @o OUTPUT SELECT @o => 8
    EXEC sp_executesql 'SELECT 1' EXEC sp_executesql N'SELECT @a', N'@a int' => Msg 214 | Msg 8178
    EXEC ('USE master SELECT DB_NAME()') SELECT LEFT(DB_NAME(), 4) EXEC msdb.sys.sp_executesql N'SELECT DB_NAME()' => master | test | msdb
    DECLARE @h int EXEC sp_prepare @h OUT, N'@a int', N'SELECT @a' EXEC sp_execute @h, 5 EXEC sp_unprepare @h EXEC sp_execute @h, 5 => 5 | Msg 8179
    DECLARE @h int EXEC sp_prepare @h OUT, N'@a int', N'SELECT @a', 1 => -
    EXEC ('SELECT 1') AT elsewhere => Msg 40514
""")

test_functions_and_views = scripts(
    r"""
    CREATE FUNCTION f (@n int, @by int = 1) RETURNS varchar(9) AS BEGIN RETURN @n + @by END GO SELECT dbo.f(a, DEFAULT) + '!' FROM t DECLARE @r varchar(9) EXEC @r = f 5 SELECT @r => 2!; 3! | 6
    CREATE FUNCTION f (@n int) RETURNS bigint AS BEGIN IF @n < 2 RETURN 1 RETURN @n * dbo.f(@n - 1) END GO SELECT dbo.f(5) => 120
    CREATE FUNCTION f (@n int) RETURNS sql_variant AS BEGIN RETURN CAST(@n AS sql_variant) END GO SELECT dbo.f(5) => 5
    CREATE FUNCTION f (@n int) RETURNS int WITH RETURNS NULL ON NULL INPUT AS BEGIN RETURN 1 END GO SELECT dbo.f(NULL) => NULL
    CREATE FUNCTION f () RETURNS int AS BEGIN RETURN (SELECT MAX(a) FROM t) END GO INSERT t SELECT dbo.f() + a FROM t SELECT a FROM t => 1; 2; 3; 4
    CREATE FUNCTION f (@min int) RETURNS TABLE AS RETURN SELECT a FROM t WHERE a >= @min GO SELECT t.a, f.a FROM t CROSS APPLY f(t.a) f => 1,1; 1,2; 2,2
    CREATE FUNCTION f (@n int) RETURNS @r TABLE (id int IDENTITY, n int) AS BEGIN WHILE @n > 0 BEGIN INSERT @r VALUES (@n) SET @n -= 1 END RETURN END GO SELECT id, n FROM t CROSS APPLY f(a) => 1,1; 1,2; 2,1
    CREATE FUNCTION f () RETURNS int AS BEGIN DELETE t RETURN 1 END GO CREATE FUNCTION f () RETURNS int AS BEGIN SELECT 1 RETURN 1 END GO CREATE FUNCTION f () RETURNS int AS BEGIN IF 1 = 1 RETURN 1 END => Msg 443 | Msg 444 | Msg 455
    CREATE FUNCTION f () RETURNS int AS BEGIN RETURN 1 END GO SELECT f() GO SELECT dbo.f(1) => Msg 195 | Msg 8144
    CREATE FUNCTION f () RETURNS int AS BEGIN DECLARE @t TABLE (a int) INSERT @t OUTPUT inserted.a INTO t VALUES (1) RETURN 1 END => Msg 443
    CREATE VIEW v (b) AS SELECT a FROM t WHERE a > 1 WITH CHECK OPTION GO INSERT v VALUES (5) INSERT v VALUES (0) DELETE v WHERE b = 2 SELECT b FROM v => Msg 550 | 5
    CREATE VIEW v AS SELECT a + 1 FROM t GO CREATE VIEW v AS SELECT a FROM t ORDER BY a GO CREATE VIEW v AS SELECT a FROM absent => Msg 4511 | Msg 1033 | Msg 208
    CREATE VIEW v WITH SCHEMABINDING AS SELECT a FROM dbo.t GO DROP TABLE t DROP TABLE v DROP VIEW v DROP TABLE t => Msg 3729 | Msg 3705
    CREATE VIEW v AS SELECT * FROM t GO ALTER TABLE t ADD b int GO SELECT * FROM v GO EXEC sp_refreshview 'v' GO SELECT * FROM v => 1; 2 | 1,NULL; 2,NULL
    CREATE VIEW v AS SELECT a FROM t GO ALTER VIEW v AS SELECT a FROM v GO SELECT a FROM v => Msg 217
    CREATE SYNONYM s FOR dbo.t CREATE SYNONYM d FOR master.sys.databases GO INSERT s VALUES (3) SELECT COUNT(*) FROM s SELECT name FROM d WHERE database_id = 1 => 3 | master
    CREATE SYNONYM s FOR absent GO SELECT * FROM s => Msg 5313
    """,
    "CREATE TABLE t (a int PRIMARY KEY) INSERT t VALUES (1), (2)",
)

test_triggers = scripts(
    r"""
    CREATE TRIGGER g ON t AFTER UPDATE AS SELECT @@ROWCOUNT, d.a, i.a FROM inserted i JOIN deleted d ON d.id = i.id GO UPDATE t SET a += 10 => 2,1,11; 2,2,12
    CREATE TRIGGER g ON t FOR DELETE AS PRINT 'fired' GO DELETE t WHERE 1 = 0 TRUNCATE TABLE t => 'fired'
    CREATE TRIGGER g ON t AFTER UPDATE AS IF UPDATE(a) PRINT 'a' ELSE PRINT 'b' GO UPDATE t SET a = a UPDATE t SET b = 1 => 'a' | 'b'
    CREATE TRIGGER g ON t AFTER INSERT AS INSERT audit SELECT a FROM inserted GO INSERT t (a) VALUES (7) SELECT SCOPE_IDENTITY(), @@IDENTITY, @@ROWCOUNT => 3,100,1
    CREATE TRIGGER g ON t INSTEAD OF INSERT AS INSERT t (a) SELECT a * 2 FROM inserted GO INSERT t (a) VALUES (7) SELECT MAX(a) FROM t => 14
    CREATE TRIGGER g ON t AFTER INSERT AS ROLLBACK GO INSERT t (a) VALUES (7) PRINT 'no' GO SELECT COUNT(*) FROM t => Msg 3609 | 2
    CREATE TRIGGER g ON t AFTER INSERT AS ROLLBACK INSERT audit VALUES (1) GO INSERT t (a) VALUES (7) GO SELECT COUNT(*) FROM t SELECT a FROM audit => Msg 3609 | 2 | 1
    CREATE TRIGGER g ON t AFTER INSERT AS COMMIT GO INSERT t (a) VALUES (7) GO SELECT COUNT(*) FROM t => Msg 3609 | 3
    CREATE TRIGGER g ON t AFTER INSERT AS PRINT 'g' GO CREATE TRIGGER h ON t AFTER INSERT AS ROLLBACK GO INSERT t (a) VALUES (7) GO SELECT COUNT(*) FROM t => 'g' | Msg 3609 | 2
    CREATE TRIGGER g ON t AFTER INSERT AS THROW 50001, 'x', 1 GO BEGIN TRAN DELETE t INSERT t (a) VALUES (7) GO SELECT @@TRANCOUNT, COUNT(*) FROM t => Msg 50001 | 0,2
    CREATE TRIGGER g ON t AFTER INSERT AS RAISERROR('x', 16, 1) GO INSERT t (a) VALUES (7) SELECT COUNT(*) FROM t => Msg 50000 | 3
    CREATE TRIGGER g ON t AFTER INSERT AS PRINT 1 / 0 GO BEGIN TRY INSERT t (a) VALUES (7) END TRY BEGIN CATCH SELECT ERROR_PROCEDURE(), @@TRANCOUNT, COUNT(*) FROM t END CATCH => g,0,2
    CREATE TRIGGER g ON t AFTER UPDATE AS UPDATE t SET b = ISNULL(b, 0) + 1 SELECT @@TRANCOUNT, TRIGGER_NESTLEVEL() GO UPDATE t SET a = 0 SELECT b FROM t => 1,1 | 1; 1
    CREATE TRIGGER g ON t AFTER DELETE AS PRINT 'g' GO CREATE TRIGGER h ON t AFTER DELETE AS PRINT 'h' GO EXEC sp_settriggerorder 'h', 'First', 'DELETE' DELETE t; DISABLE TRIGGER h ON t DELETE t => 'h' | 'g' | 'g'
    CREATE VIEW v AS SELECT SUM(a) total FROM t GO CREATE TRIGGER g ON v INSTEAD OF INSERT AS INSERT audit SELECT total FROM inserted GO INSERT v VALUES (5) SELECT a FROM audit => 5
    CREATE TRIGGER g ON t AFTER INSERT AS DELETE inserted => Msg 286
    CREATE TRIGGER g ON DATABASE FOR CREATE_TABLE AS PRINT 1 => Msg 40514
    """,
    "CREATE TABLE t (id int IDENTITY, a int, b int) INSERT t (a) VALUES (1), (2) CREATE TABLE audit (id int IDENTITY(100, 1), a int)",
)

test_temporary_tables_and_table_types = scripts(r"""
    CREATE TABLE #t (a int) INSERT #t VALUES (1) GO EXEC ('SELECT a FROM #t') SELECT SIGN(ABS(OBJECT_ID('tempdb..#t'))), OBJECT_ID('#t') => 1 | 1,NULL
    EXEC ('SELECT 1 a INTO #t') GO SELECT * FROM #t => Msg 208
    SELECT 1 a INTO #t EXEC ('SELECT 2 b INTO #t SELECT * FROM #t') SELECT * FROM #t => 2 | 1
    CREATE TABLE #t (a int) DROP TABLE #t CREATE TABLE #t (b int) => Msg 2714
    CREATE PROC p @n int AS CREATE TABLE #t (id int IDENTITY, a int) INSERT #t VALUES (@n) IF @n > 1 EXEC p 1 SELECT * FROM #t GO EXEC p 2 EXEC p 1 => 1,1 | 1,2 | 1,1
    CREATE PROC p AS SELECT * INTO #copy FROM #given SELECT * FROM #copy GO SELECT 1 a INTO #given EXEC p DROP TABLE #given GO SELECT 'x' a, 2 b INTO #given EXEC p => 1 | x,2
    DECLARE @t TABLE (a int PRIMARY KEY, b AS a * 2, c int DEFAULT 5 CHECK (c > 0)) INSERT @t (a) VALUES (1) INSERT @t (a) VALUES (2), (1) INSERT @t VALUES (3, 0) SELECT * FROM @t => Msg 2627 | Msg 547 | 1,2,5
    DECLARE @t TABLE (a int) EXEC ('SELECT * FROM @t') => Msg 1087
    CREATE TYPE list AS TABLE (a int) GO CREATE PROC p @l list READONLY AS SELECT SUM(a) FROM @l GO DECLARE @l list INSERT @l VALUES (1), (2) EXEC p @l EXEC p EXEC sp_executesql N'SELECT COUNT(*) FROM @x', N'@x list READONLY', @l DROP TYPE list => 3 | NULL | 2 | Msg 3732
    CREATE TYPE list AS TABLE (a int) GO CREATE PROC p @l list AS RETURN GO CREATE PROC p @l list READONLY AS DELETE @l => Msg 352 | Msg 10700
    CREATE TYPE list AS TABLE (a int) GO CREATE FUNCTION f (@l list READONLY) RETURNS @r TABLE (b int) AS BEGIN INSERT @r SELECT a FROM @l RETURN END GO CREATE FUNCTION g (@l list READONLY) RETURNS TABLE AS RETURN SELECT b FROM f(@l) GO DECLARE @l list INSERT @l VALUES (4) SELECT * FROM g(@l) => 4
    CREATE TYPE code FROM char(3) NOT NULL GO CREATE TABLE t (c code) INSERT t VALUES (NULL) DECLARE @c code = 'abcd' SELECT @c => Msg 515 | abc
""")

test_sequences = scripts(r"""
    CREATE SEQUENCE s AS int START WITH 5 INCREMENT BY 2 GO BEGIN TRAN SELECT NEXT VALUE FOR s ROLLBACK SELECT NEXT VALUE FOR s => 5 | 7
    CREATE SEQUENCE s AS tinyint MINVALUE 1 MAXVALUE 2 CYCLE GO SELECT NEXT VALUE FOR s FROM (VALUES (1), (2), (3)) v (n) => 1; 2; 1
    CREATE SEQUENCE s AS tinyint START WITH 255 GO DECLARE @n int = NEXT VALUE FOR s SET @n = NEXT VALUE FOR s ALTER SEQUENCE s RESTART WITH 3 SELECT NEXT VALUE FOR s => Msg 11728 | 3
    CREATE SEQUENCE s START WITH 1 GO CREATE TABLE t (id int DEFAULT NEXT VALUE FOR s, a int) INSERT t (a) VALUES (0), (0) SELECT id FROM t SELECT current_value FROM sys.sequences DROP SEQUENCE s => 1; 2 | 2 | Msg 3729
""")
