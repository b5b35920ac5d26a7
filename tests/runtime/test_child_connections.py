import pytest

from tests.support.flows_database import SAVED, servers
from tests.support.packages import chain, execute_package, for_loop, ispac, oledb, package, sql, variable
from tests.support.running import run


@pytest.fixture
def family(database):
    database.execute("CREATE TABLE t (i int)")

    def run_parent(parent, child):
        project = ispac("P", {"Parent.dtsx": parent, "Child.dtsx": child})
        return run("Parent.dtsx", project=project, servers=servers(database))

    return run_parent


@pytest.mark.parametrize(("child_option", "kept"), [(1, 0), (0, 1)])
def test_a_child_rolls_back_with_its_parent_unless_it_stays_outside(database, family, child_option, kept):
    child = package(oledb("db", SAVED), sql("Add", "db", "INSERT t VALUES (1)"), TransactionOption=child_option)
    steps = chain(execute_package("Call", "Child.dtsx"), sql("Fail", "db", "SELECT 1 / 0"))
    assert "Divide by zero" in family(package(oledb("db", SAVED), steps, TransactionOption=2), child).errors[0]
    assert database.value("SELECT COUNT(*) FROM t") == kept


def test_a_child_that_leaves_a_transaction_open_fails_and_blocks_nothing(database, family):
    child = package(oledb("db", SAVED, Retain=True), sql("Add", "db", "BEGIN TRAN; INSERT t VALUES (1)"))
    loop = for_loop("Twice", "@i = 0", "@i < 2", "@i = @i + 1", execute_package("Call", "Child.dtsx"), MaxErrorCount=0)
    ran = family(package(variable("i", 0), loop), child)
    assert not ran.succeeded
    assert sum("ends with a transaction open" in error for error in ran.errors) == 2
    assert database.value("SELECT COUNT(*) FROM t") == 0
