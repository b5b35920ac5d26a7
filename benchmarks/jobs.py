"""What a job and dtexec add to the work that they start: python -m benchmarks.jobs [--quick]"""

import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.agent import idle_share, new_process, settle, show_milliseconds
from benchmarks.timing import is_quick, median, seconds, show_heading
from ssisdb.catalog.client import Catalog
from ssisdb.jobs.importing import import_jobs
from tests.support import commands
from tests.support.checkout import ROOT
from tests.support.jobs import Msdb, ssis, tsql
from tests.support.packages import assign, ispac, package, variable
from tests.support.serving import Served

SCRIPT = ROOT / "tests/jobs/nightly.sql"
STEPS = 10


def run_job(msdb, name):
    assert [row.outcome.label for row in msdb.client.run(name)] == ["succeeded"] * (STEPS + 1)


def main():
    repeats, jobs, idle_seconds = (3, 100, 4) if is_quick(__doc__) else (7, 500, 10)
    one = package(variable("n", 0), assign("One", "@n = 1"))
    with (
        tempfile.TemporaryDirectory() as home,
        Served(Path(home), "--no-dashboard") as served,
        Catalog(served.address()) as catalog,
        Msdb(served.address()) as msdb,
    ):

        def command(*arguments):
            options = {"cwd": home, "env": served.environment, "stdout": subprocess.DEVNULL}
            subprocess.run(commands.command(*arguments), check=True, **options)

        (Path(home) / "One.dtsx").write_text(one)
        catalog.deploy(ispac("P", {"One.dtsx": one}), "F")
        settle(served)
        process = median(repeats, new_process)
        show_heading()
        show_milliseconds("dtexec /File", median(repeats, command, "dtexec", "/F", "One.dtsx"), process)
        waiting = ["/ISServer", r"\SSISDB\F\P\One.dtsx", "/Par", "$ServerOption::SYNCHRONIZED(Boolean);True"]
        show_milliseconds("dtexec /ISServer", median(repeats, command, "dtexec", *waiting), process)
        for kind, step in (("SSIS", ssis("F/P/One.dtsx")), ("T-SQL", tsql("SELECT 1"))):
            job = msdb.job(*[step] * STEPS)
            show_milliseconds(f"each {kind} step of {STEPS}", median(repeats, run_job, msdb, job) / STEPS, process)

        time.sleep(10)  # The agent looks more often for so long after a step.
        few = idle_share(served, idle_seconds)
        text = SCRIPT.read_text()
        script = "".join(text.replace("Nightly load", f"Job {n}").replace("Weeknights", f"S{n}") for n in range(jobs))
        show_milliseconds(
            f"importing each of {jobs} jobs", seconds(import_jobs, msdb.connection, script) / jobs, process
        )
        show_milliseconds(f"listing {jobs} jobs", median(repeats, command, "jobs"), process)
        assert sum(job.name.startswith("Job ") and bool(job.next_run) for job in msdb.client.list()) == jobs
        many = idle_share(served, idle_seconds)
        print(f"idle, share of a core: {few:.1%} with no schedule, {many:.1%} with {jobs}; target 3%")


if __name__ == "__main__":
    main()
