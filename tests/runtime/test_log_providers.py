import logging as python_logging

from lxml import etree

from tests.support.packages import assign, file_connection, log_provider, logging, oledb, package, sequence, variable
from tests.support.running import run


def logged(kind, connection, *parts):
    failing = assign("Divide", "@z = 1 / @z")
    quiet = sequence("Quiet", assign("Unseen", "@z = 0"), logging([], [], mode=2))
    events = logging(["OnError", "OnPreExecute"], ["log"])
    provider = log_provider("log", kind, "target")
    return package(
        variable("z", 0), connection, provider, events, quiet, failing, *parts, name="Load", MaxConcurrentExecutables=1
    )


STORY = [
    ("PackageStart", "Load"),
    ("OnPreExecute", "Load"),
    ("OnPreExecute", "Divide"),
    ("OnError", "Divide"),
    ("OnError", "Load"),
    ("PackageEnd", "Load"),
]


def test_a_text_log_is_appended_to(tmp_path):
    for _ in range(2):
        run(logged("TextFile", file_connection("target", tmp_path / "log.txt")))
    header, *lines = (tmp_path / "log.txt").read_text().splitlines()
    assert header.startswith("#Fields: event,computer,operator,source,")
    rows = [line.split(",") for line in lines if line.startswith(("On", "Package"))]
    assert [(row[0], row[3]) for row in rows] == STORY * 2


def test_an_xml_log_stays_well_formed(tmp_path):
    for _ in range(2):
        run(logged("XMLFile", file_connection("target", tmp_path / "log.xml")))
    records = etree.parse(tmp_path / "log.xml").getroot()
    assert [(record.findtext("event"), record.findtext("source")) for record in records] == STORY * 2


def test_sysssislog_is_created_and_filled(database):
    ran = run(logged("SQLServer", oledb("target", database.connection_string)))
    assert [error for error in ran.errors if "zero" not in error] == []
    assert database.rows("SELECT event, source FROM dbo.sysssislog ORDER BY id") == STORY


def test_the_event_log_is_the_agents(caplog):
    with caplog.at_level(python_logging.INFO, "ssisdb.eventlog"):
        run(logged("EventLog", None))
    assert [(record.message, record.source) for record in caplog.records] == STORY


def test_a_log_that_cannot_be_opened_stops_the_package(tmp_path):
    ran = run(logged("TextFile", file_connection("target", tmp_path / "missing" / "log.txt")))
    assert 'log provider "log"' in ran.errors[0]
    assert "Divide" not in ran.results
