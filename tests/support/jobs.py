"""Defines and watches jobs through the procedures of ssis_jobs, as a DBA's script would."""

from ssisdb.catalog.connection import catalog_options, connect
from ssisdb.jobs.client import Jobs
from tests.support.catalog import unique
from tests.support.waiting import eventually

NEXT, GO_TO, QUIT_WITH_SUCCESS = 3, 4, 1
EVERY_SECOND = {"freq_type": 4, "freq_interval": 1, "freq_subday_type": 2, "freq_subday_interval": 1}
HALF_PAST_TWO = {"freq_type": 4, "freq_interval": 1, "active_start_time": 23000, "active_start_date": 21000101}


def tsql(command, **options):
    return {"command": command, **options}


def ssis(path, arguments="", **options):
    package = path.replace("/", "\\")
    return {
        "subsystem": "SSIS",
        "command": rf'/ISSERVER "\"\SSISDB\{package}\"" /SERVER old-host {arguments}',
        **options,
    }


class Msdb:
    def __init__(self, connection_string):
        self.connection = connect(connection_string, timeout=120)
        self.client = Jobs(connection_string)
        self.made = []
        self.database = catalog_options(connection_string)["database"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.connection.close()
        self.client.close()

    def call(self, procedure, **arguments):
        return self.connection.call(f"ssis_jobs.{procedure}", **arguments).results

    def rows(self, sql, **values):
        return self.connection.rows(sql, **values)

    def of_job(self, name, columns, view, order=""):
        where = "job_id = (SELECT job_id FROM ssis_jobs.sysjobs WHERE name = @name)"
        return self.rows(f"SELECT {columns} FROM ssis_jobs.{view} WHERE {where} {order}", name=name)

    def job(self, *steps, schedule=None, **options):
        """Each step but the last goes on to the next, unless it says otherwise."""
        name = unique("Job")
        self.call("sp_add_job", job_name=name, **options)
        self.made.append(name)
        for number, step in enumerate(steps, 1):
            onward = {"on_success_action": NEXT} if number < len(steps) else {}
            usual = {"step_name": f"s{number}", "database_name": self.database}
            self.call("sp_add_jobstep", job_name=name, **usual | onward | step)
        if schedule:
            self.call("sp_add_jobschedule", job_name=name, name=unique("Schedule"), **schedule)
        self.call("sp_add_jobserver", job_name=name)
        return name

    def delete_all(self):
        for (name,) in self.rows("SELECT name FROM ssis_jobs.sysjobs"):
            if name in self.made:
                self.call("sp_delete_job", job_name=name)

    def listed(self, name):
        return next(job for job in self.client.list() if job.name == name)

    def history(self, name):
        return self.client.history(name, 10_000)[::-1]

    def story(self, name):
        """Its history as `s1 failed`, `s2 succeeded`, `job succeeded`."""
        return [f"{row.step_name if row.step_id else 'job'} {row.outcome.label}" for row in self.history(name)]

    def run(self, name, step=None):
        self.client.run(name, step)
        return self.story(name)

    def ended(self, name):
        eventually(lambda: self.of_job(name, "state", "job_states") == [("idle",)], 60)
        return self.story(name)
