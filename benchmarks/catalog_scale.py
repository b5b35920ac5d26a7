"""Starting an execution and reading its messages in a full catalog, against an empty one on the same server.

It runs on SSISDB_TEST_SERVER if that is set, and else on a new local server.
"""

import os
import statistics
import tempfile
from contextlib import ExitStack

from benchmarks.timing import is_quick, seconds
from tests.support.catalog import Host, InstalledCatalog, running_agent
from tests.support.packages import assign, chain, package, parameter, variable
from tests.support.server import Server

MESSAGES_EACH = 20
EXECUTIONS_AT_A_TIME = 5000

# Each stored execution is a copy of a real one, which the ordinary user ran.
COPY_OPERATIONS = """
INSERT internal.operations (
    operation_type, created_time, object_type, object_id, object_name, status, start_time, end_time,
    caller_sid, caller_name
)
SELECT TOP (@count)
    operation_type, created_time, object_type, object_id, object_name, status, start_time, end_time,
    caller_sid, caller_name
FROM internal.operations CROSS JOIN dbo.numbers
WHERE operation_id = @model"""
COPY_ROWS = {
    "executions": (
        "execution_id",
        "folder_name, project_name, package_name, project_lsn, executed_as_sid, executed_as_name, use32bitruntime",
    ),
    "operation_permissions": ("object_id", "sid, permission_type, is_role, is_deny, grantor_sid"),
    "execution_parameter_values": (
        "execution_id",
        "object_type, parameter_data_type, parameter_name, parameter_value, sensitive, required, "
        "value_set, runtime_override",
    ),
    "operation_messages": ("operation_id", "message_time, message_type, message_source_type, message"),
}
COPY_EVENTS = r"""
INSERT internal.event_messages (event_message_id, operation_id, execution_path, package_name, event_name, threadID)
SELECT operation_message_id, operation_id, N'\Load\Task', N'Load.dtsx', N'OnPreExecute', 1
FROM internal.operation_messages WHERE operation_id > @after"""


def prepare(host, stack, home):
    catalog = stack.enter_context(InstalledCatalog(host))
    tasks = chain(*(assign(f"Step {n}", "@V = @V + 1") for n in range(MESSAGES_EACH // 4 - 1)))
    with running_agent(catalog.connection_string, home, "--workers", 1):
        catalog.project = catalog.deploy(package(parameter("Days", 1), variable("V", 0), tasks))
        catalog.ordinary = catalog.user()
        catalog.grant(catalog.ordinary.principal_id, 1, catalog.project.folder_id, 1, 101, 103)
        catalog.model = catalog.ordinary.create(catalog.project)
        assert catalog.ordinary.finish(catalog.model) == 7
    return catalog


def fill(catalog, executions):
    digits = "(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))"
    crossed = " CROSS JOIN ".join(f"{digits} AS {name} (n)" for name in "abcd")
    catalog.execute(f"SELECT a.n INTO dbo.numbers FROM {crossed}")
    for _ in range(executions // EXECUTIONS_AT_A_TIME):
        after = catalog.value("SELECT MAX(operation_id) FROM internal.operations")
        catalog.execute(COPY_OPERATIONS, count=EXECUTIONS_AT_A_TIME, model=catalog.model)
        for table, (key, columns) in COPY_ROWS.items():
            copied = ", ".join(f"model.{column}" for column in columns.split(", "))
            catalog.execute(
                f"""INSERT internal.{table} ({key}, {columns}) SELECT o.operation_id, {copied}
                FROM internal.operations AS o CROSS JOIN internal.{table} AS model
                WHERE o.operation_id > @after AND model.{key} = @model ORDER BY o.operation_id""",
                after=after,
                model=catalog.model,
            )
        catalog.execute(COPY_EVENTS, after=after)


def start(catalog, caller):
    caller.start(caller.create(catalog.project))


def read(catalog, caller):
    messages = caller.rows("SELECT * FROM catalog.event_messages WHERE operation_id = @id", id=catalog.model)
    assert len(messages) >= MESSAGES_EACH


def medians(work, pairs, repeats):
    """The catalogs take turns, so that both meet the same load on the machine."""
    times = [[] for _ in pairs]
    for _ in range(repeats):
        for taken, pair in zip(times, pairs, strict=True):
            taken.append(seconds(work, *pair))
    return [statistics.median(taken) * 1000 for taken in times]


def main():
    executions = 5_000 if is_quick(__doc__) else 100_000
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        named = os.environ.get("SSISDB_TEST_SERVER")
        host = Host(named or stack.enter_context(Server(f"{home}/data")).connection_string())
        if named:
            stack.callback(host.clean_up)
        full, empty = prepare(host, stack, home), prepare(host, stack, home)
        fill(full, executions)
        stored = [full.value(f"SELECT COUNT(*) FROM internal.{table}") for table in ("executions", "event_messages")]
        print("{:,} executions and {:,} messages stored".format(*stored))
        print(f"{'':<34}{'full ms':>9}{'empty ms':>10}{'ratio':>7}  target")
        for label, work in ("create and start", start), ("read messages", read):
            for who, callers in ("administrator", (full, empty)), ("ordinary user", (full.ordinary, empty.ordinary)):
                in_full, in_empty = medians(work, list(zip((full, empty), callers, strict=True)), 101)
                print(f"{f'{label}, {who}':<34}{in_full:>9.2f}{in_empty:>10.2f}{in_full / in_empty:>7.2f}  <= 2")


if __name__ == "__main__":
    main()
