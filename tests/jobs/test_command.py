import shlex
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssisdb.jobs.command import parse_command, parse_step
from ssisdb.jobs.options import BadCommand, read_options

SERVER = r"/ISServer '\SSISDB\F\P\X.dtsx'"


def parsed(line):
    return parse_command(read_options(shlex.split(line)))


def test_a_step_as_ssms_writes_it_loses_both_layers_of_quotes():
    run = parse_step(
        r'/ISSERVER "\"\SSISDB\Fin\Nightly ETL\Load.dtsx\"" /SERVER "\"db-01\"" /ENVREFERENCE 7 /X86 '
        r'/Par "\"DaysBack(Int32)\"";3 /Par "\"$Project::Target\"";"\"a b; c\"" '
        r'/Par "\"CM.Src (old).ServerName\"";host1 '
        r'/Par Folder;"\"C:\Drop\\\"" /Par Empty;"\"\"" /Par "\"$ServerOption::SYNCHRONIZED(Boolean)\"";True '
        r'/SET "\"\Package.Variables[User::Entity]\"";1100 /CALLERINFO SQLAGENT /REPORTING E'
    )

    assert (run.database, run.folder, run.project, run.package) == ("SSISDB", "Fin", "Nightly ETL", "Load.dtsx")
    assert (run.server, run.reference_id, run.synchronized) == ("db-01", 7, True)
    assert run.parameters == {
        "$Package::DaysBack": "3",
        "$Project::Target": "a b; c",
        "$Package::CM.Src (old).ServerName": "host1",
        "$Package::Folder": "C:\\Drop\\",
        "$Package::Empty": "",
        "$ServerOption::CALLER_INFO": "SQLAGENT",
    }
    assert run.overrides == {r"\Package.Variables[User::Entity]": "1100"}


@given(st.text(st.sampled_from("ab ;\"\\/-='é\t")))
def test_any_value_survives_both_layers(value):
    quoted = '"' + value.replace('"', '""') + '"'
    line = subprocess.list2cmdline(["/ISServer", r"\SSISDB\F\P\X.dtsx", "/Par", f'"P";{quoted}'])

    assert parse_step(line).parameters == {"$Package::P": value}


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("/F", "File"),
        ("-fIl", "File"),
        ("/Pa", "Password"),
        ("/Par", "Parameter"),
        ("/PACK", "Package"),
        ("/D", "Dts"),
        ("/De", "Decrypt"),
        ("/Env", "EnvReference"),
        ("/conf", "ConfigFile"),
        ("/ser", "Server"),
        ("/set", "Set"),
        ("/CheckF", "CheckFile"),
    ],
)
def test_an_option_may_be_cut_short_and_its_value_may_start_with_a_slash(written, name):
    assert list(read_options([written, "/srv/x"])) == [(name, "/srv/x")]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ('db;"Data Source=a;Initial Catalog=b"', {"db": "Data Source=a;Initial Catalog=b"}),
        ("db;Data Source=a;Initial Catalog=b;", {"db": "Data Source=a;Initial Catalog=b;"}),
        (
            'x;Data Source=a;Extended Properties="Excel 8.0;HDR=YES"',
            {"x": 'Data Source=a;Extended Properties="Excel 8.0;HDR=YES"'},
        ),
        (r'"in file";C:\a.csv;db;"Server=a;Database=b"', {"in file": r"C:\a.csv", "db": "Server=a;Database=b"}),
    ],
)
def test_connections_come_in_pairs_with_or_without_their_own_quotes(value, expected):
    overrides = parse_command([("File", "x"), ("Connection", value)]).run.overrides

    assert overrides == {
        rf"\Package.Connections[{name}].Properties[ConnectionString]": text for name, text in expected.items()
    }


@pytest.mark.parametrize(
    ("options", "saving", "usage"),
    [
        ("/CheckP", "True", "2"),
        ("/CheckP OFF", "False", "0"),
        ("/Res ifPossible /CheckP on", "True", "1"),
        ("/Res deny /Res", None, "2"),
    ],
)
def test_checkpoint_options_set_the_packages_properties(options, saving, usage):
    overrides = parsed(f"{options} /F x").run.overrides

    assert [overrides.get(rf"\Package.Properties[{name}]") for name in ("SaveCheckpoints", "CheckpointUsage")] == [
        saving,
        usage,
    ]


def test_the_last_setting_wins_and_passwords_are_sealed_unasked():
    run = parsed(
        rf"{SERVER} /Par 'A;1' /Par '$package::A(int32);2' /Set 'p;1' /Set '$sensitive::p;2' /Conn 'd;Pwd=x'"
    ).run

    assert run.parameters == {"$Package::A": "2"}
    assert run.overrides == {
        "$Sensitive::p": "2",
        r"$Sensitive::\Package.Connections[d].Properties[ConnectionString]": "Pwd=x",
    }


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("1/22/2024 1:05:00 PM", "2024-01-22T13:05:00"),
        ("31/01/2024 00:00:00", "2024-01-31T00:00:00"),
        ("01.02.2024", "2024-02-01T00:00:00"),
        ("2024-01-02", "2024-01-02"),
    ],
)
def test_a_date_is_read_where_it_can_mean_only_one_day(text, iso):
    assert parsed(f"{SERVER} /Par 'D(DateTime);{text}'").run.parameters == {"$Package::D": iso}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "Name one package"),
        (f"{SERVER} /Par 'D(DateTime);3/04/2024 8:00:00 AM'", "cannot be told apart"),
        (f"/F x {SERVER}", "Name one package"),
        ("/Proj x.ispac", "/Project and /Package go together"),
        ("/F", "/File needs a value"),
        ("/F x /Con y", "There is no option /Con"),
        ("/F x /De top hunter2", "no option after /Decrypt"),
        ("/SQL x", "/SQL is not supported"),
        ("/F x /Logger 'a;b'", "/Logger is not supported"),
        ("/F x /VerifyS", "/VerifySigned is not supported"),
        ("/F x /Par 'a;hunter2'", "/Parameter works only with /ISServer"),
        ("/F x /Set hunter2", "a name, a semicolon and a value"),
        ("/F x /Conn 'a;hunter2;c'", "a name, a semicolon and a connection string"),
        ("/F x /Rep NE", "/Reporting takes"),
        ("/F x /Res maybe", "/Restart takes force or deny or ifpossible"),
        ("/F x /M many", "whole number"),
        ("/ISServer SSISDBFPX.dtsx", "single quotes"),
        (f"{SERVER} /Va", "/Validate is for a package in a file"),
        (f"{SERVER} /Par '::A;hunter2'", r"\$Project is lost"),
        (f"{SERVER} /Par 'A(Text);hunter2'", "the types are"),
        (f"{SERVER} /Par 'D(DateTime);01/02/2024 00:00:00'", "cannot be told apart"),
    ],
)
def test_what_cannot_be_honoured_is_named_and_no_value_is_quoted(line, cause):
    with pytest.raises(BadCommand, match=cause) as caught:
        parsed(line)
    assert "hunter2" not in str(caught.value)
