"""The names, order, types, defaults and grants of the original catalog."""

import json
import re

import pytest

from ssisdb.catalog.sources import read_sources

TYPE = """
    CASE
        WHEN t.name IN ('nvarchar', 'varchar', 'varbinary') AND c.max_length = -1 THEN CONCAT(t.name, '(max)')
        WHEN t.name = 'nvarchar' THEN CONCAT('nvarchar(', c.max_length / 2, ')')
        WHEN t.name IN ('char', 'varchar', 'varbinary') THEN CONCAT(t.name, '(', c.max_length, ')')
        WHEN t.name = 'datetimeoffset' THEN CONCAT('datetimeoffset(', c.scale, ')')
        ELSE t.name
    END"""
OF_OBJECT = "JOIN sys.types AS t ON t.user_type_id = c.user_type_id WHERE c.object_id = OBJECT_ID(@name)"
COLUMNS = f"SELECT c.name, {TYPE} FROM sys.columns AS c {OF_OBJECT} ORDER BY c.column_id"
PARAMETERS = f"""SELECT c.name, {TYPE}, c.is_output FROM sys.parameters AS c {OF_OBJECT} AND c.parameter_id > 0
    ORDER BY c.parameter_id"""
# hierarchyid is a CLR type, and the catalog uses no CLR.
SPELLINGS = {
    "sysname": "nvarchar(128)",
    "catalog.Package_Table_Type": "Package_Table_Type",
    "hierarchyid": "varbinary(892)",
}


@pytest.fixture(scope="module")
def original(shared, catalog):
    catalog.host.skip_on_babelfish("reports other types for the columns of views")
    return json.loads((shared / "spec/catalog.json").read_text())


def spelled(kind):
    return SPELLINGS.get(kind, kind)


def test_the_schema_holds_the_originals_objects_and_run_package(catalog, original):
    names = catalog.column("SELECT name FROM sys.objects WHERE schema_id = SCHEMA_ID(N'catalog')")
    expected = [each["name"] for kind in ("views", "procedures", "functions") for each in original[kind]]

    assert (len(original["views"]), len(original["procedures"]), len(original["functions"])) == (30, 56, 3)
    assert sorted(f"catalog.{name}" for name in names) == sorted([*expected, "catalog.run_package"])
    assert set(original["roles"]) < set(catalog.column("SELECT name FROM sys.database_principals WHERE type = 'R'"))


def test_views_and_tables_have_the_originals_columns(catalog, original):
    relations = [
        each for kind in ("views", "functions", "internal_tables", "internal_views") for each in original[kind]
    ]
    expected = {
        each["name"]: [(column["name"], spelled(column["type"])) for column in each["columns"]]
        for each in relations
        if "columns" in each
    }
    found = {name: [(column, spelled(kind)) for column, kind in catalog.rows(COLUMNS, name=name)] for name in expected}

    assert {name: columns for name, columns in found.items() if columns != expected[name]} == {}


def test_routines_have_the_originals_parameters(catalog, original):
    expected = {
        each["name"]: [
            (parameter["name"], spelled(parameter["type"]), parameter["output"]) for parameter in each["parameters"]
        ]
        for each in original["procedures"] + original["functions"]
    }
    found = {
        name: [(parameter, spelled(kind), out) for parameter, kind, out in catalog.rows(PARAMETERS, name=name)]
        for name in expected
    }

    assert {name: parameters for name, parameters in found.items() if parameters != expected[name]} == {}


def test_routines_have_the_originals_defaults_and_grants(original):
    """sys.parameters holds no defaults for T-SQL, so this reads the source."""
    texts = {file.name.rpartition("/")[2].removesuffix(".sql"): file.text for file in read_sources().objects}
    for routine in original["procedures"] + original["functions"]:
        text = texts[routine["name"]]
        head = re.split(r"\n(?:AS|RETURNS)\b", text)[0]
        defaults = {
            name: json.loads(value.replace("NULL", "null").replace("'", '"'))
            for name, value in re.findall(r"(@\w+) [\w()]+ = ([\w']+)", head)
        }
        granted = re.findall(r"GRANT .* TO (.*);", text)

        assert defaults == {each["name"]: each["default"] for each in routine["parameters"] if each["has_default"]}, (
            head
        )
        assert ", ".join(granted) == ", ".join(routine.get("execute_granted_to", routine.get("granted_to"))), head


def test_everyone_may_select_from_every_view(catalog):
    views = [
        file.name.rpartition("/")[2].removesuffix(".sql")
        for file in read_sources().objects
        if "ALTER VIEW catalog." in file.text
    ]
    stranger = catalog.user()

    assert len(views) == 30
    filled = {view for view in views if stranger.rows(f"SELECT * FROM {view}")}
    assert filled - {"catalog.customized_logging_levels"} == {"catalog.catalog_properties"}


def test_there_is_no_table_that_a_patch_script_would_take_for_the_originals(catalog):
    assert catalog.rows("SELECT 1 FROM sys.tables WHERE name = N'catalog_properties'") == []
    assert catalog.value("SELECT COUNT(*) FROM internal.catalog_properties") == 11
