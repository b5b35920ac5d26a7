"""BartekR/ssisUnitLearning, from its .ispac. The known results are those of its author's unit tests."""

import pytest

from ssisdb.dtsx.load import load_project
from tests.corpus.lab import VERBOSE
from tests.support.running import run

pytestmark = pytest.mark.slow

REPOSITORY = "BartekR__ssisUnitLearning"
DATABASE = "ssisUnitLearningDB"


@pytest.fixture
def ispac(corpus, lab):
    file = corpus / REPOSITORY / "Assets/ispac/ssisUnitLearning.ispac"
    lab.deploy(file)
    return file


def changes(lab, package, *variables):
    """Run a package, and return the values that these variables took, as the catalog logged them."""
    raising = {rf"\Package.Variables[User::{name}].Properties[RaiseChangedEvent]": "True" for name in variables}
    messages = lab.client.messages(lab.run(package, overrides=raising, logging_level=VERBOSE))
    return [each.message.partition("User::")[2] for each in messages if each.event_name == "OnVariableValueChanged"]


def test_loops_ends_at_42(lab, ispac):
    paths = [row.execution_path for row in lab.client.statistics(lab.run("60_Loops"))]
    assert paths[:7] == [rf"\60_Loops\FLC Evaluate expression[{n}]\EXPR Add 6" for n in range(1, 8)]
    assert changes(lab, "60_Loops", "v") == [f"v = {6 * n}" for n in range(1, 8)]


@pytest.mark.parametrize(("threshold", "values"), [(0, [34, 54, 74, 94, 114]), (1, [85, 135, 185, 235, 285])])
def test_integration_test_gives_its_known_values(corpus, lab, ispac, threshold, values):
    lab.create_tables(load_project(ispac), "70_IntegrationTest.dtsx")
    lab.copy(corpus / REPOSITORY / "Assets", r"C:\Users\Administrator\source\repos\ssisUnitLearning\Assets")
    lab.run("70_IntegrationTest", {"Threshold": threshold})
    rows = lab.database(DATABASE).select("stg.FileValues", ["Name", "Value"])
    assert rows == [(f"Name{n}", value) for n, value in enumerate(values, 1)]


def test_variables_have_their_expressions_and_scopes(lab, ispac):
    lab.run("01_OnlyParametersAndVariables")
    variables = run("01_OnlyParametersAndVariables.dtsx", project=ispac.read_bytes()).variables
    assert variables["GlobalVariableWithExpression"] == "E10" and "ContainerVariable" not in variables


def test_single_rows_reach_variables(lab, ispac):
    database = lab.database(DATABASE)
    database.create("dbo.TruncateSample", {"n": "int"})
    database.insert("dbo.TruncateSample", ["n"], [(n,) for n in range(5)])
    database.create("meta.Packages", {"Name": "varchar(50)", "SourceSystemId": "tinyint"})
    database.insert("meta.Packages", ["Name", "SourceSystemId"], [("Other", 1), ("10_ProjectCM", 2)])
    assert changes(lab, "11_TruncateTable", "BeforeTruncate") == ["BeforeTruncate = 5"]
    assert database.rows("SELECT COUNT(*) FROM dbo.TruncateSample") == [(0,)]
    assert changes(lab, "10_ProjectCM", "SourceSystemId_Package") == ["SourceSystemId_Package = 2"]


def test_users_are_merged_and_then_split(lab, ispac):
    lab.create_tables(load_project(ispac), "20_DataFlow.dtsx", identity=lambda table, _: table == "dbo.Users" and "Id")
    database = lab.database(DATABASE)
    staged = database.tables["temp.UsersChanged"]
    database.create("stg.Users", staged)
    database.create("meta.Audit", {"Id": "int", "Package": "varchar(50)", "Finished": "bit"}, identity="Id")
    database.execute(
        """CREATE PROCEDURE meta.uspPackageStart @name varchar(50) AS
        INSERT meta.Audit VALUES (@name, 0); SELECT CAST(SCOPE_IDENTITY() AS int) AS AuditId""",
        "CREATE PROCEDURE meta.uspPackageFinish @id int AS UPDATE meta.Audit SET Finished = 1 WHERE Id = @id",
        "INSERT dbo.Users (Name, Login, IsActive, SourceId, SourceSystemId) VALUES ('Old', 'b', 1, 2, 9)",
    )
    database.insert("stg.Users", staged, [(1, "Zoë", "a", True, 9), (2, "New", "b", False, 9)])
    columns = ["Id", "Name", "IsActive", "SourceId", "InsertedAuditId", "UpdatedAuditId", "IsDeleted"]

    lab.run("15_Users_Dataset")
    merged = [(1, "New", False, 2, None, 1, None), (2, "Zoë", True, 1, 1, 1, None)]
    assert database.select("dbo.Users", columns) == merged

    lab.run("20_DataFlow")
    assert database.select("dbo.Users", columns) == [*merged, (3, "Zoë", True, 1, 2, 2, False)]
    assert database.select("temp.UsersChanged", staged) == [(2, "New", "b", False, 9)]
    assert database.rows("SELECT * FROM meta.Audit") == [(1, "15_Users_Dataset", True), (2, "20_DataFlow", True)]
