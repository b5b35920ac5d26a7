"""What a job and dtexec add to the work that they start: python -m benchmarks.jobs [--quick]"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.agent import cpu_seconds, new_process, seconds
from ssisdb.catalog.client import Catalog
from ssisdb.jobs.importing import import_jobs
from tests.support import commands
from tests.support.jobs import Msdb, ssis, tsql
from tests.support.packages import assign, ispac, package, variable
from tests.support.serving import Served

SCRIPT = Path(__file__).parents[1] / "tests/jobs/nightly.sql"
STEPS = 10


def median(repeats, work, *arguments):
    return statistics.median(seconds(work, *arguments) for _ in range(repeats))


def show(work, ours, theirs, baseline):
    print(f"{work:<44}{ours * 1000:>8.0f} ms {ours / theirs:>6.2f}x {baseline}", flush=True)


def idle_share(served, duration):
    before = cpu_seconds(served)
    time.sleep(duration)
    return (cpu_seconds(served) - before) / duration


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true")
    repeats, jobs, idle_seconds = (3, 100, 4) if parser.parse_args().quick else (7, 500, 10)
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
        process, baseline = median(repeats, new_process), "a process that imports Polars and pytds"
        show("dtexec /File", median(repeats, command, "dtexec", "/F", "One.dtsx"), process, baseline)
        waiting = ["/ISServer", r"\SSISDB\F\P\One.dtsx", "/Par", "$ServerOption::SYNCHRONIZED(Boolean);True"]
        show("dtexec /ISServer", median(repeats, command, "dtexec", *waiting), process, baseline)
        for kind, step in (("SSIS", ssis("F/P/One.dtsx")), ("T-SQL", tsql("SELECT 1"))):
            job = msdb.job(*[step] * STEPS)
            show(f"each {kind} step of {STEPS}", median(repeats, msdb.client.run, job) / STEPS, process, baseline)

        time.sleep(10)  # The agent looks more often for so long after a step.
        few = idle_share(served, idle_seconds)
        text = SCRIPT.read_text()
        script = "".join(text.replace("Nightly load", f"Job {n}").replace("Weeknights", f"S{n}") for n in range(jobs))
        show(f"importing each of {jobs} jobs", seconds(import_jobs, msdb.connection, script) / jobs, process, baseline)
        show(f"listing {jobs} jobs", median(repeats, command, "jobs"), process, baseline)
        many = idle_share(served, idle_seconds)
        print(f"idle, share of a core: {few:.1%} with no schedule, {many:.1%} with {jobs}; target 3%")


if __name__ == "__main__":
    main()
