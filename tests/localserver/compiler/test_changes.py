"""INSERT, UPDATE, DELETE and MERGE, one script to a line with its last result."""

# ruff: noqa: E501

from tests.support.answers import cases


@cases(r"""
    INSERT emp (name, hired) OUTPUT inserted.name, inserted.hired VALUES ('a', DEFAULT), ('b', '20210203') => a,2020-01-01; b,2021-02-03
    CREATE TABLE t (id int IDENTITY(5, 2), a int DEFAULT 3, b AS a * id, v rowversion) INSERT t DEFAULT VALUES INSERT t (a) VALUES (1) SELECT id, b, SCOPE_IDENTITY() FROM t => 5,15,7; 7,7,7
    CREATE TABLE t (id int IDENTITY, name varchar(9)) INSERT t SELECT name FROM dept ORDER BY name SELECT * FROM t => 1,Legal; 2,ops; 3,Sales
    INSERT TOP (2) dept SELECT id + 10, name + '2' FROM dept SELECT @@ROWCOUNT => 2
    SELECT IDENTITY(int, 1, 1) n, name INTO t FROM dept WHERE id = 2 INSERT t VALUES ('x') SELECT * FROM t => 1,ops; 2,x
    INSERT dept VALUES (9) => Msg 213
    INSERT dept (id) VALUES (9, 'x') => Msg 110
    INSERT dept (id, name) SELECT 9 => Msg 120
    INSERT dept (id, id) VALUES (9, 9) => Msg 264
    INSERT dept VALUES (9, NULL) => Msg 515
    INSERT dept VALUES (9, 'SALES ') => Msg 2627
    INSERT dept VALUES (9, REPLICATE('x', 21)) => Msg 2628
    INSERT emp (name, pay) VALUES ('a', 0) => Msg 547
    INSERT emp (name, dept) VALUES ('a', 1), ('b', 2), ('c', 9) => Msg 547
    INSERT emp (id, name) VALUES (9, 'a') => Msg 544
    BEGIN TRY INSERT dept VALUES (8, 'x'), (1, 'y') END TRY BEGIN CATCH SELECT COUNT(*) FROM dept END CATCH => 3
""")
def test_insert(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    UPDATE emp SET pay *= 2, boss = pay OUTPUT deleted.pay, inserted.pay, inserted.boss WHERE id = 2 => 80,160,80
    UPDATE e SET name = d.name OUTPUT inserted.name, d.id FROM emp e JOIN dept d ON d.id = e.dept WHERE e.id = 3 => ops,2
    UPDATE dept SET name = name + '!' FROM dept d JOIN emp ON emp.dept = d.id SELECT @@ROWCOUNT => Msg 209
    UPDATE dept SET name = d.name + '!' FROM dept d JOIN emp ON emp.dept = d.id SELECT @@ROWCOUNT => 2
    UPDATE TOP (1) emp SET boss = 9 SELECT COUNT(*) FROM emp WHERE boss = 9 => 1
    DECLARE @n int = 10 UPDATE emp SET @n = boss = @n + 1 SELECT MAX(boss), @n FROM emp => 14,14
    DECLARE @n int = 0 UPDATE emp SET boss = @n, @n = @n + id SELECT boss FROM emp => 1; 3; 6; 10
    DECLARE @t TABLE (id int PRIMARY KEY) INSERT @t VALUES (1), (2) UPDATE @t SET id = id + 1 SELECT id FROM @t => 2; 3
    DECLARE @t TABLE (old nvarchar(20)) UPDATE emp SET name = 'x' OUTPUT deleted.name INTO @t WHERE id = 1 SELECT * FROM @t => Ann
    UPDATE emp SET id = 1 => Msg 8102
    UPDATE emp SET pay = SUM(pay) => Msg 157
    UPDATE emp SET name = NULL => Msg 515
    UPDATE dept SET id = 9 WHERE id = 1 => Msg 547
    UPDATE dept SET id = 3 - id WHERE id < 3 SELECT name FROM dept WHERE id = 1 => ops
    UPDATE emp SET pay = 1 OUTPUT name => Msg 207
""")
def test_update(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    DELETE e OUTPUT deleted.name FROM emp e LEFT JOIN dept d ON d.id = e.dept WHERE d.id IS NULL => Di
    DELETE e FROM dept d LEFT JOIN emp e ON d.id = e.dept SELECT @@ROWCOUNT => 3
    WITH d AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY pay ORDER BY id) n FROM emp) DELETE d WHERE n > 1 SELECT id FROM emp => 1; 2; 4
    DELETE TOP (50) PERCENT FROM emp SELECT COUNT(*) FROM emp => 2
    DELETE dept WHERE id = 2 => Msg 547
    CREATE TABLE a (k char PRIMARY KEY) CREATE TABLE b (k char REFERENCES a ON DELETE CASCADE ON UPDATE CASCADE, id int PRIMARY KEY) CREATE TABLE c (b int REFERENCES b ON DELETE SET NULL) INSERT a VALUES ('x'), ('y') INSERT b VALUES ('X', 1), ('y', 2) INSERT c VALUES (1), (2) UPDATE a SET k = 'z' WHERE k = 'x' DELETE a WHERE k = 'y' SELECT c.b, b.k FROM c LEFT JOIN b ON b.id = c.b => 1,z; NULL,NULL
    CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES t) INSERT t VALUES (1, 2), (2, NULL) DELETE t SELECT @@ROWCOUNT => 2
""")
def test_delete(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    MERGE dept t USING (VALUES (1, 'a'), (2, 'ops'), (4, 'd')) s (id, name) ON s.id = t.id WHEN MATCHED AND s.name <> t.name THEN UPDATE SET name = s.name WHEN NOT MATCHED THEN INSERT VALUES (id, name) WHEN NOT MATCHED BY SOURCE THEN DELETE OUTPUT $action, deleted.name, inserted.name, s.id; => UPDATE,Sales,a,1; INSERT,NULL,d,4; DELETE,Legal,NULL,NULL
    MERGE emp USING dept d ON d.id = emp.id WHEN MATCHED AND d.id = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET boss = 6 / (d.id - 1); SELECT @@ROWCOUNT, SUM(boss) FROM emp => 3,12
    MERGE dept t USING emp s ON s.dept = t.id WHEN MATCHED THEN UPDATE SET name = s.name; => Msg 8672
    INSERT dept SELECT id + 10, old FROM (MERGE dept t USING (SELECT 3 id) s ON s.id = t.id WHEN MATCHED THEN UPDATE SET name = 'new' OUTPUT s.id, deleted.name) m (id, old); SELECT name FROM dept WHERE id > 2 => new; Legal
    MERGE dept t USING emp s ON s.id = t.id WHEN MATCHED THEN DELETE => Msg 10713
""")
def test_merge(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    CREATE VIEW v AS SELECT e.name n, d.name d, pay * 2 p FROM emp e JOIN dept d ON d.id = e.dept GO UPDATE v SET n = 'x' WHERE d = 'ops' INSERT v (n) VALUES ('y') SELECT name FROM emp WHERE id > 2 => x; Di; y
    CREATE VIEW v AS SELECT e.name n, d.name d FROM emp e JOIN dept d ON d.id = e.dept GO UPDATE v SET n = 'x', d = 'y' => Msg 4405
    CREATE VIEW v AS SELECT pay * 2 p FROM emp GO UPDATE v SET p = 1 => Msg 4406
    CREATE VIEW v AS SELECT dept FROM emp GROUP BY dept GO DELETE v => Msg 4403
    CREATE VIEW v AS SELECT pay FROM emp WHERE pay < 90 WITH CHECK OPTION GO UPDATE v SET pay = 85 UPDATE v SET pay = 95 => Msg 550
    CREATE VIEW v AS SELECT MAX(id) id FROM dept GO CREATE TRIGGER g ON v INSTEAD OF UPDATE AS SELECT d.id, i.id FROM deleted d, inserted i GO UPDATE v SET id = id + 1 => 3,4
    CREATE TRIGGER g ON emp AFTER UPDATE AS IF UPDATE(pay) SELECT SUM(i.pay - d.pay) FROM inserted i JOIN deleted d ON d.id = i.id GO UPDATE emp SET pay += 1 => 3
    CREATE TRIGGER g ON dept INSTEAD OF INSERT AS INSERT dept SELECT id, UPPER(name) FROM inserted GO INSERT dept VALUES (9, 'x') SELECT name FROM dept WHERE id = 9 => X
    CREATE TRIGGER g ON emp AFTER DELETE AS RETURN GO DELETE emp OUTPUT deleted.id => Msg 334
""")
def test_views_and_triggers(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    DECLARE c CURSOR LOCAL FOR SELECT id FROM emp FOR UPDATE OPEN c FETCH c FETCH c UPDATE emp SET name = 'x' WHERE CURRENT OF c SELECT id FROM emp WHERE name = 'x' => 2
    DECLARE @c CURSOR SET @c = CURSOR FOR SELECT id FROM emp OPEN @c FETCH @c DELETE emp WHERE CURRENT OF @c SELECT MIN(id) FROM emp => 2
    DECLARE c CURSOR LOCAL FOR SELECT id FROM emp OPEN c DELETE emp WHERE CURRENT OF c => Msg 16931
""")
def test_where_current_of(outcome, expression, expected):
    assert outcome(expression) == expected
