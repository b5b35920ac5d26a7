import pytest

from tests.support.packages import connection_id, file_connection, for_each_node, package, variable, xml_task
from tests.support.running import run

ORDERS = '<orders><order id="1">Pâte</order><order id="2">Tea</order></orders>'
SCHEMA = '<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">{}</xs:schema>'
NUMBER = '<xs:element name="n" type="xs:int"/>'
INTO_VARIABLE = {"SaveOperationResult": True, "DestinationType": "Variable", "Destination": "User::result"}


def sheet(body, top=""):
    return (
        '<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"'
        f' xmlns:msxsl="urn:schemas-microsoft-com:xslt">{top}<xsl:template match="/">{body}</xsl:template>'
        "</xsl:stylesheet>"
    )


def operate(operation, source, second, *parts, paths=None, **attributes):
    task = xml_task("XML", operation, **{"Source": source, "SecondOperand": second, **INTO_VARIABLE, **attributes})
    return run(package(variable("result", ""), *parts, task), paths=paths)


def result_of(*arguments, **attributes):
    ran = operate(*arguments, **attributes)
    assert ran.errors == []
    return ran.variables["result"]


@pytest.mark.parametrize(
    ("path", "settings", "expected"),
    [
        ("count(//order)", {"XPathOperation": "Evaluation"}, "2"),
        ("sum(//@id) div 2", {"XPathOperation": "Evaluation"}, "1.5"),
        ("count(orders/order)", {"XPathOperation": "Evaluation"}, "2"),
        ("orders/order", {"XPathOperation": "Values"}, "Pâte\r\nTea"),
        ("./orders/order[1] | */order[2]/@id", {"XPathOperation": "Values"}, "Pâte\r\n2"),
        (".", {"XPathOperation": "Values"}, "PâteTea"),
        ("//order", {"XPathOperation": "Values"}, "Pâte\r\nTea"),
        ("//order/@id", {"XPathOperation": "Values"}, "1\r\n2"),
        ("//order[2]", {"XPathOperation": "NodeList"}, '<order id="2">Tea</order>'),
        (
            "//order[2]",
            {"XPathOperation": "NodeList", "PutResultInOneNode": True},
            '<ResultRootNode><order id="2">Tea</order></ResultRootNode>',
        ),
    ],
)
def test_xpath(path, settings, expected):
    assert result_of("XPATH", ORDERS, path, **settings) == expected


def test_text_in_a_node_list_stays_text():
    assert result_of("XPATH", "<a>&lt;b/></a>", "/a/text()", XPathOperation="NodeList") == "&lt;b/&gt;"


@pytest.mark.parametrize(
    ("source", "second", "kind", "expected"),
    [
        ("<n>1</n>", SCHEMA.format(NUMBER), "XSD", "true"),
        ("<n>x</n>", SCHEMA.format(NUMBER), "XSD", "false"),
        ("<n/>", "<!ELEMENT n EMPTY>", "DTD", "true"),
        ("<!DOCTYPE n [<!ELEMENT n EMPTY>]><n>1</n>", "", "DTD", "false"),
    ],
)
def test_validation_gives_true_or_false(source, second, kind, expected):
    assert result_of("Validate", source, second, ValidationType=kind) == expected


def test_validation_can_fail_the_task_and_list_the_errors():
    settings = {"ValidationType": "XSD", "FailOpOnValidationFail": True, "ValidationDetails": True}
    ran = operate("Validate", "\n<n>x</n>", SCHEMA.format(NUMBER), **settings)
    assert "Line 2" in ran.errors[0] and '<error line="2"' in ran.variables["result"]


def test_a_schema_may_include_its_neighbour(tmp_path):
    (tmp_path / "main.xsd").write_text(SCHEMA.format('<xs:include schemaLocation="part.xsd"/>'))
    (tmp_path / "part.xsd").write_text(SCHEMA.format(NUMBER))
    settings = {"ValidationType": "XSD", "SecondOperandType": "FileConnection"}
    assert result_of("Validate", "<n>1</n>", "xsd", file_connection("xsd", tmp_path / "main.xsd"), **settings) == "true"


def test_a_file_is_transformed_into_a_file_that_is_replaced_only_when_asked(tmp_path):
    (tmp_path / "orders.xml").write_text('<?xml version="1.0" encoding="utf-16"?>' + ORDERS, "utf-16")
    lines = '<xsl:for-each select="//order"><xsl:value-of select="."/>;</xsl:for-each>'
    settings = {
        "SourceType": "FileConnection",
        "DestinationType": "FileConnection",
        "Destination": connection_id("out"),
    }

    def transform(**more):
        parts = file_connection("in", r"C:\X\Orders.xml"), file_connection("out", r"C:\X\out.txt")
        text = sheet(lines, '<xsl:output method="text"/>')
        return operate("XSLT", connection_id("in"), text, *parts, paths={r"C:\X": tmp_path}, **settings, **more)

    (tmp_path / "out.txt").write_text("old")
    assert "already exists" in transform().errors[0]
    assert transform(OverwriteDestination=True).errors == []
    assert (tmp_path / "out.txt").read_text() == "Pâte;Tea;"


def test_a_style_sheet_has_microsofts_node_set():
    body = '<xsl:variable name="v"><a/><a/></xsl:variable><xsl:value-of select="count(msxsl:node-set($v)/a)"/>'
    assert result_of("XSLT", ORDERS, sheet(body, '<xsl:output method="text"/>')) == "2"


def test_a_merge_goes_under_the_first_node_found():
    merged = result_of("Merge", "<a><b/><b/></a>", "<more><c/><d/></more>", XPathStringSource="/a/b")
    assert merged == "<a><b><c/><d/></b><b/></a>"


@pytest.mark.parametrize(
    ("other", "options", "same"),
    [
        ('<a y="2" x="1">\n  <b>t</b>\n  <c/>\n</a>', None, True),
        ('<a x="1" y="2"><c/><b>t</b></a>', None, False),
        ('<a x="1" y="2"><c/><b>t</b></a>', "IgnoreChildOrder", True),
        ('<a x="1" y="2"><b> t<!-- note --></b><c/></a>', "IgnoreComments", False),
        ('<a x="1" y="2"><b> t<!-- note --></b><c/></a>', "IgnoreComments, IgnoreWhitespace", True),
        ('<a xmlns="urn:x" x="1" y="2"><b>t</b><c/></a>', "IgnoreNamespaces", True),
    ],
)
def test_diff(other, options, same):
    ran = operate("Diff", '<a x="1" y="2"><b>t</b><c/></a>', other, DiffOptions=options, FailOpOnDifference=True)
    assert (ran.variables["result"], ran.succeeded) == (str(same), same)


@pytest.mark.parametrize(
    ("operation", "source", "second", "cause"),
    [
        ("XPATH", "<a>\n<b></a>", "/", "line 2"),
        ("XPATH", ORDERS, "//[", "Invalid expression"),
        ("XPATH", '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "/a", "entities"),
        ("XSLT", ORDERS, sheet("", '<msxsl:script implements-prefix="x"/>'), "msxsl:script"),
        ("XSLT", ORDERS, sheet('<xsl:message terminate="yes">no rows</xsl:message>'), "no rows"),
        ("XSLT", ORDERS, sheet('<xsl:value-of select="msxsl:utc(1)"/>'), "Unregistered function"),
        ("Patch", ORDERS, ORDERS, "Patch operation is not supported"),
    ],
)
def test_failures_say_why(operation, source, second, cause):
    assert cause in operate(operation, source, second).errors[0]


def test_a_style_sheet_opens_no_other_file(tmp_path):
    (tmp_path / "private.xml").write_text("<a>private</a>")
    ran = operate("XSLT", ORDERS, sheet(f"<r><xsl:value-of select=\"document('{tmp_path}/private.xml')\"/></r>"))
    assert not ran.succeeded and ran.variables["result"] == ""


def test_a_node_that_a_loop_found_is_a_document():
    settings = {"SourceType": "Variable", "Source": "User::node", "SecondOperand": "/order/@id", **INTO_VARIABLE}
    task = xml_task("XML", "XPATH", XPathOperation="Values", **settings)
    loop = for_each_node("L", ORDERS, "//order", "node", task, EnumerationType="Node")
    ran = run(package(variable("result", ""), variable("node", None), loop))
    assert (ran.errors, ran.variables["result"]) == ([], "2")
