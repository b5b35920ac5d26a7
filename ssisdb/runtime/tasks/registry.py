"""The tasks that can run. Each is imported when a package first needs it."""

from dataclasses import dataclass
from pkgutil import resolve_name

from ssisdb.dtsx.model import Executable
from ssisdb.errors import Unsupported
from ssisdb.runtime.task import Task


@dataclass(frozen=True)
class Entry:
    title: str
    implementation: str


TASKS = {
    "BulkInsertTask": Entry("Bulk Insert Task", "ssisdb.dataflow.bulk_insert.task:BulkInsertTask"),
    "ExecutePackageTask": Entry("Execute Package Task", "ssisdb.runtime.tasks.execute_package:ExecutePackageTask"),
    "ExecuteProcess": Entry("Execute Process Task", "ssisdb.runtime.tasks.execute_process:ExecuteProcessTask"),
    "ExecuteSQLTask": Entry("Execute SQL Task", "ssisdb.runtime.tasks.execute_sql:ExecuteSqlTask"),
    "ExpressionTask": Entry("Expression Task", "ssisdb.runtime.tasks.expression:ExpressionTask"),
    "FileSystemTask": Entry("File System Task", "ssisdb.runtime.tasks.file_system:FileSystemTask"),
    "FtpTask": Entry("FTP Task", "ssisdb.runtime.tasks.ftp:FtpTask"),
    "Pipeline": Entry("Data Flow Task", "ssisdb.dataflow.task:DataFlowTask"),
    "ScriptTask": Entry("Script Task", "ssisdb.scripting.task:ScriptTask"),
    "SendMailTask": Entry("Send Mail Task", "ssisdb.runtime.tasks.send_mail:SendMailTask"),
    "XMLTask": Entry("XML Task", "ssisdb.runtime.tasks.xml:XmlTask"),
}


def create_task(definition: Executable) -> Task:
    if definition.kind not in TASKS:
        raise Unsupported(definition.kind)
    task: Task = resolve_name(TASKS[definition.kind].implementation)(definition)
    return task
