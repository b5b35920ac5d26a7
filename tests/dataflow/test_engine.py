import os
import threading
from collections import Counter

import polars as pl
import pytest

from ssisdb.dataflow.batch import compacted
from ssisdb.dtsx.model import Result
from ssisdb.runtime.events import Counters, DataTap, Phase, RowsSent
from tests.support.flows import REDIRECT, Flow, FlowResult
from tests.support.flows_transforms import counted, multicast, union
from tests.support.packages import expression, for_loop, package, variable
from tests.support.running import Recorder, Stopper, run

NUMBER = {"n": "I4"}


def numbers(count):
    return [(n,) for n in range(count)]


@pytest.mark.parametrize("batch_rows", [1, 7, None])
def test_branches_that_part_and_meet_keep_every_row_in_order(batch_rows):
    flow = Flow(batch_rows=batch_rows)
    left, right = multicast(flow, flow.rows(NUMBER, numbers(50)))
    other = flow.rows({"n": "I4", "s": "WSTR,1"}, [(n, "x") for n in range(20)])
    flow.collect(counted(flow, union(flow, [left, right, other], {"n": "I4", "s": "WSTR,1"})))
    result = flow.run(variable("count", -1))
    assert result.variables["count"] == 120
    assert [n for n, s in result.rows() if s] == list(range(20))
    assert Counter(n for n, s in result.rows() if not s) == dict.fromkeys(range(50), 2)


def test_a_chain_may_be_longer_than_the_stack_is_deep():
    flow = Flow(batch_rows=2)
    rows = flow.rows(NUMBER, numbers(5))
    for _ in range(300):
        (rows,) = multicast(flow, rows, 1)
    flow.collect(rows)
    assert flow.run().rows() == numbers(5)


def test_no_rows_count_as_zero_and_give_an_empty_recordset():
    flow = Flow()
    flow.collect(counted(flow, flow.rows(NUMBER, [])))
    result = flow.run(variable("count", -1))
    assert (result.variables["count"], result.rows(), list(result.variables["out"].names)) == (0, [], ["n"])


def test_the_distributor_gives_each_row_to_one_output():
    flow = Flow(batch_rows=3)
    component = flow.component("BDD")
    input = component.input(flow.rows(NUMBER, numbers(9)))
    for name in "ab":
        flow.collect(component.output(synchronous=input), name)
    component.output(synchronous=input)
    result = flow.run()
    assert (result.rows("a"), result.rows("b")) == ([(0,), (1,), (2,), (6,), (7,), (8,)], [(3,), (4,), (5,)])


def test_counts_phases_and_totals_are_reported():
    flow = Flow(batch_rows=4)
    flow.component("DataReaderDestinationAdapter", "End").input(flow.rows(NUMBER, numbers(10)))
    result = flow.run()
    sent = [(r.path_id_string, r.from_component, r.to_component, r.rows) for r in result.reports if type(r) is RowsSent]
    assert sent == [("Paths[Rows.Output 1]", "Rows", "End", rows) for rows in (4, 4, 2)]
    phases = {(report.component, report.phase) for report in result.reports if type(report) is Phase}
    shared = {(name, phase) for name in ("Rows", "End") for phase in ("Validate", "PreExecute", "PostExecute")}
    assert phases == shared | {("Rows", "PrimeOutput"), ("End", "ProcessInput")}
    counters = [report.values for report in result.reports if type(report) is Counters]
    assert [values["Rows read"] for values in counters if values["Rows read"]] == [10]
    assert [values["Rows written"] for values in counters if values["Rows written"]] == [4, 4, 2]
    assert '"End" wrote 10 rows.' in result.texts("OnInformation")


def test_a_tap_has_every_column_and_one_limit_for_a_whole_loop(tmp_path):
    flow = Flow(batch_rows=1)
    flow.collect(flow.rows({"n": "I4", "s": "WSTR,5"}, [(1, "a,b"), (2, None)]), columns=["n"])
    tap = DataTap(r"\Package\Loop\Flow", "Paths[Rows.Output 1]", str(tmp_path / "tap.csv"), 3)
    loop = for_loop("Loop", "@i = 0", "@i < 3", "@i = @i + 1", flow.task())
    assert run(package(loop, flow.parts, variable("i", 0)), data_taps=[tap]).succeeded
    assert (tmp_path / "tap.csv").read_bytes() == b'n,s\r\n1,"a,b"\r\n2,\r\n1,"a,b"\r\n'


def test_rows_redirected_to_nowhere_are_warned_of(tmp_path):
    (tmp_path / "in.csv").write_text("n\n1\nx\ny\n")
    flow = Flow()
    flow.collect(flow.read_file(tmp_path / "in.csv", NUMBER, each={"on_error": REDIRECT}))
    assert flow.run().warnings == ["2 rows were redirected to the error output, which leads nowhere."]


def test_an_expression_sets_a_component_s_property(tmp_path):
    flow = Flow()
    flow.write_file(flow.rows(NUMBER, numbers(1)), tmp_path / "out.csv", header="saved")
    assert run(package(flow.task(expression("[Write].[Header]", '"# " + "now\\r\\n"')), flow.parts)).succeeded
    assert (tmp_path / "out.csv").read_text() == "# now\nn\n0\n"
    stale = run(package(flow.task(expression("[Gone].[Header]", '""')), flow.parts))
    assert "no property [Gone].[Header]" in FlowResult(stale).failure


def test_a_late_failure_stops_every_thread_and_writes_no_variable(tmp_path):
    flow = Flow(batch_rows=1)
    texts = [("a",)] * 20 + [("Ю",)] + [("a",)] * 500
    left, right = multicast(flow, flow.rows({"s": "WSTR,1"}, texts))
    flow.write_file(left, tmp_path / "out.csv")
    counted(flow, right)
    threads = threading.active_count()
    result = flow.run(variable("count", -1))
    assert result.errors[0].startswith('Write: Row 21, column "s"')
    assert (result.variables["count"], threading.active_count()) == (-1, threads)
    assert sum(type(report) is RowsSent for report in result.reports) < 100


def test_a_stop_ends_the_flow_between_batches():
    stopper = Stopper(lambda reports: sum(type(report) is RowsSent for report in reports) == 5)
    flow = Flow(batch_rows=1)
    flow.collect(flow.rows(NUMBER, numbers(1000)))
    result = flow.run(sink=stopper, cancellation=stopper.cancellation)
    assert result.results["Flow"] is Result.CANCELED
    assert sum(type(report) is RowsSent for report in result.reports) == 5


def test_a_slow_destination_holds_the_source_back(tmp_path):
    class Gauge(Recorder):
        def write(self, report):
            super().write(report)
            if type(report) is RowsSent:
                self.lead = max(self.lead, self.sent - lines)
                self.sent += 1

        sent = lead = 0

    def drain():
        nonlocal lines
        with pipe.open("rb") as file:
            for _ in file:
                lines += 1

    pipe, lines, gauge = tmp_path / "pipe", 0, Gauge()
    os.mkfifo(pipe)
    reader = threading.Thread(target=drain, daemon=True)
    reader.start()
    flow = Flow(batch_rows=1)
    flow.write_file(flow.rows({"s": "NTEXT"}, [("x" * 300_000,)] * 40), pipe)
    assert flow.run(sink=gauge).succeeded
    reader.join()
    assert lines == 41 and gauge.lead <= 3


def test_what_cannot_run_is_refused_before_any_row_moves(tmp_path):
    flow = Flow()
    left, right = multicast(flow, flow.rows(NUMBER, numbers(1)))
    flow.write_file(left, tmp_path / "out.csv")
    flow.component("FuzzyGrouping", "Group").input(right)
    assert "Group: FuzzyGrouping is not supported" in flow.run().failure
    assert not (tmp_path / "out.csv").exists()


def test_variables_and_columns_of_the_wrong_type_fail_validation():
    flow = Flow()
    counted(flow, union(flow, [flow.rows(NUMBER, [])], {"n": "WSTR,5"}))
    failure = flow.run(variable("count", "")).failure
    assert "Union All does not convert" in failure and "not a 32- or 64-bit integer" in failure


def test_rows_of_which_no_column_is_read_may_come_from_unlike_sources():
    flow = Flow()
    counted(flow, union(flow, [flow.rows({"a": "I4"}, [(1,)]), flow.rows({"b": "WSTR,1"}, [("x",), ("y",)])], {}))
    assert flow.run(variable("count", 0)).variables["count"] == 3


def test_a_few_rows_do_not_keep_the_strings_of_their_whole_batch():
    batch = pl.DataFrame({"s": [f"row {n:20}" for n in range(10_000)]})
    few = compacted(batch.gather_every(100))
    assert few.equals(batch.gather_every(100))
    assert few["s"].to_arrow(compat_level=pl.CompatLevel.newest()).get_total_buffer_size() < 10_000
