"""Which value a package gets, and which values the catalog takes."""

from datetime import datetime
from decimal import Decimal

import pytest

from ssisdb.datatypes.types import VariableType
from tests.support.catalog import LOGIN_PASSWORD, refused
from tests.support.packages import assign, bind, oledb, package, parameter, sql, variable

SERVER = "Data Source=localhost;Provider=MSOLEDBSQL;Integrated Security=SSPI;"


@pytest.fixture(scope="module")
def echo(catalog, agent):
    """The text of a package that writes its parameter Text to a table, and a function that runs it and reads that."""
    catalog.execute("CREATE TABLE dbo.echoes (execution_id bigint, text nvarchar(4000))")

    def text(*parts):
        binds = bind("System::ServerExecutionID", 20, name="0"), bind("User::Text", 130, name="1")
        return package(
            *parts,
            oledb("Db", SERVER),
            variable("Text", "", expression="@[$Package::Text]"),
            sql("Write", "Db", "INSERT dbo.echoes VALUES (?, ?)", *binds),
        )

    def result(execution_id):
        assert catalog.finish(execution_id) == 7, catalog.client.errors(execution_id)
        return catalog.value("SELECT text FROM dbo.echoes WHERE execution_id = @id", id=execution_id)

    return text, result


def with_environment(catalog, project, **variables):
    catalog.client.create_environment(project.folder, "Prod", variables)
    return catalog.client.create_reference(project.path, "Prod")


def test_the_execution_value_beats_the_server_value_which_beats_the_design_default(catalog, echo):
    text, result = echo
    project = catalog.deploy(text(parameter("Text", "design")))
    assert result(catalog.create(project)) == "design"

    catalog.client.set_parameter(f"{project.path}/Load.dtsx", "Text", "server")
    copied = catalog.create(project)
    given = catalog.create(project)
    catalog.set(given, 30, "Text", "exécution")
    catalog.call(
        "clear_object_parameter_value", **project.names, object_type=30, object_name="Load.dtsx", parameter_name="Text"
    )

    assert (result(copied), result(given), result(catalog.create(project))) == ("server", "exécution", "design")


def test_a_bound_parameter_takes_its_variable_or_fails_the_start_by_name(catalog, echo):
    text, result = echo
    project = catalog.deploy(text(parameter("Text", "design")))
    reference_id = with_environment(catalog, project, Greeting="from Prod")
    catalog.client.set_parameter(f"{project.path}/Load.dtsx", "Text", variable="greeting")
    assert result(catalog.create(project, reference_id=reference_id)) == "from Prod"
    assert catalog.client.run(f"{project.path}/Load.dtsx", environment="prod").environment_name == "Prod"

    unresolved = catalog.create(project)
    with refused(50000, "'Text' is bound to the environment variable 'greeting'"):
        catalog.start(unresolved)
    catalog.set(unresolved, 30, "Text", "given")
    assert result(unresolved) == "given"


def test_a_design_default_never_satisfies_required(catalog, echo):
    text, result = echo
    execution_id = catalog.create(catalog.deploy(text(parameter("Text", "design", required=True))))
    with refused(27184):
        catalog.start(execution_id)

    catalog.set(execution_id, 30, "Text", "given")
    assert result(execution_id) == "given"


def test_a_sensitive_parameter_takes_a_sensitive_or_a_plain_variable_and_is_never_shown(catalog, agent):
    project = catalog.deploy(catalog.host.package_that_logs_in(parameter("Plain", "")))
    reference_id = with_environment(catalog, project, Open=LOGIN_PASSWORD, Wrong="wrong")
    catalog.client.set_variable(project.folder, "Prod", "Secret", LOGIN_PASSWORD, sensitive=True)
    owner = f"{project.path}/Load.dtsx"
    stored = (
        "SELECT parameter_value FROM internal.execution_parameter_values WHERE execution_id = @id AND sensitive = 1"
    )

    for name, status in ("Secret", 7), ("Open", 7), ("Wrong", 4):
        catalog.client.set_parameter(owner, "Token", variable=name)
        execution_id = catalog.create(project, reference_id=reference_id)
        assert set(catalog.column(stored, id=execution_id)) == {None}
        [listed] = catalog.call(
            "get_parameter_values", **project.names, package_name="Load.dtsx", reference_id=reference_id
        )
        assert [row[4:] for row in listed if row[3] == "Token"] == [(None, True, False, True)]
        assert catalog.finish(execution_id) == status, catalog.client.errors(execution_id)

    catalog.client.set_parameter(owner, "Plain", variable="Secret")
    with refused(27221):
        catalog.create(project, reference_id=reference_id)


def test_a_variable_of_another_type_is_refused(catalog, echo):
    project = catalog.deploy(echo[0](parameter("Text", "design")))
    reference_id = with_environment(catalog, project, Number=5)
    catalog.client.set_parameter(f"{project.path}/Load.dtsx", "Text", variable="Number")

    with refused(27148):
        catalog.create(project, reference_id=reference_id)
    with refused(27208):
        catalog.create(project, reference_id=reference_id + 1000)
    catalog.call("rename_environment", folder_name=project.folder, environment_name="Prod", new_environment_name="Old")
    with refused(27182):
        catalog.create(project, reference_id=reference_id)


def test_a_connection_parameter_changes_the_connection(catalog, echo):
    text, result = echo
    project = catalog.deploy(text(parameter("Text", "design")))
    for name, value in ("ServerName", "anydb"), ("InitialCatalog", "master"):
        catalog.client.set_parameter(f"{project.path}/Load.dtsx", f"CM.Db.{name}", value)
    elsewhere, here = catalog.create(project), catalog.create(project)
    catalog.set(here, 30, "CM.Db.InitialCatalog", catalog.database)

    assert catalog.finish(elsewhere) == 4
    assert "echoes" in catalog.client.errors(elsewhere)[0]
    assert result(here) == "design"


@pytest.mark.parametrize("sensitive", [False, True])
def test_the_last_override_of_a_path_applies(catalog, echo, sensitive):
    text, result = echo
    execution_id = catalog.create(catalog.deploy(text(parameter("Text", "design"))))
    path = r"\Package.Variables[User::Text].Properties[Expression]"
    catalog.override(execution_id, path, '"first"')
    catalog.override(execution_id, path, '"second"', sensitive)

    shown = "SELECT property_value FROM catalog.execution_property_override_values WHERE execution_id = @id"
    assert catalog.column(shown, id=execution_id) == [None if sensitive else '"second"']
    assert result(execution_id) == "second"


TYPED = {
    "Boolean": True,
    "Byte": 200,
    "SByte": -5,
    "Int16": -300,
    "Int32": 70000,
    "UInt32": 4000000000,
    "Int64": -(2**40),
    "UInt64": 2**40,
    "Single": 1.5,
    "Double": 0.1 + 0.2,
    "Decimal": Decimal("12.345"),
    "DateTime": datetime(2024, 2, 29, 8, 30, 15),
    "String": "tëxt",
}


def plain(value):
    return value.replace(tzinfo=None) if isinstance(value, datetime) else value


@pytest.fixture(scope="module")
def typed(catalog, agent):
    parameters = [parameter(name, value, name) for name, value in TYPED.items()]
    return catalog.deploy(package(*parameters, variable("V", 0), assign("Set", "@V = 1")))


def test_design_defaults_show_with_their_types(catalog, typed):
    rows = catalog.rows(
        "SELECT parameter_name, data_type, design_default_value FROM catalog.object_parameters WHERE project_id = @id",
        id=typed.id,
    )
    assert {name: (kind, plain(value)) for name, kind, value in rows} == {
        name: (name, shown) for name, shown in TYPED.items()
    }


def test_a_value_of_every_type_runs(catalog, typed):
    assert catalog.client.run(f"{typed.path}/Load.dtsx", TYPED).succeeded


@pytest.mark.parametrize("text", ["0.0000000000000000000000000123", "79228162514264337593543950335", "-1.5"])
def test_a_decimal_given_as_text_keeps_every_digit(catalog, typed, text):
    execution_id = catalog.client.start(f"{typed.path}/Load.dtsx", {"Decimal": text})
    given = "SELECT parameter_value FROM catalog.execution_parameter_values WHERE execution_id = @id"

    assert catalog.value(f"{given} AND runtime_override = 1", id=execution_id) == Decimal(text)
    assert catalog.client.wait(execution_id).succeeded


@pytest.mark.parametrize("text", ["01/02/2024", "2024-01-31T08:00:00Z", "2024-01-31T08:00:00+02:00", "2024-02-30"])
def test_a_date_that_is_ambiguous_or_has_a_zone_is_refused(catalog, typed, text):
    with refused(50000, "not a valid DateTime"):
        catalog.client.start(f"{typed.path}/Load.dtsx", {"DateTime": text})


def test_a_decimal_that_was_given_as_a_float_can_be_sealed_and_opened(catalog):
    folder = catalog.folder()
    catalog.client.create_environment(folder, "Prod")
    catalog.execute(
        """DECLARE @rate float = 1234567.89;
        EXEC catalog.create_environment_variable @folder, N'Prod', N'Rate', N'Decimal', 0, @rate;
        EXEC catalog.set_environment_variable_protection @folder, N'Prod', N'Rate', 1;
        EXEC catalog.set_environment_variable_protection @folder, N'Prod', N'Rate', 0;""",
        folder=folder,
    )
    shown = """SELECT CAST(v.value AS float) FROM catalog.environment_variables v
        JOIN catalog.environments e ON e.environment_id = v.environment_id
        JOIN catalog.folders f ON f.folder_id = e.folder_id WHERE f.name = @folder"""
    assert catalog.value(shown, folder=folder) == 1234567.89


def test_a_secret_that_sealing_would_cut_short_is_refused(catalog):
    folder = catalog.folder()
    catalog.client.create_environment(folder, "Prod")
    with refused(match="longer than 4,000 characters"):
        catalog.execute(
            """DECLARE @key char(4001) = REPLICATE('k', 4001);
            EXEC catalog.create_environment_variable @folder, N'Prod', N'Key', N'String', 1, @key;""",
            folder=folder,
        )


def test_sealing_and_opening_a_variable_keeps_its_value(catalog):
    folder = catalog.folder()
    catalog.client.create_environment(folder, "Prod")
    shown = """SELECT v.name, v.value FROM catalog.environment_variables v
        JOIN catalog.environments e ON e.environment_id = v.environment_id
        JOIN catalog.folders f ON f.folder_id = e.folder_id WHERE f.name = @folder"""
    for name, value in TYPED.items():
        catalog.client.set_variable(folder, "Prod", name, value, sensitive=True, data_type=VariableType(name))
    assert dict(catalog.rows(shown, folder=folder)) == dict.fromkeys(TYPED)

    for name in TYPED:
        catalog.call(
            "set_environment_variable_protection",
            folder_name=folder,
            environment_name="Prod",
            variable_name=name,
            sensitive=False,
        )
    opened = {name: plain(value) for name, value in catalog.rows(shown, folder=folder)}
    assert opened == TYPED


@pytest.mark.parametrize(
    ("name", "declaration", "number"),
    [
        ("String", "varchar(5) = 'abc'", 27147),
        ("Int32", "nvarchar(5) = N'5'", 27147),
        ("Double", "int = 5", 27147),
        ("Boolean", "nvarchar(5) = N'True'", 27147),
        ("DateTime", "date = '20240101'", 27147),
        ("String", "nvarchar(5) = NULL", 27138),
    ],
)
def test_a_value_of_the_wrong_base_type_is_refused(catalog, typed, name, declaration, number):
    if declaration.startswith("varchar"):
        catalog.host.skip_on_babelfish("cannot tell a varchar argument from an nvarchar one")
    call = f"EXEC catalog.set_execution_parameter_value {catalog.create(typed)}, 30, N'{name}', @value"
    with refused(number):
        catalog.execute(f"DECLARE @value {declaration}; {call}")


@pytest.mark.parametrize(("name", "value"), [("Byte", 256), ("Int16", 40000), ("Int32", 2**31)])
def test_an_integer_must_fit(catalog, typed, name, value):
    with refused(match="(?i)overflow|out of range|tinyint_check"):
        catalog.set(catalog.create(typed), 30, name, value)


def test_an_execution_starts_with_the_system_parameters(catalog, typed):
    rows = catalog.rows(
        """SELECT parameter_name, parameter_data_type, parameter_value FROM catalog.execution_parameter_values
        WHERE execution_id = @id AND object_type = 50 AND value_set = 1 AND runtime_override = 0""",
        id=catalog.create(typed),
    )
    assert sorted(rows) == [
        ("CALLER_INFO", "String", None),
        ("DUMP_EVENT_CODE", "String", "0"),
        ("DUMP_ON_ERROR", "Boolean", False),
        ("DUMP_ON_EVENT", "Boolean", False),
        ("LOGGING_LEVEL", "Int32", 1),
        ("SYNCHRONIZED", "Boolean", False),
    ]
