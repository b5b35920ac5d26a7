"""The project that a `site.Site` holds: packages that leave traces, wait at a gate, or never end."""

import sys

from tests.support import flows_database
from tests.support.flows import Flow
from tests.support.packages import (
    assign,
    chain,
    execute_process,
    expression,
    for_loop,
    oledb,
    package,
    parameter,
    sql,
    variable,
)

START = """
DECLARE @id bigint;
EXEC SSISDB.catalog.create_execution N'F', N'P', @package, @execution_id = @id OUTPUT;
IF @wait = 1 EXEC SSISDB.catalog.set_execution_parameter_value @id, 50, N'SYNCHRONIZED', 1;
EXEC SSISDB.catalog.start_execution @id;
SELECT @id;
"""


STEP_SCRIPT = """cd "$(dirname "$0")"
case $1 in
    note) echo $2 >> ran ;;
    wait) echo $$ > pid.$2; while [ ! -e open ]; do sleep 0.05; done ;;
esac
"""


def _script(name, action):
    """Runs step.sh, which leaves its traces in files, whatever has become of the server."""
    arguments = expression("Arguments", rf'"C:\\Site\\step.sh {action} " + (DT_WSTR,20)@[System::ServerExecutionID]')
    return execute_process(name, "sh", None, arguments)


def packages():
    def database():
        return oledb("db", "Data Source=work;Initial Catalog=Work;Integrated Security=SSPI")

    def start_child(name):
        text = START.replace("@package", f"N'{name}'").replace("@wait", "1")
        check = "IF (SELECT status FROM SSISDB.catalog.executions WHERE execution_id = @id) <> 7 THROW 50000, 'no', 1"
        return sql("Start", "db", text + check)

    count = for_loop("Loop", "@i = 0", "@i < 20", "@i = @i + 1", assign("Count", "@n = @n + 1"))
    slow_query = sql("Query", "db", "INSERT t VALUES (1); WAITFOR DELAY '00:10:00'")
    fresh = "IF OBJECT_ID('tempdb..#t') IS NOT NULL OR @@TRANCOUNT > 0 THROW 50000, 'used', 1; CREATE TABLE #t (i int)"
    hungry = "import time; x = b'x' * 2**29; time.sleep(600)"
    flow = Flow()
    digits = "(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))"
    trillion = "SELECT a.n FROM " + ", ".join(f"{digits} AS {name} (n)" for name in "abcdefghijkl")
    flow.write_file(flows_database.source(flow, {"n": "I4"}, sql=trillion), r"C:\Site\rows.csv")
    return {
        "Flow.dtsx": flow.package(database()),
        "Quick.dtsx": package(_script("Note", "note")),
        "Gated.dtsx": package(
            variable("i", 0),
            variable("n", 0),
            chain(_script("Note", "note"), _script("Wait", "wait"), count, _script("After", "note")),
        ),
        "Endless.dtsx": package(variable("n", 0), for_loop("Loop", None, "true", None, assign("Spin", "@n = 1"))),
        "Query.dtsx": package(database(), slow_query, TransactionOption=2),
        "Hungry.dtsx": package(execute_process("Eat", sys.executable, f'-c "{hungry}"')),
        "Parent.dtsx": package(database(), start_child("Middle.dtsx")),
        "Middle.dtsx": package(database(), start_child("Quick.dtsx")),
        "Fresh.dtsx": package(
            oledb("db", "Data Source=work;Initial Catalog=Work;Integrated Security=SSPI", Retain=True),
            variable("n", 0),
            parameter("key", sensitive=True),
            chain(
                assign("Once", "@n = 1 / (1 - @n)"),
                sql("Session", "db", fresh + "; BEGIN TRAN; INSERT t VALUES (2)"),
                execute_process("Folder", "sh", '-c "test ! -e left && touch left && ! env | grep -i password="'),
            ),
        ),
    }
