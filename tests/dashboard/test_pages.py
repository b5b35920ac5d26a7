"""What each page shows."""

import pytest

from ssisdb.jobs.client import Jobs
from tests.support.catalog import InstalledCatalog
from tests.support.dashboard import Visitor, running_dashboard
from tests.support.packages import assign, for_loop, handler, package, variable


def ids(page):
    return [int(text) for text in page.texts("//main//tr/td[1]")]


def paths(page):
    """The rows on each drawn path, by its ends."""
    ends = [title.partition(":")[0] for title in page.texts("//g[starts-with(@class, 'path')]/title")]
    return dict(zip(ends, page.texts("//text[@class='rows']"), strict=True))


def test_each_count_of_the_last_day_leads_to_its_executions(night, admin):
    old = night.run("Markup.dtsx")
    night.catalog.execute(
        "UPDATE internal.operations SET created_time = DATEADD(hour, -25, created_time) WHERE operation_id = @id",
        id=old,
    )
    failed = night.catalog.column("SELECT execution_id FROM catalog.executions WHERE status = 4 ORDER BY 1 DESC")
    failed.remove(old)

    assert ids(admin.get(admin.get("/").link(f"{len(failed)} failed"))) == failed
    assert old in ids(admin.get("/executions?status=4"))


def test_the_last_day_shows_failures_with_their_connections_and_the_agents(night, admin):
    page = admin.get("/")

    [failure] = page.texts(f"//*[@id='failures']//tr[td[1] = '{night.failed}']")
    assert "pk_Published" in failure and "db Data Source=DW01" in failure
    assert page.texts("//*[@id='agents']//td[2]") == ["online"]


@pytest.mark.slow
def test_without_an_agent_the_first_page_says_so_and_the_list_pages_on(host, tmp_path):
    with InstalledCatalog(host) as catalog, running_dashboard(catalog.connection_string, tmp_path) as url:
        catalog.execute("""
            INSERT internal.operations (operation_type, created_time, status, caller_sid, caller_name)
            SELECT TOP (120) 200, SYSDATETIMEOFFSET(), 7, 0x01, N'me' FROM sys.columns;
            INSERT internal.executions (
                execution_id, folder_name, project_name, package_name, executed_as_sid, executed_as_name,
                use32bitruntime
            )
            SELECT operation_id, N'F', N'P', IIF(operation_id % 2 = 0, N'Even.dtsx', N'Odd.dtsx'), 0x01, N'me', 0
            FROM internal.operations""")
        visitor = Visitor(url).signed_in(catalog)
        assert "No agent is running" in visitor.get("/").text

        first = visitor.get("/executions?package=even")
        second = visitor.get("/executions" + first.link("Older"))
        assert (len(ids(first)), ids(first) + ids(second)) == (50, list(range(120, 0, -2)))
        assert "Older" not in second.text


@pytest.mark.parametrize("query", ["folder=Other", "project=Other", "package=%25", "day=2001-01-01", "status=8"])
def test_a_filter_that_matches_nothing_says_so(admin, query):
    assert "No execution that you may see matches" in admin.get(f"/executions?{query}").text


def test_filters_combine(night, admin):
    day = night.catalog.client.execution(night.succeeded).created_time.date()
    page = admin.get(f"/executions?folder=warehouse&project=Sales&package=load+sales&status=7&day={day}")

    assert ids(page) == [night.succeeded]


@pytest.mark.parametrize(
    "query", ["status=x", "hours=99999999999", "before=-1", "day=yesterday", "folder=" + "x" * 300]
)
def test_a_bad_argument_is_named(admin, query):
    page = admin.get(f"/executions?{query}")

    assert page.status == 400 and f"{query.partition('=')[0]} m" in page.text


def test_the_overview_leads_with_the_first_error_its_task_and_context(night, admin):
    page = admin.get(f"/executions/{night.failed}")

    [error] = page.texts("(//main//section)[1]")
    assert error.startswith(r"First error \Load Sales\Publish") and "pk_Published" in error
    assert "Region Value 3" in error and "Data Source=DW01" in error
    assert not admin.get(f"/executions/{night.succeeded}").texts("//*[@id='first-error']")


def test_the_overview_has_the_parameters_and_a_timeline_in_order(night, admin):
    page = admin.get(f"/executions/{night.failed}")

    assert page.texts("//*[@id='parameters']/table//tr") == [
        "ApiKey sensitive package, from the server",
        "Day 2024-05-01 package, as designed",
    ]
    assert page.texts("//*[@id='timeline']//td[1]") == [
        *("Load Sales", "Prepare", "Empty the staging table", "Load orders", "Each region"),
        *("[1] Total a region", "[2] Total a region", "[3] Total a region", "Publish"),
    ]
    assert page.texts("//*[@id='timeline']//tr[@class='failed']/td[1]") == ["Load Sales", "Publish"]


@pytest.mark.parametrize("level", [1, 3])
def test_a_data_flow_has_row_counts_on_its_paths_added_up_over_a_loop(night, admin, level):
    assert paths(admin.get(f"/executions/{night.run('Twice.dtsx', logging_level=level)}")) == {
        "orders.csv → Rejects": "24 rows",
        "orders.csv → Lookup": "23,976 rows",
        "Lookup → Destination": "23,736 rows",
        "Lookup → Unknown customers": "240 rows",
    }


def test_who_may_not_read_the_project_still_gets_the_paths_that_carried_rows(night, admin):
    reader = Visitor(night.url).signed_in(night.catalog.user("ssis_logreader"))
    page, whole = reader.get(f"/executions/{night.succeeded}"), admin.get(f"/executions/{night.succeeded}")

    assert paths(page) == paths(whole) != {}
    assert "Flat File Source" in whole.texts("//g[@class='component']/text")
    assert "Flat File Source" not in page.texts("//g[@class='component']/text")


def test_the_component_that_failed_is_marked(night, admin):
    failed = night.run("Twice.dtsx", {"CM.Rejects file.ConnectionString": r"C:\Work\absent\rejects.txt"})

    assert admin.get(f"/executions/{failed}").texts("//g[@class='component failed']/title") == ["Rejects"]


def test_a_long_loop_keeps_its_failure_on_the_timeline_and_its_messages_in_pages(night, admin):
    loop = for_loop("Loop", "@n = 0", "@n < 999", "@n = @n + 1", assign("Divide", "@m = 1000 / (250 - @n)"))
    project = night.catalog.deploy(package(variable("n", 0), variable("m", 0), loop))
    failed = night.catalog.client.run(f"{project.path}/Load.dtsx", check=False).execution_id

    page = admin.get(f"/executions/{failed}")
    assert page.texts("//*[@id='timeline']//td[1]")[-1] == "[251] Divide" and "of 253 runs" in page.text
    seen, query = 0, ""
    while query is not None:
        page = admin.get(f"/executions/{failed}/messages{query}")
        seen += len(page.texts("//tr[td]"))
        query = page.link("Later") if page.texts("//a[@rel='next']") else None
    assert seen == len(night.catalog.messages(failed)) > 400


def test_each_run_of_an_event_handler_is_followed_by_its_own_tasks(night, admin):
    noting = handler("OnPostExecute", assign("Note", "@n = 2"))
    project = night.catalog.deploy(package(variable("n", 0), assign("Set", "@n = 1"), noting))
    page = admin.get(f"/executions/{night.catalog.client.run(f'{project.path}/Load.dtsx').execution_id}")

    assert page.texts("//*[@id='timeline']//td[1]") == ["Package", "Set", *["EventHandlers[OnPostExecute]", "Note"] * 2]


def test_messages_are_searched_as_plain_text(night, admin):
    def found(query):
        return admin.get(f"/executions/{night.failed}/messages?{query}").texts("//tr/td[2]")

    assert found("search=PK_published") == found("type=120") == ["error"]
    assert found("search=%25") == found("search='%3B--") == []


def test_performance_charts_ten_runs_against_the_average_of_those_that_succeeded(night, admin):
    project = night.catalog.deploy(package(assign("Set", "@n = 1"), variable("n", 0)))
    runs = [night.catalog.client.run(f"{project.path}/Load.dtsx").execution_id for _ in range(11)]
    for seconds, run in enumerate(runs):
        night.catalog.execute(
            """UPDATE internal.operations SET end_time = DATEADD(second, @seconds, start_time),
            status = IIF(@seconds = 1, 3, 7) WHERE operation_id = @id""",
            seconds=seconds,
            id=run,
        )
    page = admin.get(f"/executions/{runs[-1]}/performance")

    assert page.texts("//svg/a/text[1]") == [f"{seconds}.0 s" for seconds in range(1, 11)]
    assert "average 6.0 s" in page.text


def test_projects_and_environments_are_listed(night, admin):
    project = admin.get(f"/projects/{night.project.id}").text

    assert "Warehouse Sales 4" in admin.get("/projects").text
    assert "ApiKey String sensitive the variable Key" in project and "./Production" in project
    assert "Key String sensitive" in admin.get("/environments").text


def test_a_job_is_listed_with_its_history_which_leads_to_its_execution(night, admin):
    night.catalog.execute(r"""
        EXEC ssis_jobs.sp_add_job N'Nightly';
        EXEC ssis_jobs.sp_add_jobstep @job_name = N'Nightly', @step_name = N'Load', @subsystem = N'SSIS',
            @command = N'/ISSERVER "\"\SSISDB\Warehouse\Sales\Markup.dtsx\""
                /Par "\"$ServerOption::SYNCHRONIZED(Boolean)\"";True';
        EXEC ssis_jobs.sp_add_jobschedule @job_name = N'Nightly', @name = N'Yearly', @freq_type = 4, @freq_interval = 1,
            @active_start_date = 20990101, @active_start_time = 20000;
        EXEC ssis_jobs.sp_add_jobserver @job_name = N'Nightly';""")
    with Jobs(night.catalog.connection_string) as jobs:
        [execution] = [row.execution_id for row in jobs.run("Nightly") if row.step_id]
    page = admin.get(admin.get("/jobs").link("Nightly"))

    [job] = page.texts("//*[@id='jobs']//tr[td]")
    assert "idle failed" in job and "2099-01-01 02:00:00" in job
    assert night.text in page.text and page.link(str(execution)) == f"/executions/{execution}"
    assert "Nightly" not in Visitor(night.url).signed_in(night.catalog.user()).get("/jobs").source


def test_the_logging_level_performance_gives_each_components_time(night, admin):
    page = admin.get(f"/executions/{night.run('Twice.dtsx', logging_level=2)}/performance")

    assert sorted(page.texts("//tr/td[2]")) == ["Destination", "Lookup", "Rejects", "Unknown customers", "orders.csv"]
