"""Chains of components against a model that takes one row at a time, in batches of several sizes."""

import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from ssisdb.runtime.events import RowsSent
from tests.support.flows import FAIL, IGNORE, REDIRECT, Flow
from tests.support.flows_transforms import aggregate, multicast

COLUMNS = {"id": "I4", "n": "I2", "s": "WSTR,3"}


class Failed(Exception):
    pass


class Redirected(Exception):
    pass


@dataclass(frozen=True)
class Step:
    """Each step leaves a row as (id, n, s); `names` says which columns of the flow those are."""

    on_error: str
    on_truncation: str

    @property
    def dispositions(self):
        return {"on_error": self.on_error, "on_truncation": self.on_truncation}

    def fault(self, truncation=False):
        disposition = self.on_truncation if truncation else self.on_error
        if disposition != IGNORE:
            raise Failed if disposition == FAIL else Redirected

    def number(self, text):
        if text is None or (text.lstrip("-").isdigit() and -32768 <= int(text) <= 32767):
            return text and int(text)
        return self.fault()

    def text(self, text):
        if text is not None and len(text) > 3:
            self.fault(truncation=True)
        return text and text[:3]


class Read(Step):
    def row(self, id, n, s):
        return id, self.number(n or None), self.text(s or None)


class Divide(Step):
    def build(self, flow, source, names, label):
        component = flow.component("DerivedColumn", label)
        input = component.input(source, names)
        output = component.output(synchronous=input)
        n, s = (source[name].reference for name in names[1:])
        output.column(f"n {label}", "I2", Expression=f"100 / {n}", **self.dispositions)
        output.column(f"s {label}", "WSTR,3", Expression=f'{s} + "1"', **self.dispositions)
        return output, component.error_output(input), ["id", f"n {label}", f"s {label}"]

    def row(self, id, n, s):
        return id, self.fault() if n == 0 else n and int(100 / n), self.text(None if s is None else s + "1")


class Convert(Step):
    def build(self, flow, source, names, label):
        component = flow.component("DataConvert", label)
        input = component.input(source, names)
        output = component.output(synchronous=input)
        output.column(f"n {label}", "I2", SourceInputColumnLineageID=source[names[2]], **self.dispositions)
        return output, component.error_output(input), ["id", f"n {label}", names[2]]

    def row(self, id, n, s):
        return id, self.number(s), s


class Filter(Step):
    def build(self, flow, source, names, label):
        component = flow.component("ConditionalSplit", label)
        input = component.input(source, names)
        condition = f"{source[names[1]].reference} < 0"
        component.output(synchronous=input, Expression=condition, EvaluationOrder=0, **self.dispositions)
        return component.output(synchronous=input, IsDefaultOut=True), component.error_output(input), names

    def row(self, id, n, s):
        if n is None:
            self.fault()
        return None if n is not None and n < 0 else (id, n, s)


def model(steps, rows):
    """Return the rows that leave each step, and the ids that each redirects."""
    passed, redirected = [], []
    for step in steps:
        passed.append([])
        redirected.append([])
        for row in rows:
            try:
                if result := step.row(*row):
                    passed[-1].append(result)
            except Redirected:
                redirected[-1].append(row[0])
        rows = passed[-1]
    return passed, redirected


def summary(rows):
    groups = {s: [n for _, n, other in rows if other == s] for _, _, s in rows}
    return [(s, None if set(ns) == {None} else sum(filter(None, ns)), len(ns)) for s, ns in groups.items()]


DISPOSITIONS = st.sampled_from([REDIRECT, IGNORE] * 4 + [FAIL])
STEPS = st.one_of(st.builds(kind, DISPOSITIONS, DISPOSITIONS) for kind in (Divide, Convert, Filter))
CELLS = st.sampled_from(["", "0", "1", "7", "-3", "42", "999", "40000", "x", "é", "long"])


@settings(max_examples=120)
@given(
    st.builds(Read, DISPOSITIONS, DISPOSITIONS),
    st.lists(STEPS, max_size=4),
    st.lists(st.tuples(CELLS, CELLS), max_size=12),
    st.sampled_from([(1, 1), (3, 2), (None, 1), (70, 20), (None, 20)]),  # Columns above 64 rows use other kernels.
)
def test_a_flow_gives_what_the_model_gives(read, steps, cells, sizes):
    batch_rows, copies = sizes
    rows = [(id, *pair) for id, pair in enumerate(cells * copies)]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "in.csv")
        file.write_text("id,n,s\n" + "".join(f"{id},{n},{s}\n" for id, n, s in rows), "cp1252")
        flow = Flow(batch_rows=batch_rows)
        output, names = flow.read_file(file, COLUMNS, retain_nulls=True, each=read.dispositions), list(COLUMNS)
        flow.collect(output.errors, "bad0", ["Row"])
        for number, step in enumerate(steps, 1):
            output, errors, names = step.build(flow, output, names, f"step{number}")
            flow.collect(errors, f"bad{number}", ["id"])
        whole, summed = multicast(flow, output)
        flow.collect(whole, "out", names)
        measures = [("group", names[2]), ("sum", names[1], "I8"), ("count all", None, "UI8")]
        flow.collect(aggregate(flow, summed, measures), "totals")
        result = flow.run()
    try:
        passed, redirected = model([read, *steps], rows)
    except Failed:
        assert "row disposition is FailComponent" in result.failure
        return
    assert result.rows() == passed[-1]
    assert Counter(result.rows("totals")) == Counter(summary(passed[-1]))
    assert [int(row.split(",")[0]) for (row,) in result.rows("bad0")] == redirected[0]
    received = Counter()
    for report in result.reports:
        if isinstance(report, RowsSent):
            received[report.to_component] += report.rows
    for number in range(1, len(steps) + 1):
        assert [id for (id,) in result.rows(f"bad{number}")] == redirected[number]
        assert received[f"step{number}"] == len(passed[number - 1])
