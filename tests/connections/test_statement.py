import pytest

from ssisdb.connections.statement import name_parts, parse_statement
from ssisdb.errors import SsisError


@pytest.mark.parametrize(
    ("sql", "written"),
    [
        ("dbo.p ?, ? OUTPUT", "EXEC dbo.p @a , @b OUTPUT"),
        ("[my db].[dbo].[p] ?,?", "EXEC [my db].[dbo].[p] @a , @b"),
        ("? = p ?", "EXEC @a = p @b"),
        ("{call dbo.p(?, ?)}", "EXEC dbo.p @a , @b OUTPUT"),
        ("{ ? = CALL [a p] (?) }", "EXEC @a = [a p] @b OUTPUT"),
        ("-- first\nSELECT ?, ?", "-- first SELECT @a , @b"),
        ("SELECT[a],'b',?,?", "SELECT[a],'b', @a , @b"),
        ("EXEC[p]?,?", "EXEC[p] @a , @b"),
        ("again: SELECT ?, ?", "again: SELECT @a , @b"),
    ],
)
def test_a_call_is_written_as_exec(sql, written):
    assert parse_statement(sql).with_names(["@a", "@b"], [False, True]).split() == written.split()


def test_only_a_plain_query_is_known_not_to_write():
    assert not parse_statement("SELECT 'delete' FROM [insert] -- update").may_write
    assert not parse_statement("SELECT n FROM t ORDER BY n OFFSET 5 ROWS FETCH NEXT 5 ROWS ONLY").may_write
    assert parse_statement("SELECT NEXT VALUE FOR s").may_write
    assert all(
        parse_statement(sql).may_write
        for sql in ("SELECT 1 INTO t", "p", "UPDATE[t]SET[a]=1", "WITH c AS (SELECT 1) DELETE t")
    )


def test_names_lose_their_quotes():
    assert name_parts("db..[a.]]b]") == ["db", "", "a.]b"]
    assert name_parts('"dbo"."Order Details"') == ["dbo", "Order Details"]
    with pytest.raises(SsisError, match="not the name"):
        name_parts("[t]; DROP TABLE t")


@pytest.mark.parametrize(
    ("sql", "table"),
    [
        (
            "UPDATE [dbo].[Dim Customer] SET [from] = CASE WHEN ? = 1 THEN 'delete' END WHERE id = ?;",
            "[dbo].[Dim Customer]",
        ),
        ("/* old */ delete from Sales where id = ?", "Sales"),
        ("DELETE Sales WHERE id = ?", "Sales"),
        ("UPDATE s SET n = ? FROM Sales s", ""),
        ("UPDATE Sales SET n = NEXT VALUE FOR numbers", ""),
        ("UPDATE Sales SET n = DEFAULT", ""),
        ("UPDATE Sales SET n = ? OUTPUT inserted.n", ""),
        ("UPDATE Sales SET n = ? UPDATE Other SET n = 1", ""),
        ("DELETE Sales WHERE id = ? EXEC note", ""),
        ("INSERT Sales VALUES (?)", ""),
    ],
)
def test_the_table_of_a_plain_change(sql, table):
    assert parse_statement(sql).changed_table == table
