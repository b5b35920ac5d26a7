from datetime import datetime, timedelta, timezone
from decimal import Decimal

import psutil
import pytest

from ssisdb.dtsx.model import Result
from ssisdb.runtime.events import EventName
from ssisdb.settings import Settings
from tests.support.packages import (
    assign,
    chain,
    constraint,
    for_each_ado,
    for_each_variable,
    for_loop,
    handler,
    package,
    parameter,
    script_task,
    variable,
)
from tests.support.running import Recorder, run
from tests.support.scripts import c_sharp, needs_basic, needs_mono, visual_basic
from tests.support.waiting import stopped_once

pytestmark = needs_mono


def test_every_variable_type_arrives_as_its_net_type_and_returns_unchanged():
    values = {
        "Boolean": True,
        "SByte": -128,
        "Byte": 255,
        "Int16": -3,
        "Int32": 7,
        "Int64": 5,
        "UInt32": 2**32 - 1,
        "UInt64": 2**64 - 1,
        "Single": 0.5,
        "Double": 0.1,
        "Decimal": Decimal("1.250"),
        "String": "Zoë 🏔",
        "DateTime": datetime(2024, 2, 29, 13, 5, 9),
    }
    body = """foreach (Variable v in Dts.Variables) if (v.Namespace == "In") {
        if (v.Value.GetType().Name != v.Name || v.DataType.ToString() != v.Name) throw new Exception(v.Name);
        Dts.Variables["User::" + v.Name].Value = v.Value; }"""
    ran = run(
        package(
            [variable(f"In::{name}", value, name) for name, value in values.items()],
            [variable(name, None, name) for name in values],
            c_sharp("Copy", body, read=[f"In::{name}" for name in values], write=values),
        )
    )
    assert ran.errors == []
    assert {name: ran.variables[f"User::{name}"] for name in values} == values


def test_an_enumeration_is_stored_as_its_number():
    body = 'Dts.Variables["Status"].Value = System.Net.HttpStatusCode.NotFound;'
    ran = run(package(variable("Status", 0), c_sharp("Script", body, write=["Status"])))
    assert (ran.errors, ran.variables["Status"]) == ([], 404)


def test_the_variable_lists_types_and_sensitivity_are_enforced():
    body = """
        Try(() => Dts.Variables["Listed"].Value = 2);
        Try(() => Dts.Variables["Other"].Value);
        Try(() => Dts.Variables["Count"].Value = "text");
        Try(() => Dts.Variables["$Package::Secret"].Value);
        Dts.Variables["Count"].Value = ((string)Dts.Variables["$Package::Secret"].GetSensitiveValue()).Length;
        Variables locked = null;
        Dts.VariableDispenser.LockOneForWrite("Other", ref locked);
        locked[0].Value = 9;
        locked.Unlock();"""
    members = """void Try(Func<object> act) {
        try { act(); } catch (DtsRuntimeException e) { Dts.Events.FireWarning(0, "", e.Message, "", 0); } }"""
    ran = run(
        package(
            [variable(name, 1) for name in ("Listed", "Other", "Count")],
            parameter("Secret", "hunter", sensitive=True),
            c_sharp("Script", body, members=members, read=["Listed", "$Package::Secret"], write=["Count"]),
        )
    )
    causes = ["not in the ReadWriteVariables", "not in the ReadOnlyVariables", "differs from", "GetSensitiveValue"]
    assert len(ran.warnings) == 4 and all(map(str.__contains__, ran.warnings, causes))
    assert [ran.variables[name] for name in ("Listed", "Other", "Count")] == [1, 9, 6]


@needs_basic
def test_visual_basic_runs_with_its_library_and_never_blocks_on_a_message_box(tmp_path):
    body = """
        Dim parts = Split(Dts.Variables("Text").Value, ",")
        Dim day = Format(DateAdd("d", 1, #2/28/2024#), "yyyyMMdd")
        Dts.Variables("Text").Value = StrConv(Mid(parts(1), 2), VbStrConv.ProperCase) & day & Asc("é")
        My.Computer.FileSystem.WriteAllText("C:\\Data\\new.txt", "a" & vbCrLf, False)
        My.Computer.FileSystem.MoveFile("c:\\data\\NEW.txt", "C:\\Data\\out.txt")
        If MsgBox(Dts.Variables("Text").Value & " " & Dir("C:\\Data\\*.txt"), MsgBoxStyle.YesNo) = MsgBoxResult.Yes Then
            Dts.TaskResult = Dts.Results.Success
        Else
            Dts.TaskResult = ScriptResults.Failure
        End If"""
    ran = run(
        package(variable("Text", "a,bcd"), visual_basic("Script", body, write=["Text"])), paths={"C:\\Data": tmp_path}
    )
    assert ran.succeeded, ran
    assert ran.texts(EventName.INFORMATION) == ["Cd20240229233 out.txt"]
    assert (tmp_path / "out.txt").read_text(encoding="utf-8-sig") == "a\n"


@needs_basic
def test_an_ssis_2005_script_has_a_global_dts_and_a_class_as_its_entry_point():
    source = """Public Class Start
        Public Sub Main()
            Dts.Variables("n").Value = 5
            Dts.TaskResult = Dts.Results.Failure
        End Sub
    End Class"""
    task = script_task("Script", source, language="VisualBasic", write=["n"], EntryPoint="Start")
    ran = run(package(variable("n", 0), task))
    assert (ran.variables["n"], ran.errors) == (5, ["The script returned a failure result."])


def test_events_and_the_execution_value_are_reported():
    body = """bool again = true;
        Dts.Events.FireInformation(1, "part", "informed", "", 0, ref again);
        MessageBox.Show("boxed", "title", MessageBoxButtons.OK, MessageBoxIcon.Error);
        Dts.Events.FireError(-5, "part", "failed", "", 0);
        Dts.ExecutionValue = 42;"""
    ran = run(package(variable("n", 0), c_sharp("Script", body, ExecValueVariable="User::n")))
    assert ran.texts(EventName.INFORMATION) == ["informed", "boxed"]
    assert (ran.errors, ran.succeeded, ran.variables["n"]) == (["failed"], False, 42)


def test_an_exception_is_an_error_with_its_type_message_and_stack():
    ran = run(package(c_sharp("Script", 'throw new FormatException("no good");')))
    assert ran.errors == ["The script threw System.FormatException: no good\n  at ScriptMain.Main ()"]


def test_a_compile_error_has_its_file_and_line():
    ran = run(package(script_task("Script", "public class ScriptMain {\n  void Main() {\n    Nope();\n  }\n}")))
    assert "ScriptMain.cs, line 3: CS0103" in ran.errors[0]


def test_what_cannot_be_had_here_is_refused_by_name_before_anything_runs():
    script = c_sharp("Script", 'new System.Data.OleDb.OleDbConnection("").Open();')
    ran = run(package(variable("n", 0), chain(assign("First", "@n = 1"), script)))
    assert "System.Data.OleDb.OleDbConnection" in ran.errors[0]
    assert ran.variables["n"] == 0


def test_objects_pass_between_scripts_and_into_foreach_loops():
    make = """var table = new DataTable();
        table.Columns.Add("id", typeof(int));
        table.Columns.Add("name");
        table.Rows.Add(1, "x");
        table.Rows.Add(2, "y");
        Dts.Variables["Table"].Value = table;
        Dts.Variables["Long"].Value = 3L;
        Dts.Variables["List"].Value = new List<string> { "a" };"""
    extend = """((List<string>)Dts.Variables["List"].Value).Add("b" + (long)Dts.Variables["Long"].Value);"""
    ran = run(
        package(
            [variable(name) for name in ("List", "Table", "Long")],
            [variable(name, "") for name in ("Item", "Seen")],
            chain(
                c_sharp("Make", make, write=["List", "Table", "Long"]),
                c_sharp("Extend", extend, read=["List", "Long"]),
                for_each_variable("Items", "List", "Item", assign("Note", "@Seen = @Seen + @Item")),
                for_each_ado("Rows", "Table", {1: "Item"}, assign("Note", "@Seen = @Seen + @Item")),
            ),
        )
    )
    assert (ran.errors, ran.variables["Seen"]) == ([], "ab3xy")


def test_static_fields_start_afresh_and_parallel_scripts_lose_no_update():
    body = """var n = (int)Dts.Variables["n"].Value;
        System.Threading.Thread.Sleep(2);
        Dts.Variables["n"].Value = n + ++runs;"""
    script = c_sharp("Add", body, members="static int runs;", write=["n"])
    loops = [for_loop(name, "@i = 0", "@i < 20", "@i = @i + 1", variable("i", 0), script) for name in "AB"]
    assert run(package(variable("n", 0), loops)).variables["n"] == 40


def test_a_script_s_event_may_start_a_handler_s_script():
    add = 'Dts.Variables["n"].Value = (int)Dts.Variables["n"].Value + 1;'
    outer = c_sharp("Outer", 'Dts.Events.FireWarning(0, "", "w", "", 0);' + add, write=["n"])
    ran = run(package(variable("n", 0), outer, handler("OnWarning", c_sharp("Inner", add, write=["n"]))))
    assert (ran.errors, ran.variables["n"]) == ([], 2)


def test_a_crash_fails_only_its_task():
    wait = 'while ((int)Dts.Variables["n"].Value == 0) System.Threading.Thread.Sleep(5);'
    ran = run(
        package(
            variable("n", 0),
            c_sharp("Beside", wait, read=["n"]),
            c_sharp("Crash", "Environment.Exit(3);"),
            c_sharp("After", 'Dts.Variables["n"].Value = 1;', write=["n"]),
            constraint("Crash", "After", "Failure"),
        )
    )
    assert ran.errors == ["The script's process exited with code 3."]
    assert (ran.results["Beside"], ran.results["After"]) == (Result.SUCCESS, Result.SUCCESS)


def test_a_script_that_hangs_can_be_stopped_and_leaves_no_process():
    def said():
        return [report.text for report in sink.reports if getattr(report, "name", None) is EventName.INFORMATION]

    body = "MessageBox.Show(System.Diagnostics.Process.GetCurrentProcess().Id.ToString()); while (true) { }"
    sink = Recorder()
    with stopped_once(said) as stop:
        ran = run(package(c_sharp("Spin", body)), cancellation=stop, sink=sink)
    assert ran.outcome.result is Result.CANCELED
    assert not psutil.pid_exists(int(said()[0]))


@pytest.mark.parametrize("zone", ["Asia/Kathmandu", None])
def test_the_clock_and_locale_are_the_package_s_and_the_catalog_password_is_hidden(zone, monkeypatch):
    monkeypatch.setenv("SSISDB_PASSWORD", "secret")
    body = """Dts.Variables["Now"].Value = DateTime.Now;
        Dts.Variables["Text"].Value = 1.5 + Environment.GetEnvironmentVariable("SSISDB_PASSWORD");"""
    steps = chain(
        c_sharp("Script", body, write=["Now", "Text"]), assign("Gap", '@Gap = DATEDIFF("ss", @Now, GETDATE())')
    )
    parts = variable("Now", None, "DateTime"), variable("Text", ""), variable("Gap", -1), steps
    ran = run(
        package(*parts, LocaleID=1031), settings=Settings(timezone=zone), timezone=timezone(-timedelta(hours=3.5))
    )
    assert ran.variables["Text"] == "1,5"
    assert 0 <= ran.variables["Gap"] < 60
