from tests.support.flows import FAIL, IGNORE, REDIRECT, Flow
from tests.support.flows_transforms import split


def split_rows(disposition):
    flow = Flow(batch_rows=3)
    numbers = flow.rows({"n": "I4"}, [(0,), (1,), (50,), (None,), (-1,)])
    outputs = split(flow, numbers, {"zero": "{n} == 0", "small": "10 / {n} > 0", "null": "ISNULL({n})"}, disposition)
    for name, output in outputs.items():
        flow.collect(output, name)
    return flow.run()


def test_the_first_true_condition_takes_the_row_and_an_ignored_null_is_false():
    result = split_rows(IGNORE)
    taken = [result.rows(name) for name in ("zero", "small", "null", "default", "errors")]
    assert taken == [[(0,)], [(1,)], [(None,)], [(50,), (-1,)], []]


def test_a_null_condition_is_an_error():
    assert all(part in split_rows(FAIL).failure for part in ("Row 4", '"zero"', "n is NULL"))
    redirected = split_rows(REDIRECT)
    assert (redirected.rows("errors"), redirected.rows("null")) == ([(None, -1071607764, 0)], [])
