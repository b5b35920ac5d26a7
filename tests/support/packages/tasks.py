"""Tasks. Keywords that any executable has go to it, and the others to the task's own element."""

from lxml import etree

from tests.support.packages.connections import connection_id
from tests.support.packages.control_flow import executable
from tests.support.packages.elements import dts, element, flatten, qualified

__all__ = [
    *("assign", "bind", "bulk_insert", "data_flow", "execute_package", "execute_process", "file_system", "ftp"),
    *("result", "script_task", "send_mail", "sql", "task", "xml_task"),
]

_SQL = "{www.microsoft.com/sqlserver/dts/tasks/sqltask}"
_COMMON = {
    *("DelayValidation", "Description", "DisableEventHandlers", "Disabled", "DTSID", "ExecValueVariable"),
    *("FailPackageOnFailure", "FailParentOnFailure", "ForceExecutionResult", "ISOLevel", "LocaleID", "MaxErrorCount"),
    "TransactionOption",
}


def task(name, creation_name, tag, *parts, prefix=None, **attributes):
    """Any task. Parts outside the DTS namespace become children of its own element, `tag`."""
    parts = list(flatten(parts))
    own = [part for part in parts if part.prefix != "DTS"]
    data = element(tag, own, prefix=prefix, **{k: v for k, v in attributes.items() if k not in _COMMON})
    common = {k: v for k, v in attributes.items() if k in _COMMON}
    return executable(name, creation_name, [p for p in parts if p.prefix == "DTS"], dts("ObjectData", data), **common)


def sql(name, connection, statement, *parts, source=None, result_set=None, **attributes):
    """`source` is Variable or FileConnection; `result_set` is Rowset or XML, or SingleRow once there is a `result`.

    A `bind` without a name is numbered from 0, as OLE DB wants.
    """
    parts = list(flatten(parts))
    for number, binding in enumerate(part for part in parts if part.tag == _SQL + "ParameterBinding"):
        if not binding.get(_SQL + "ParameterName"):
            binding.set(_SQL + "ParameterName", str(number))
    if result_set is None and any(part.tag == _SQL + "ResultBinding" for part in parts):
        result_set = "SingleRow"
    return task(
        name,
        "Microsoft.ExecuteSQLTask",
        _SQL + "SqlTaskData",
        parts,
        prefix="SQLTask",
        Connection=connection_id(connection),
        SqlStmtSourceType=source,
        SqlStatementSource=qualified(statement) if source == "Variable" else statement,
        ResultType=result_set and f"ResultSetType_{result_set}",
        **attributes,
    )


def bind(variable, data_type=3, *, name="", direction="Input", size=-1):
    return element(
        _SQL + "ParameterBinding",
        prefix="SQLTask",
        ParameterName=name,
        DtsVariableName=qualified(variable),
        ParameterDirection=direction,
        DataType=data_type,
        ParameterSize=size,
    )


def result(name, variable):
    return element(_SQL + "ResultBinding", prefix="SQLTask", ResultName=name, DtsVariableName=qualified(variable))


def assign(name, assignment, *parts, **attributes):
    """An Expression Task."""
    return task(name, "Microsoft.ExpressionTask", "ExpressionTask", *parts, Expression=assignment, **attributes)


def execute_package(name, child=None, *parts, parameters=None, connection=None, **attributes):
    """Run the project's package `child`, or the one that a file connection names."""
    if connection:
        own = [element("Connection", text=connection_id(connection))]
    else:
        own = [element("UseProjectReference", text="True"), element("PackageName", text=child)]
    for parameter, source in (parameters or {}).items():
        bound = element("BindedVariableOrParameterName", text=qualified(source))
        own.append(element("ParameterAssignment", element("ParameterName", text=parameter), bound))
    return task(name, "Microsoft.ExecutePackageTask", "ExecutePackageTask", own, *parts, **attributes)


def file_system(name, operation, source, destination=None, *parts, overwrite=False, **attributes):
    """A path is a connection's name, or a variable when it holds `::`."""
    for role, path in (("Source", source), ("Destination", destination)):
        if path:
            attributes[f"Task{role}Path"] = path if "::" in path else connection_id(path)
            attributes[f"TaskIs{role}Variable"] = "::" in path or None
    attributes.update(TaskOperationType=operation, TaskOverwriteDestFile=overwrite or None)
    return task(name, "Microsoft.FileSystemTask", "FileSystemData", *parts, **attributes)


def execute_process(name, program, arguments=None, *parts, **attributes):
    attributes.update(Executable=program, Arguments=arguments)
    return task(name, "Microsoft.ExecuteProcess", "ExecuteProcessData", *parts, **attributes)


def bulk_insert(name, source, destination, table, *parts, **attributes):
    attributes.update(
        SourceConnectionName=connection_id(source),
        DestinationConnectionName=connection_id(destination),
        DestinationTableName=table,
    )
    tag = "{www.microsoft.com/sqlserver/dts/tasks/bulkinserttask}BulkInsertTaskData"
    return task(name, "Microsoft.BulkInsertTask", tag, *parts, prefix="BulkInsertTask", **attributes)


def send_mail(name, connection, *parts, attachments=(), **attributes):
    """Keywords: From, To, CC, BCC, Subject, Priority, MessageSourceType, MessageSource."""
    namespace = "{www.microsoft.com/sqlserver/dts/tasks/sendmailtask}"
    files = [element(namespace + "Attachment", prefix="SendMailTask", FileName=file) for file in attachments]
    attributes.update(prefix="SendMailTask", SMTPServer=connection_id(connection))
    return task(name, "Microsoft.SendMailTask", namespace + "SendMailTaskData", files, *parts, **attributes)


def ftp(name, connection, operation, *parts, **attributes):
    """Keywords: TaskLocalPath, TaskIsLocalPathVar, TaskRemotePath, TaskIsRemotePathVar, TaskOverwriteDest."""
    attributes.update(ConnectionName=connection_id(connection), TaskOperationType=operation)
    return task(name, "Microsoft.FtpTask", "FtpData", *parts, **attributes)


def xml_task(name, operation, *parts, **attributes):
    return task(name, "Microsoft.XMLTask", "XMLTaskData", *parts, OperationType=operation, **attributes)


def data_flow(name, pipeline, *parts, **attributes):
    """`pipeline` is a <pipeline> element, or its text."""
    pipeline = etree.fromstring(pipeline) if isinstance(pipeline, str | bytes) else pipeline
    return task(name, "Microsoft.Pipeline", "pipeline", list(pipeline), *parts, **{**pipeline.attrib, **attributes})


def script_task(name, source, *parts, language="CSharp", read=(), write=(), files=None, **attributes):
    """A Script Task saved as source. `source` is the whole of ScriptMain; `read` and `write` list variables."""
    items = []
    for file, text in {"ScriptMain.cs" if language == "CSharp" else "ScriptMain.vb": source, **(files or {})}.items():
        items.append(element("ProjectItem", Name=file, Encoding="UTF8"))
        items[-1].text = etree.CDATA(text)
    attributes.update(
        Name="ST_" + connection_id(name)[1:-1].replace("-", "").lower(),
        VSTAMajorVersion=16,
        VSTAMinorVersion=0,
        Language=language,
        ReadOnlyVariables=",".join(map(qualified, read)) or None,
        ReadWriteVariables=",".join(map(qualified, write)) or None,
    )
    return task(name, "Microsoft.ScriptTask", "ScriptProject", items, *parts, **attributes)
