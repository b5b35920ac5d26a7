"""Our T-SQL under ScriptDom, Microsoft's parser."""

import re

import pytest

from ssisdb.catalog.install import script
from ssisdb.catalog.sources import SQL_FOLDER
from ssisdb.connections.batches import code_only
from tests.support.checkout import ROOT
from tests.support.scriptdom import unparsed

# The 2016 grammar takes any name for a function. These came with 2017 to 2025.
NEWER_FUNCTIONS = """
    APPROX_COUNT_DISTINCT APPROX_PERCENTILE_CONT APPROX_PERCENTILE_DISC BASE64_DECODE BASE64_ENCODE BIT_COUNT CONCAT_WS
    CURRENT_TIMEZONE CURRENT_TIMEZONE_ID DATE_BUCKET DATETRUNC GENERATE_SERIES GET_BIT GREATEST JSON_ARRAY JSON_ARRAYAGG
    JSON_OBJECT JSON_OBJECTAGG JSON_PATH_EXISTS LEAST LEFT_SHIFT PRODUCT REGEXP_\\w+ RIGHT_SHIFT SET_BIT STRING_AGG
    TRANSLATE TRIM UNISTR"""
# What Azure SQL Database, Express or a login without server rights lacks.
UNPORTABLE = (
    r"xp_\w+|OPENROWSET|OPENQUERY|CREATE ASSEMBLY|BEGIN DIALOG|TRUSTWORTHY|USE|(master|msdb|tempdb|SSISDB)\.\w+"
)


def with_dynamic_sql(text):
    yield text
    for literal in re.findall(r"EXEC \(N'((?:[^']|'')*)'\)", text):
        yield from with_dynamic_sql(literal.replace("''", "'"))


@pytest.mark.parametrize("version", ["2016", "2022"])
def test_the_install_script_and_every_batch_that_it_executes_parse(tmp_path, version):
    texts = list(with_dynamic_sql(script()))
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.sql").write_text(text, encoding="utf-8")

    assert any(text.startswith("CREATE SYMMETRIC KEY") for text in texts)
    assert any("CREATE OR ALTER PROCEDURE catalog.run_package" in text for text in texts[1:])
    assert unparsed(tmp_path, version) == []


def test_the_named_queries_of_the_dashboard_the_doctor_and_the_import_parse():
    files = sorted(ROOT.glob("ssisdb/*/queries.sql"))

    assert files and [line for file in files for line in unparsed(file, "2016")] == []


def test_the_parser_refuses_what_2016_lacks(tmp_path):
    (tmp_path / "new.sql").write_text("SELECT 1 WHERE 1 IS DISTINCT FROM 2;")

    assert "could not be parsed" in unparsed(tmp_path, "2016")[0]
    assert unparsed(tmp_path, "2022") == []


@pytest.mark.parametrize(
    "pattern", [rf"({'|'.join(NEWER_FUNCTIONS.split())})\s*\(", rf"({UNPORTABLE})\b"], ids=["new", "rare"]
)
def test_nothing_is_used_that_a_supported_server_lacks(pattern):
    texts = {file.name: code_only(file.read_text(encoding="utf-8")) for file in SQL_FOLDER.rglob("*.sql")}

    assert len(texts) > 100
    assert [name for name, text in texts.items() if re.search(rf"(?<![\w@.]){pattern}", text, re.IGNORECASE)] == []


def test_readpast_always_has_the_hints_that_it_needs():
    hints = re.findall(r"WITH \(([^()]*READPAST[^()]*)\)", script())

    assert set(hints) == {"ROWLOCK, READPAST, READCOMMITTEDLOCK"}


def test_sqlcmd_finds_no_variable_in_the_script():
    assert "$(" not in script()


def test_every_error_that_is_raised_has_a_text():
    texts = (SQL_FOLDER / "errors/internal.error_texts.sql").read_text(encoding="utf-8")
    others = (file for file in SQL_FOLDER.rglob("*.sql") if file.name != "internal.error_texts.sql")
    raised = {
        number for file in others for number in re.findall(r"\b27\d{3}\b", code_only(file.read_text(encoding="utf-8")))
    }

    assert raised == set(re.findall(r"\((27\d{3}), N'", texts))
