import pytest

from tests.support.packages import assign, connection, oledb, package, parameter, sql, variable


@pytest.fixture(scope="session")
def sales(catalog, agent):
    """A project for the tests that change nothing of it."""
    server = oledb("Db", "Data Source=localhost;Provider=MSOLEDBSQL;Integrated Security=SSPI;")
    packages = {
        "Load.dtsx": package(
            parameter("Days", 1), variable("Result", 0), assign("Count", "@Result = @[$Package::Days] + 1"), name="Load"
        ),
        "Fail.dtsx": package(
            variable("Zero", 0), variable("Result", 0), assign("Divide", "@Result = 100 % @Zero"), name="Fail"
        ),
        "Slow.dtsx": package(
            server, sql("Wait", "Db", "DECLARE @n int = 0 WHILE @n < 600 BEGIN EXEC internal.pause 100 SET @n += 1 END")
        ),
    }
    return catalog.deploy(packages, parameter("Region", "North"), connection("Notes", "FILE", r"C:\Work\notes.txt"))


@pytest.fixture(scope="session")
def runner(catalog, sales):
    """Someone who may run that project, and no more."""
    user = catalog.user()
    catalog.grant(user.principal_id, 1, sales.folder_id, 1)
    catalog.grant(user.principal_id, 2, sales.id, 1, 3)
    return user
