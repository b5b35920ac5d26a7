"""Queries, one to a line with its rows."""

# ruff: noqa: E501

from tests.support.answers import cases


@cases(r"""
    SELECT e.name, dbo.dept.name FROM emp e JOIN dept ON dept.id = e.dept WHERE e.id = 3 => Cy,ops
    SELECT d.*, x = 1, 2 'y' FROM dept d (NOLOCK) WHERE name = 'OPS  ' => 2,ops,1,2
    SELECT $IDENTITY FROM emp WHERE name = 'di' => 4
    SELECT nope FROM emp => Msg 207
    SELECT name FROM emp, dept => Msg 209
    SELECT emp.id FROM emp e => Msg 4104
    SELECT 1 FROM emp e, dept d JOIN dept o ON o.id = e.dept => Msg 4104
    SELECT 1 FROM emp e, (SELECT e.id) x => Msg 4104
    SELECT * FROM nope => Msg 208
    SELECT * => Msg 263
    SELECT 1 FROM emp, emp => Msg 1013
    SELECT 1 FROM emp x, dept x => Msg 1011
    SELECT * FROM (SELECT 1) x => Msg 8155
    SELECT * FROM (SELECT 1 a, 2 A) x => Msg 8156
    SELECT 1 AS a FROM emp WHERE a = 1 => Msg 207
    SELECT nope(1) => Msg 195
    SELECT NEWSEQUENTIALID() => Msg 302
    SELECT STATS_DATE(1, 1) => Msg 40514
    SELECT @@CPU_BUSY => Msg 40514
    SELECT * FROM dept a, dept b WHERE a.id + 2 = b.id UNION SELECT 0, '', 9, '' ORDER BY a.id => 0,,9,; 1,Sales,3,Legal
    SELECT 1 WHERE 1 => Msg 4145
    SELECT 1 = 1 => Msg 102
""")
def test_names_resolve_as_in_sql_server(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    SELECT -100 / -100 * 10, 2 + 3 * 4 & 7, ~1 => 0,6,-2
    SELECT ISNULL(CAST(NULL AS varchar(2)), 'long'), COALESCE(CAST(NULL AS varchar(2)), 'long') => lo,long
    SELECT NULLIF(1, 1), NULLIF('a', 'b'), IIF(1 > 2, 1, 2.5), CHOOSE(2, 'a', 'b'), CHOOSE(3, 'a', 'b') => NULL,a,2.5,b,NULL
    SELECT GREATEST(1, NULL, 2.5), LEAST('b', 'A', 'C') => 2.5,A
    SELECT CASE WHEN id > 0 THEN 1 ELSE 1 / 0 END FROM dept WHERE id = 1 => 1
    SELECT CASE dept WHEN 1 THEN 'one' WHEN NULL THEN 'null' END FROM emp => one; one; NULL; NULL
    SELECT CASE WHEN 1 = 1 THEN NULL END => Msg 8133
    SELECT id / 0 FROM dept => Msg 8134
    SELECT 1 FROM dept WHERE name = 1 => Msg 245
    SELECT id FROM dept WHERE name = 'OPS' COLLATE Latin1_General_CS_AS => -
    SELECT 1 WHERE 'a' COLLATE Latin1_General_CS_AS = 'a' COLLATE Latin1_General_CI_AS => Msg 468
    SELECT id FROM emp WHERE pay IN (80, 100.5) AND name LIKE '[a-b]%' => 1; 2
    SELECT id FROM emp WHERE pay NOT BETWEEN 1 AND 80 OR pay IS NULL => 1; 4
    SELECT id FROM emp WHERE dept NOT IN (1, NULL) => -
    SELECT id FROM emp WHERE dept IS DISTINCT FROM 1 => 3; 4
    SELECT COUNT(DISTINCT x) FROM (SELECT NEWID() x FROM emp) t => 4
    SELECT COUNT(DISTINCT x) FROM (SELECT RAND() x FROM emp) t => 1
    SELECT {fn UCASE('a')}, YEAR({d '2021-03-04'}) => A,2021
    SELECT {fn MONTHNAME({d '2020-03-02'})}, {fn QUARTER('20200701')} => March,3
""")
def test_expressions(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    SELECT d.name, e.name FROM dept d LEFT JOIN emp e ON e.dept = d.id AND e.pay > 90 ORDER BY 1 => Legal,NULL; ops,NULL; Sales,Ann
    SELECT COUNT(*), COUNT(e.id), COUNT(d.id) FROM dept d FULL JOIN emp e ON e.dept = d.id => 5,4,4
    SELECT COUNT(*) FROM dept x, emp e RIGHT JOIN dept d ON e.dept = d.id => 12
    SELECT d.id, b.name FROM dept d LEFT JOIN emp e JOIN emp b ON b.id = e.boss ON e.dept = d.id ORDER BY 1 => 1,Ann; 2,Ann; 3,NULL
    SELECT d.id, t.name FROM dept d OUTER APPLY (SELECT TOP 1 name FROM emp WHERE dept = d.id ORDER BY pay) t ORDER BY 1 => 1,bob; 2,Cy; 3,NULL
    SELECT v.n FROM dept CROSS APPLY (VALUES (id), (id * 10)) v (n) WHERE id = 2 => 2; 20
    SELECT COUNT(*) FROM dept d CROSS APPLY (SELECT TOP (d.id) id FROM emp) t => 6
    SELECT b.y FROM dept CROSS APPLY (SELECT id + 1 AS x) a CROSS APPLY (SELECT x * 2 AS y) b ORDER BY 1 => 4; 6; 8
    SELECT d.id, c.x FROM dept d LEFT JOIN (emp e CROSS APPLY (SELECT 7 AS x) c) ON e.id = d.id + 2 ORDER BY 1 => 1,7; 2,7; 3,NULL
""")
def test_joins(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    SELECT (SELECT name FROM dept WHERE id = e.dept) FROM emp e => Sales; Sales; ops; NULL
    SELECT (SELECT name FROM dept) => Msg 512
    SELECT (SELECT id, name FROM dept) => Msg 116
    SELECT id FROM dept WHERE NOT EXISTS (SELECT 1 / 0 FROM emp WHERE dept = dept.id) => 3
    SELECT id FROM dept WHERE id NOT IN (SELECT dept FROM emp) => -
    SELECT id FROM dept WHERE name IN (SELECT 'SALES' UNION SELECT 'x') => 1
    SELECT id FROM dept WHERE id > ALL (SELECT dept FROM emp WHERE dept > 0) => 3
    SELECT id FROM dept WHERE NOT id < ANY (SELECT dept FROM emp) => -
    SELECT (SELECT MAX(v) FROM (VALUES (id), (boss)) t (v)) FROM emp WHERE id > 2 => 3; 4
    SELECT * FROM (SELECT id FROM dept ORDER BY id) t => Msg 1033
""")
def test_subqueries(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    SELECT COUNT(*), COUNT(pay), COUNT(DISTINCT pay), SUM(pay), AVG(pay), AVG(id), MIN(name), MAX(name) FROM emp => 4,3,2,260.5,86.833333,2,Ann,Di
    SELECT COUNT(*), SUM(id), MAX(name) FROM emp WHERE id < 0 => 0,NULL,NULL
    SELECT SUM(x), AVG(x) FROM (VALUES (CAST(-7 AS bigint)), (2)) t (x) => -5,-2
    SELECT SUM(CAST(x AS decimal(18, 0))) FROM (SELECT 900000000000000000 x FROM emp, dept) t => 10800000000000000000
    SELECT SUM(2147483647) FROM emp => Msg 8115
    SELECT VAR(id), STDEVP(id * 0 + 1) FROM dept => 1.0,0.0
    SELECT STRING_AGG(name, '/') WITHIN GROUP (ORDER BY name DESC) FROM emp => Di/Cy/bob/Ann
    SELECT COUNT(*) FROM (VALUES ('a'), ('A '), ('b')) t (x) GROUP BY x ORDER BY x => 2; 1
    SELECT dept + 1, SUM(pay) FROM emp GROUP BY dept + 1 HAVING COUNT(*) > 1 => 2,180.5
    SELECT dept, (SELECT COUNT(*) FROM dept WHERE id <= MAX(e.id)) FROM emp e GROUP BY dept ORDER BY dept => NULL,3; 1,2; 2,3
    SELECT dept, GROUPING(dept), COUNT(*) FROM emp GROUP BY ROLLUP (dept) ORDER BY 2, 1 => NULL,0,1; 1,0,2; 2,0,1; NULL,1,4
    SELECT GROUPING_ID(dept, boss) g, COUNT(*) FROM emp WHERE id = 2 GROUP BY CUBE (dept, boss) ORDER BY g => 0,1; 1,1; 2,1; 3,1
    SELECT COUNT(*) FROM emp WHERE id < 0 GROUP BY GROUPING SETS ((dept), ()) => -
    SELECT 1 WHERE EXISTS (SELECT * FROM emp GROUP BY dept HAVING COUNT(*) > 1) => 1
    SELECT COUNT(*) FROM emp WHERE 1 = 0 GROUP BY () => -
    SELECT 1 FROM emp GROUP BY () => 1
    SELECT name FROM emp GROUP BY dept => Msg 8120
    SELECT dept FROM emp GROUP BY dept HAVING pay > 1 => Msg 8121
    SELECT COUNT(*) FROM emp ORDER BY id => Msg 8127
    SELECT id FROM emp WHERE COUNT(*) > 1 => Msg 147
    SELECT MAX(COUNT(*)) FROM emp => Msg 130
    SELECT SUM(name) FROM emp => Msg 8117
    SELECT 1 FROM emp GROUP BY 1 => Msg 164
""")
def test_aggregates(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    SELECT ROW_NUMBER() OVER (ORDER BY name DESC), RANK() OVER (ORDER BY pay), NTILE(3) OVER (ORDER BY id) FROM emp ORDER BY id => 4,4,1; 3,2,1; 2,2,2; 1,1,3
    SELECT SUM(pay) OVER (ORDER BY id ROWS 1 PRECEDING), AVG(id) OVER (PARTITION BY dept) FROM emp ORDER BY id => 100.5,1; 180.5,1; 160,3; 80,4
    SELECT LAG(pay, 1, 0) OVER (ORDER BY id), FIRST_VALUE(name) OVER (ORDER BY id DESC) FROM emp ORDER BY id => 0,Di; 100.5,Di; 80,Di; 80,Di
    SELECT SUM(COUNT(*)) OVER (ORDER BY dept) FROM emp GROUP BY dept ORDER BY dept => 1; 3; 4
    SELECT DISTINCT PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY id) OVER (), PERCENTILE_DISC(0.5) WITHIN GROUP (ORDER BY name) OVER () FROM emp => 2.5,bob
    SELECT ROW_NUMBER() OVER (ORDER BY (SELECT NULL)) FROM dept => 1; 2; 3
    SELECT 1 FROM emp WHERE RANK() OVER (ORDER BY id) = 1 => Msg 4108
    SELECT RANK() OVER () FROM emp => Msg 4112
""")
def test_windows(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    SELECT name FROM emp ORDER BY name DESC => Di; Cy; bob; Ann
    SELECT -id AS id FROM dept ORDER BY id => -3; -2; -1
    SELECT TOP 2 WITH TIES name FROM emp ORDER BY pay, dept - dept => Di; bob; Cy
    SELECT TOP 30 PERCENT id FROM emp ORDER BY name => 1; 2
    DECLARE @n bigint = 1 SELECT id FROM emp ORDER BY id OFFSET @n ROWS FETCH NEXT @n + 1 ROWS ONLY => 2; 3
    DECLARE @n int = -1 SELECT TOP (@n) id FROM emp => Msg 127
    SELECT DISTINCT x FROM (VALUES ('a'), ('A')) t (x) => a
    SELECT DISTINCT dept FROM emp ORDER BY pay => Msg 145
    SELECT id FROM emp ORDER BY 2 => Msg 108
    SELECT id FROM emp ORDER BY 'x' => Msg 408
""")
def test_order_and_limits(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    SELECT name FROM dept UNION SELECT 'OPS' UNION ALL SELECT 'a' ORDER BY name OFFSET 0 ROWS FETCH NEXT 2 ROWS ONLY => a; Legal
    SELECT COUNT(*) FROM (SELECT name FROM dept UNION SELECT 'OPS') t => 3
    SELECT id FROM dept EXCEPT SELECT dept FROM emp INTERSECT SELECT 1 ORDER BY 1 => 2; 3
    SELECT 1 UNION ALL SELECT 2.5 => 1; 2.5
    (SELECT TOP 1 id FROM emp ORDER BY id DESC) UNION ALL (SELECT 0) ORDER BY 1 => 0; 4
    SELECT 1 UNION SELECT 1, 2 => Msg 205
    SELECT id FROM emp UNION SELECT 1 ORDER BY id + 1 => Msg 104
""")
def test_set_operations(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    WITH a (x) AS (SELECT id FROM dept), b AS (SELECT a.x + o.x y FROM a, a o) SELECT MAX(y) FROM b => 6
    WITH t AS (SELECT id, 0 AS n FROM emp WHERE boss IS NULL UNION ALL SELECT e.id, n + 1 FROM emp e JOIN t ON e.boss = t.id) SELECT id, n FROM t ORDER BY id => 1,0; 2,1; 3,1; 4,2
    WITH t (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM t WHERE n < 100) SELECT COUNT(*) FROM t => 101
    WITH t (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM t WHERE n < 101) SELECT COUNT(*) FROM t => Msg 530
    WITH t (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM t) SELECT TOP 2 n FROM t OPTION (MAXRECURSION 0) => 0; 1
    WITH t (s) AS (SELECT 'a' UNION ALL SELECT s + 'a' FROM t) SELECT s FROM t => Msg 240
    WITH t (n) AS (SELECT 0 UNION SELECT n FROM t) SELECT n FROM t => Msg 252
""")
def test_common_tables(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    SELECT * FROM (SELECT boss, dept, pay FROM emp) s PIVOT (SUM(pay) FOR dept IN ([1], [2])) p ORDER BY boss => NULL,100.5,NULL; 1,80,80; 3,NULL,NULL
    SELECT k, v FROM (SELECT dept, boss FROM emp WHERE id IN (1, 3)) s UNPIVOT (v FOR k IN (dept, boss)) u => dept,1; dept,2; boss,1
    SELECT value, ordinal FROM STRING_SPLIT('a,,b', ',', 1) => a,1; ,2; b,3
    SELECT s.value FROM dept CROSS APPLY STRING_SPLIT(name, 'L') s WHERE id = 1 => Sa; es
    SELECT SUM(value) FROM GENERATE_SERIES(1, 100, 3) => 1717
    SELECT * FROM OPENJSON('{"a": 1, "b": [true]}') => a,1,2; b,[true],4
    SELECT * FROM OPENJSON('{"r": [{"a": 1, "o": {"x": "y"}}, {}]}', '$.r') WITH (a int, x char(1) '$.o.x', o nvarchar(max) AS JSON) => 1,y,{"x": "y"}; NULL,NULL,NULL
    CREATE FUNCTION f (@d int = 2) RETURNS TABLE RETURN SELECT name FROM emp WHERE dept = @d GO SELECT f.name FROM dept CROSS APPLY f(id) f UNION ALL SELECT * FROM f(DEFAULT) => Ann; bob; Cy; Cy
    CREATE FUNCTION f (@n int) RETURNS @t TABLE (x int) BEGIN INSERT @t VALUES (@n), (-@n) RETURN END GO SELECT x FROM dept CROSS APPLY dbo.f(id) WHERE id = 2 => 2; -2
    CREATE FUNCTION f (@d int) RETURNS int BEGIN RETURN (SELECT COUNT(*) FROM emp WHERE dept = @d) END GO SELECT dbo.f(id) FROM dept ORDER BY id => 2; 1; 0
    SELECT * FROM emp TABLESAMPLE (10 PERCENT) => Msg 40514
""")
def test_pivots_and_table_functions(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    DECLARE @s varchar(99) = '' SELECT @s += name + ';' FROM dept ORDER BY name SELECT @s, @@ROWCOUNT => Legal;ops;Sales;,3
    DECLARE @a int = 7, @b int SELECT @a = id FROM dept WHERE id < 0 SELECT @b = @a + 1, @a = @b * 2 SELECT @a, @b => 16,8
    DECLARE @a int SELECT TOP 1 @a = id FROM emp ORDER BY name DESC SELECT @a => 4
    DECLARE @a int SELECT @a = 1, 2 => Msg 141
""")
def test_assignments(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    SELECT id, name AS [a.b], pay AS [a.c] FROM emp WHERE id > 2 FOR JSON PATH, ROOT('r') => {"r":[{"id":3,"a":{"b":"Cy","c":80.00}},{"id":4,"a":{"b":"Di"}}]}
    SELECT d.id, e.name FROM dept d JOIN emp e ON e.dept = d.id ORDER BY e.id FOR JSON AUTO => [{"id":1,"e":[{"name":"Ann"},{"name":"bob"}]},{"id":2,"e":[{"name":"Cy"}]}]
    SELECT CAST(1 AS bit) b, '/"' s, (SELECT 1 x FOR JSON PATH) j FOR JSON PATH, WITHOUT_ARRAY_WRAPPER => {"b":true,"s":"\/\"","j":[{"x":1}]}
    SELECT STUFF((SELECT ',' + name FROM emp WHERE dept = d.id ORDER BY name FOR XML PATH('')), 1, 1, '') FROM dept d ORDER BY id => Ann,bob; Cy; NULL
    SELECT (SELECT 'a<' + name FROM dept WHERE id = 1 FOR XML PATH(''), TYPE).value('.', 'nvarchar(max)') => a<Sales
    SELECT id AS [@id], name AS [a/b], pay FROM emp WHERE id = 4 FOR XML PATH('e'), ROOT => <root><e id="4"><a><b>Di</b></a></e></root>
    SELECT id, name FROM dept WHERE id = 1 FOR XML RAW => <row id="1" name="Sales"/>
    DECLARE @x xml = '<r k="9"><i v="1">a</i><i v="2">b</i></r>' SELECT n.value('@v', 'int'), n.value('.', 'char'), n.value('../@k', 'int') FROM @x.nodes('/r/i') t (n) => 1,a,9; 2,b,9
    DECLARE @x xml = '<r><i>a</i></r>', @v char = 'a' SELECT @x.exist('/r/i[. = sql:variable("@v")]'), @x.query('//i') => True,<i>a</i>
    DECLARE @x xml = '<r/>' SELECT @x.value('/r', 'int') => Msg 2389
    DECLARE @x xml = '<r/>' SELECT @x.query('for $a in /r return $a') => Msg 40514
""")
def test_json_and_xml(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    SELECT 1 WHERE 0xAE = 0xAE00 AND 0x = 0x00 AND 0x01 < 0x010001 AND NOT 0x01 < 0x0100 => 1
    DECLARE @h binary(32) = HASHBYTES('MD5', 'a') SELECT IIF(@h <> HASHBYTES('MD5', 'a'), 'changed', 'same') => same
    CREATE TABLE b (v varbinary(4) PRIMARY KEY) INSERT b VALUES (0x0100), (0x010001), (0x0101) SELECT COUNT(*) FROM b WHERE v = 0x01 => 1
    SELECT COUNT(*) FROM (VALUES (0x0100), (0x02), (0x03)) b (v) WHERE v IN (0x01, NULL) OR v IN (SELECT 0x0200) => 2
""")
def test_binary_values_compare_as_if_padded_with_zeros(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    SELECT * FROM OPENJSON('[{"a": 1, "a": 2, "b": {"c": [true, null]}}, 5]') WITH (a int, c bit '$.b.c[0]', b nvarchar(max) AS JSON, s int '$') => 1,True,{"c": [true, null]},NULL; NULL,NULL,NULL,5
    SELECT * FROM OPENJSON('{"n": 1.50, "s": "x\u00e9", "o": {}}') WITH (n varchar(9), s varchar(9), o varchar(9), i char '$.s[0]') => 1.50,xé,NULL,NULL
    SELECT * FROM OPENJSON('{"a": 1}') WITH (b int 'strict $.b') => Msg 13608
    SELECT a FROM OPENJSON('[{"a": "x"}, {"a": "X"}]') WITH (a char COLLATE Latin1_General_BIN2) WHERE a = 'X' => X
""")
def test_openjson_with_a_schema(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    CREATE TABLE p (g geography) INSERT p VALUES (0xE610), (NULL) SELECT CONVERT(varchar(9), CAST(g AS varbinary(9)), 2), DATALENGTH(g) FROM p => E610,2; NULL,NULL
    SELECT CAST(0x58 AS hierarchyid) UNION SELECT 0x58 => b'X'
    SELECT CAST('POINT (1 2)' AS geography) => Msg 40514
    SELECT g.Lat FROM (SELECT CAST(0x01 AS geography) g) p => Msg 40514
    SELECT p.g.STAsText() FROM (SELECT CAST(0x01 AS geography) g) p => Msg 40514
    DECLARE @g geometry SELECT @g.STX => Msg 40514
    SELECT g FROM (SELECT CAST(0x01 AS geography) g) p ORDER BY g => Msg 249
""")
def test_values_of_clr_types_are_only_carried(outcome, expression, expected):
    assert outcome(expression) == expected


@cases(r"""
    SELECT COUNT(*) FROM (SELECT NEWID() n FROM emp) x WHERE n <> n => 0
    WITH x AS (SELECT ABS(CHECKSUM(NEWID()) % 2) r FROM emp, GENERATE_SERIES(1, 20)) SELECT COUNT(CASE r WHEN 0 THEN 1 WHEN 1 THEN 1 END) FROM x => 80
    SELECT COUNT(DISTINCT n), MIN(IIF(n = n, 1, 0)) FROM emp, dept d CROSS APPLY (SELECT NEWID() n) x WHERE d.id = emp.dept => 3,1
    SELECT COUNT(DISTINCT n) FROM emp CROSS APPLY (SELECT NEWID() n) x => 4
    SELECT COUNT(DISTINCT r) FROM (SELECT RAND() r FROM emp) x => 1
""")
def test_a_random_column_has_one_value_in_a_row(outcome, expression, expected):
    assert outcome(expression) == expected
