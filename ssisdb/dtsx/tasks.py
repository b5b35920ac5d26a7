"""Reads what is a task's own: its properties and its details."""

from collections.abc import Callable
from enum import IntEnum

from ssisdb.dtsx import details as d
from ssisdb.dtsx.components import read_pipeline
from ssisdb.dtsx.saved import Saved, is_sealed, reference, renamed
from ssisdb.dtsx.scripts import read_task_script
from ssisdb.dtsx.xml import Element, Malformed, attributes, local_name, text_of

_NAMES = {
    "ExecuteSQLTask": {
        "SqlStmtSourceType": "SqlStatementSourceType",
        "ResultType": "ResultSetType",
        "IsStoredProc": "IsStoredProcedure",
    },
    "FileSystemTask": {
        "TaskOperationType": "Operation",
        "TaskSourcePath": "Source",
        "TaskIsSourceVariable": "IsSourcePathVariable",
        "TaskDestinationPath": "Destination",
        "TaskIsDestinationVariable": "IsDestinationPathVariable",
        "TaskOverwriteDestFile": "OverwriteDestinationFile",
        "TaskFileAttributes": "Attributes",
    },
    "ExecuteProcess": {"TerminateAfterTimeout": "TerminateProcessAfterTimeOut"},
    "BulkInsertTask": {
        "SourceConnectionName": "SourceConnection",
        "DestinationConnectionName": "DestinationConnection",
    },
    "SendMailTask": {
        "SMTPServer": "SmtpConnection",
        "From": "FromLine",
        "To": "ToLine",
        "CC": "CCLine",
        "BCC": "BCCLine",
    },
    "FtpTask": {
        "ConnectionName": "Connection",
        "TaskOperationType": "Operation",
        "TaskLocalPath": "LocalPath",
        "TaskIsLocalPathVar": "IsLocalPathVariable",
        "TaskRemotePath": "RemotePath",
        "TaskIsRemotePathVar": "IsRemotePathVariable",
        "TaskOverwriteDest": "OverwriteDestination",
        "TaskTransferType": "IsTransferTypeASCII",
    },
    "XMLTask": {"FailOpOnValidationFail": "FailOnValidationFail", "FailOpOnDifference": "FailOnDifference"},
    "Pipeline": {
        "defaultBufferMaxRows": "DefaultBufferMaxRows",
        "defaultBufferSize": "DefaultBufferSize",
        "autoAdjustBufferSize": "AutoAdjustBufferSize",
        "engineThreads": "EngineThreads",
        "bufferTempStoragePath": "BufferTempStoragePath",
        "runInOptimizedMode": "RunInOptimizedMode",
    },
}

_XML_SOURCES = (
    "SourceType",
    "SecondOperandType",
    "DestinationType",
    "XPathStringSourceType",
    "DiffGramDestinationType",
)

_ENUMERATIONS: dict[str, dict[str, type[IntEnum]]] = {
    "ExecuteSQLTask": {
        "SqlStatementSourceType": d.SqlSourceType,
        "ResultSetType": d.ResultSetType,
        "TypeConversionMode": d.TypeConversionMode,
    },
    "FileSystemTask": {"Operation": d.FileOperation},
    "BulkInsertTask": {"DataFileType": d.DataFileType},
    "SendMailTask": {"Priority": d.MailPriority, "MessageSourceType": d.MessageSourceType},
    "FtpTask": {"Operation": d.FtpOperation},
    "XMLTask": {
        "OperationType": d.XmlOperation,
        "XPathOperation": d.XPathOperation,
        "ValidationType": d.ValidationType,
        **dict.fromkeys(_XML_SOURCES, d.XmlSourceType),
    },
}

_CONNECTIONS = ("Connection", "SourceConnection", "DestinationConnection", "SmtpConnection")


def read_task(kind: str, data: Element) -> tuple[dict[str, str], object]:
    values = renamed(attributes(data), _NAMES.get(kind, {}), _ENUMERATIONS.get(kind, {}))
    details = _DETAILS[kind](data, values) if kind in _DETAILS else None
    for name in values.keys() & _CONNECTIONS:
        values[name] = reference(values[name])
    return values, details


def _sql_bindings(data: Element, values: dict[str, str]) -> d.SqlBindings:
    return d.SqlBindings(
        parameters=tuple(_parameter_binding(Saved(child)) for child in data.iterchildren("{*}ParameterBinding")),
        results=tuple(
            d.ResultBinding(name=saved.text("ResultName"), variable=saved.text("DtsVariableName"))
            for saved in map(Saved, data.iterchildren("{*}ResultBinding"))
        ),
    )


def _parameter_binding(saved: Saved) -> d.ParameterBinding:
    try:
        direction = d.Direction(saved.text("ParameterDirection", "Input"))
    except ValueError:
        raise Malformed(saved.element, "ParameterDirection must be Input, Output or ReturnValue.") from None
    return d.ParameterBinding(
        name=saved.text("ParameterName"),
        variable=saved.text("DtsVariableName"),
        direction=direction,
        data_type=saved.integer("DataType"),
        size=saved.integer("ParameterSize", -1),
    )


def _parameter_assignments(data: Element, values: dict[str, str]) -> tuple[d.ParameterAssignment, ...]:
    for child in data.iterchildren("*"):
        if not len(child) and not is_sealed(child):
            values[local_name(child.tag)] = text_of(child)
    return tuple(
        d.ParameterAssignment(
            parameter=child.findtext("ParameterName", ""), variable=child.findtext("BindedVariableOrParameterName", "")
        )
        for child in data.iterchildren("ParameterAssignment")
    )


def _file_attributes(data: Element, values: dict[str, str]) -> None:
    numbers = {member.name.replace("_", ""): member.value for member in d.FileAttributes}
    words = values.get("Attributes", "").upper().replace(",", " ").replace("|", " ").split()
    if words and numbers.keys() >= set(words):
        values["Attributes"] = str(sum(numbers[word] for word in set(words)))


def _attachments(data: Element, values: dict[str, str]) -> None:
    if files := [attributes(child).get("FileName", "") for child in data.iterchildren("{*}Attachment")]:
        values["FileAttachments"] = "|".join(files)


def _transfer_type(data: Element, values: dict[str, str]) -> None:
    saved = values.get("IsTransferTypeASCII", "").upper()
    if saved in ("ASCII", "BINARY"):
        values["IsTransferTypeASCII"] = str(saved == "ASCII")


def _namespaces(data: Element, values: dict[str, str]) -> dict[str, str]:
    declared = (attributes(child) for child in data.iterdescendants("*"))
    return {item["Prefix"]: item.get("Namespace", item.get("Ns", "")) for item in declared if "Prefix" in item}


def _script(data: Element, values: dict[str, str]) -> d.Script:
    values.pop("Name", None)  # The script project's, not the task's.
    return read_task_script(data)


def _pipeline(data: Element, values: dict[str, str]) -> object:
    for name in ("id", "name", "description", "version"):
        values.pop(name, None)
    return read_pipeline(data)


# Each may add to the task's property values.
_DETAILS: dict[str, Callable[[Element, dict[str, str]], object]] = {
    "ExecuteSQLTask": _sql_bindings,
    "ExecutePackageTask": _parameter_assignments,
    "FileSystemTask": _file_attributes,
    "SendMailTask": _attachments,
    "FtpTask": _transfer_type,
    "XMLTask": _namespaces,
    "ScriptTask": _script,
    "Pipeline": _pipeline,
}
