import pytest

from tests.support.packages import package, xml_task
from tests.support.running import run

DOCUMENT = '<p:a xmlns:p="urn:x" b="1" c="2">t<?note 1?><!-- 1 --></p:a>'


def same(other, options=None):
    task = xml_task("XML", "Diff", Source=DOCUMENT, SecondOperand=other, DiffOptions=options, FailOpOnDifference=True)
    errors = run(package(task)).errors
    assert errors in ([], ["The two documents differ."])
    return not errors


def test_a_document_equals_itself():
    assert same(DOCUMENT)


@pytest.mark.parametrize(
    ("other", "option"),
    [
        (DOCUMENT.replace("note 1", "note 2"), "IgnorePI"),
        (DOCUMENT.replace("-- 1", "-- 2"), "IgnoreComments"),
        (DOCUMENT.replace("p", "q"), "IgnorePrefixes"),
        (DOCUMENT.replace("urn:x", "urn:y"), "IgnoreNamespaces"),
        (DOCUMENT.replace('"1"', '" 1"'), "IgnoreWhitespace"),
    ],
)
def test_a_difference_counts_unless_its_own_option_is_set(other, option):
    assert same(other, option)
    assert not same(other, "IgnoreChildOrder")


def test_one_attribute_cannot_pass_for_two():
    assert not same(DOCUMENT.replace('b="1" c="2"', "b=\"1' c='2\""))
