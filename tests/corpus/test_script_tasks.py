"""Saved Script Tasks of SSIS 2005 to 2022. Those that call a web service get ours, on loopback."""

import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.etree import ElementTree

import pytest

from ssisdb.cancellation import Cancellation
from ssisdb.dtsx.load import load_package, load_project, parse_ispac
from ssisdb.runtime.execution import run_package
from ssisdb.runtime.run import Request
from ssisdb.settings import Settings
from tests.support.packages import ispac, parameter
from tests.support.running import Ran, Recorder
from tests.support.scripts import needs_basic

pytestmark = [pytest.mark.slow, needs_basic]

PROFILES = "ProfilesRNS__ProfilesRNS/Database"
# Its Project.params is not in the corpus.
SALES = parse_ispac(ispac("Sales", {}, parameter("SourceFolderPath", r"D:\Incoming"), parameter("FilePattern", "*")))


class Echo(BaseHTTPRequestHandler):
    def do_POST(self):
        answer = b"<got>" + self.rfile.read(int(self.headers.get("Content-Length", 0))) + b"</got>"
        self.send_response(404 if "missing" in self.path else 200)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with HTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def run_alone(file, name, values=None, project=None, paths=None):
    """Run one task of a package with these values of its variables, and return their values afterwards."""
    package = load_package(file)
    task = next(task for task in package.root.walk() if task.name == name)
    saved = {each.name: each for owner in package.root.walk() for each in owner.variables if each.namespace == "User"}
    assert saved.keys() >= (values or {}).keys()
    variables = [
        replace(each, value=(values or {}).get(key, each.value), expression=None) for key, each in saved.items()
    ]
    alone = {
        "children": (replace(task, handlers=()),),
        "constraints": (),
        "handlers": (),
        "expressions": {},
        "variables": tuple(variables),
    }
    package = replace(package, root=replace(package.root, **alone), connections=(), log_providers=())
    sink, settings = Recorder(), Settings(paths=paths or {})
    outcome = run_package(package, project, Request(), settings=settings, sink=sink, cancellation=Cancellation())
    assert outcome.succeeded, Ran(outcome, sink.reports)
    return outcome.variables


@pytest.mark.parametrize("version", [2012, 2014, 2016, 2017])
def test_a_loop_posts_each_row_and_stores_the_answer_with_its_status(scripted, lab, service, version):
    database = lab.database("ProfilesRNS")
    procedure = "CREATE PROCEDURE [Profile.Import].[PRNSWebservice.{}] {} AS {}".format
    database.execute(
        "CREATE SCHEMA [Profile.Import]",
        "CREATE TABLE Answer (RowID int, Status int, Data nvarchar(max))",
        procedure(
            "GetPostData",
            "@Job varchar(55)",
            f"""SELECT 1, 'batch', 1, 'POST', '{service}', N'Zoë'
            UNION ALL SELECT 2, 'batch', 2, 'GET', '{service}/missing', N''""",
        ),
        procedure(
            "AddLog",
            """@logID int, @action varchar(55), @job varchar(55), @newLogID int OUTPUT,
            @batchID varchar(55) = NULL, @rowID int = NULL, @actionText varchar(max) = NULL""",
            "SET @newLogID = @logID",
        ),
        procedure(
            "ImportData",
            """@Job varchar(55), @Data nvarchar(max), @BatchID varchar(55), @RowID int, @LogID int,
            @HttpResponseCode int, @URL varchar(500)""",
            "INSERT Answer VALUES (@RowID, @HttpResponseCode, @Data)",
        ),
        procedure("CheckForErrors", "@BatchID varchar(55)", "SELECT 1 AS Fine"),
    )
    lab.deploy(scripted / PROFILES / f"SQL{version}/ProfilesRNS_CallPRNSWebservice.dtsx")
    lab.run("ProfilesRNS_CallPRNSWebservice")
    assert database.rows("SELECT * FROM Answer ORDER BY 1") == [(1, 200, "<got>Zoë</got>"), (2, 404, "<got></got>")]


@pytest.mark.parametrize("version", [2005, 2008])
def test_older_scripts_post_and_keep_the_answer(scripted, service, version):
    folder = scripted / PROFILES / f"SQL{version}"
    values = {"AuthorXML": "<a>#1</a>", "HMSPubMedWebService": service}
    after = run_alone(folder / "PubMedDisambiguation_GetPubs.dtsx", "Call HMS PubMed Service", values)
    assert after["PublicationList"] == "<got><a>1</a></got>"
    values = {"PMID": 42, "HMSPubMedXMLWebService": service}
    after = run_alone(folder / "PubMedDisambiguation_GetPubMEDXML.dtsx", "Get PubMedXML", values)
    assert after["PubMedXML"] == "<got><PMID>42</PMID></got>"


def test_a_script_looks_for_its_files_as_on_windows(scripted, tmp_path):
    options = {"project": SALES, "paths": {r"D:\Incoming": str(tmp_path)}}
    file = scripted / "Satyan1997__Global-Fashion-Sales/DIm_Stores.dtsx"
    assert run_alone(file, "FileCheck", {"FileExistsFlag": 7}, **options)["FileExistsFlag"] == 0
    (tmp_path / "STORES 2024.CSV").touch()
    assert run_alone(file, "FileCheck", **options)["FileExistsFlag"] == 1


def test_a_script_takes_a_windows_path_apart(scripted):
    file = scripted / "Satyan1997__Global-Fashion-Sales/Master_Package.dtsx"
    after = run_alone(file, "Script Task", {"FullFilePath": r"D:\In\Employee 1.csv"}, SALES)
    assert [after[name] for name in ("FilePath", "FileName", "FileCategory")] == [
        r"D:\In",
        "Employee 1.csv",
        "Employees",
    ]


def test_a_script_falls_back_to_the_sensitive_value(scripted):
    folder = scripted / "rtumaykin__ssis-build/example/SampleSSISProject/SampleSSISProject"
    project = replace(load_project(folder, "ssis123"), connections=())
    assert run_alone(folder / "Package 221.dtsx", "Script Task", project=project)["SourceDBName"] == "master"


def test_a_package_of_ssis_2005_turns_xml_into_a_file_that_its_script_names(scripted, lab):
    folder = scripted / "fan130__mssql-ssis-community-samples/main/BizTalkIntegration/Sample2"
    orders = (folder / "Orders.xml").read_text()
    output = lab.path(r"C:\SSISBizTalkSamples\output\any").parent
    lab.deploy(folder / "Sample2.dtsx")
    lab.run("Sample2", overrides={r"\Package.Variables[User::orders].Value": orders})
    [file] = output.iterdir()
    expected = [",".join(field.text for field in order) for order in ElementTree.fromstring(orders).iter("Order")]
    assert file.read_text("utf-16").splitlines()[1:] == expected and len(expected) > 1
