"""The queries of the dashboard, the doctor and the import, under Microsoft's parser."""

from tests.sql.test_grammar import unparsed
from tests.support.checkout import ROOT


def test_they_parse_as_sql_server_2016():
    files = sorted(ROOT.glob("ssisdb/*/queries.sql"))

    assert files and [line for file in files for line in unparsed(file, "2016")] == []
