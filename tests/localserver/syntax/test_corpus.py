"""The SQL inside real packages parses, wherever Microsoft's own grammar takes it for T-SQL."""

import pytest
from lxml import etree

from ssisdb.connections.batches import split_at_markers, split_batches
from ssisdb.dtsx.xml import local_name, safe_parser
from ssisdb.localserver.errors import NotSupported, SqlError
from ssisdb.localserver.tsql.batch_parser import parse_batch
from tests.support import scriptdom

SQL_PROPERTIES = ("SqlCommand", "SqlCommandParam", "CommandText")


def statements(package):
    try:
        root = etree.fromstring(package.read_bytes(), safe_parser())
    except etree.XMLSyntaxError:
        return
    for element in root.iter(etree.Element):
        yield from (value for name, value in element.items() if local_name(name) == "SqlStatementSource")
        if element.tag == "property" and element.get("name") in SQL_PROPERTIES:
            yield element.text or ""


@pytest.mark.slow
def test_every_statement_in_the_corpus_parses(shared, tmp_path):
    texts = {text for package in (shared / "corpus").rglob("*.dtsx") for text in statements(package)}
    batches = sorted({"@p".join(split_at_markers(batch.text)) for text in texts for batch in split_batches(text)})
    failures = {}
    for batch in batches:
        try:
            parse_batch(batch)
        except SqlError as error:
            if not isinstance(error, NotSupported):
                failures[batch] = f"{error}: {batch[:300]}"
    invalid = scriptdom.rejected(failures, tmp_path)
    assert len(batches) > 400
    assert [failure for number, failure in enumerate(failures.values()) if number not in invalid] == []
