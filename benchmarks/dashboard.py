"""The dashboard's pages on a year of executions, against the same pages on a catalog with one."""

import tempfile
from contextlib import ExitStack

from benchmarks.catalog_scale import fill, medians, prepare
from benchmarks.timing import is_quick
from tests.support.catalog import Host
from tests.support.dashboard import Visitor, running_dashboard
from tests.support.server import Server

# One in fifty has failed.
SPREAD_OVER_A_YEAR = """
DECLARE @last bigint = (SELECT MAX(operation_id) FROM internal.operations);
UPDATE internal.operations
SET created_time = DATEADD(second, (operation_id - @last) * (365 * 86400 / @last), created_time),
    status = IIF(operation_id % 50 = 0, 4, 7)
WHERE operation_type = 200"""
PAGES = {
    "last 24 hours": "/",
    "executions": "/executions",
    "executions, an old page": "/executions?before=1000",
    "executions, failed today": "/executions?status=4&hours=24",
    "executions, one day": "/executions?day={day}",
    "executions, no match": "/executions?package=absent",
    "overview": "/executions/{model}",
    "messages, searched": "/executions/{model}/messages?search=step",
    "performance": "/executions/{last}/performance",
}


def fetch(visitor, path):
    page = visitor.get(path)
    assert (page.status, page.url) == (200, visitor.url + path)  # not the sign-in page


def main():
    executions = 5_000 if is_quick(__doc__) else 100_000
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        host = Host(stack.enter_context(Server(f"{home}/data")).connection_string())
        catalogs = full, _ = prepare(host, stack, home), prepare(host, stack, home)
        fill(full, executions)
        full.execute(SPREAD_OVER_A_YEAR)
        urls = [stack.enter_context(running_dashboard(each.connection_string, home)) for each in catalogs]
        newest = [each.client.executions(limit=1)[0] for each in catalogs]
        names = [
            {"model": each.model, "last": last.execution_id, "day": last.created_time.date()}
            for each, last in zip(catalogs, newest, strict=True)
        ]
        print(f"{f'{executions:,} executions':<42}{'full ms':>9}{'empty ms':>10}{'ratio':>7}  target")
        for who, callers in ("administrator", catalogs), ("ordinary user", [each.ordinary for each in catalogs]):
            visitors = [Visitor(url).signed_in(caller) for url, caller in zip(urls, callers, strict=True)]
            for label, path in PAGES.items():
                pairs = [(visitor, path.format(**own)) for visitor, own in zip(visitors, names, strict=True)]
                in_full, in_empty = medians(fetch, pairs, 5)
                print(f"{f'{label}, {who}':<42}{in_full:>9.1f}{in_empty:>10.1f}{in_full / in_empty:>7.1f}  <= 500 ms")


if __name__ == "__main__":
    main()
