from datetime import date
from decimal import Decimal

from tests.support.flows import REDIRECT, Flow


def test_data_conversion_redirects_each_kind_of_problem_with_its_code():
    flow = Flow()
    texts = flow.rows({"n": "WSTR,9", "d": "WSTR,9"}, [(n, "20200131") for n in ("1,5", None, "x", "999", "00012")])
    component = flow.component("DataConvert", localeId=1031)
    input = component.input(texts, ["n", "d"])
    output = component.output(synchronous=input)
    for name, type, source in (("number", "NUMERIC,3,1", "n"), ("short", "STR,4,1252", "n"), ("day", "DBDATE", "d")):
        settings = {"on_error": REDIRECT, "on_truncation": REDIRECT, "FastParse": name == "day"}
        output.column(name, type, SourceInputColumnLineageID=texts[source], **settings)
    flow.collect(output, columns=["number", "short", "day"])
    flow.collect(component.error_output(input), "bad", ["n", "ErrorCode"])
    result = flow.run()
    assert result.rows() == [(Decimal("1.5"), "1,5", date(2020, 1, 31)), (None, None, date(2020, 1, 31))]
    assert result.rows("bad") == [("x", -1071607681), ("999", -1071607678), ("00012", -1071607680)]
