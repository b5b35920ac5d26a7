import pytest

from ssisdb.runtime.listing import wildcard_pattern
from tests.support.packages import assign, expression, for_each_file, for_each_item, for_each_node, package, variable
from tests.support.running import run


def listing(loop, *parts, **options):
    collect = assign("collect", '@all = @all + @item + "|"')
    return run(package(variable("all", ""), variable("item", ""), loop(collect), *parts), **options)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "In" / "Old").mkdir(parents=True)
    for name in ("b.CSV", "A.csv", "c.txt", "Old/a.csv"):
        (tmp_path / "In" / name).touch()
    return {r"C:\Data": tmp_path}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, r"c:\data\in\A.csv|c:\data\in\b.CSV|"),
        ({"recurse": True}, r"c:\data\in\A.csv|c:\data\in\b.CSV|c:\data\in\Old\a.csv|"),
        ({"retrieval": 1}, "A.csv|b.CSV|"),
        ({"retrieval": 2}, "A|b|"),
    ],
)
def test_files_come_in_windows_form_and_order(folder, options, expected):
    ran = listing(lambda body: for_each_file("L", "c:\\data\\in\\", "*.csv", "item", body, **options), paths=folder)
    assert ran.variables["all"] == expected


def test_an_expression_replaces_the_saved_folder(folder):
    moved = [expression("Directory", r'"C:\\Data\\In\\Old"')]
    ran = listing(
        lambda body: for_each_file("L", "D:\\x", "*.*", "item", body, enumerator_expressions=moved), paths=folder
    )
    assert ran.variables["all"] == r"C:\Data\In\Old\a.csv|"


def test_no_match_is_a_warning_but_an_unmapped_folder_is_an_error(folder):
    ran = listing(lambda body: for_each_file("L", r"C:\Data\In", "*.zip", "item", body), paths=folder)
    assert ran.succeeded
    assert "empty" in ran.warnings[0]
    ran = listing(lambda body: for_each_file("L", r"D:\In", "*.zip", "item", body), paths=folder)
    assert "--map-path" in ran.errors[0]


@pytest.mark.parametrize(
    ("spec", "name", "matches"),
    [
        ("*.*", "README", True),
        ("*.xls", "a.xlsx", True),
        ("*.xlsx", "a.xlsxm", False),
        ("*.csv", "a.csv.bak", False),
        ("a[1].txt", "a[1].txt", True),
        ("sales_??.csv", "SALES_01.csv", True),
        ("a.xls", "a.xlsx", False),
    ],
)
def test_wildcards_match_as_dir_does(spec, name, matches):
    assert bool(wildcard_pattern(spec).fullmatch(name)) is matches


def test_items_map_by_index_and_convert():
    ran = listing(lambda body: for_each_item("L", [("a", 1), ("b", 2)], {1: "item"}, body))
    assert ran.variables["all"] == "1|2|"


def test_a_mapping_that_does_not_fit_names_the_variable():
    ran = listing(lambda body: for_each_item("L", ["x"], "n", body), variable("n", 0))
    assert "User::n" in ran.errors[0]
    assert ran.variables["all"] == ""


DOCUMENT = "<r><p id='1'><n>Ann</n><c>Oslo</c></p><p id='2'><n>Bo</n><c>Rome</c></p></r>"


@pytest.mark.parametrize(
    ("xpath", "expected"), [("/r/p/n", "Ann|Bo|"), ("r/p/@id", "1|2|"), ("//p", "AnnOslo|BoRome|")]
)
def test_node_text(xpath, expected):
    assert listing(lambda body: for_each_node("L", DOCUMENT, xpath, "item", body)).variables["all"] == expected


@pytest.mark.parametrize("xpath", ["r/a | r/b", "./r/*", "*/*"])
def test_a_relative_path_starts_above_the_root_element(xpath):
    ran = listing(lambda body: for_each_node("L", "<r><a>1</a><b>2</b></r>", xpath, "item", body))
    assert ran.variables["all"] == "1|2|"


def test_an_element_collection_is_indexed_by_the_inner_xpath():
    options = {"EnumerationType": "ElementCollection", "InnerXPathString": "*", "InnerElementType": "NodeText"}
    ran = listing(lambda body: for_each_node("L", DOCUMENT, "/r/p", {1: "item"}, body, **options))
    assert ran.variables["all"] == "Oslo|Rome|"
