"""What each task holds beside its properties, and the enumerations among those properties.

A connection is named by its id or its name, a variable as `Namespace::Name` or `Name`. Absent means SSIS's default.

The details are: SqlBindings for ExecuteSQLTask, a tuple of ParameterAssignment for ExecutePackageTask, a mapping of
namespace prefixes for XMLTask, a Script for ScriptTask, and a Pipeline for Pipeline.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum

from ssisdb.datatypes.types import DataType

_NAMES = {
    "Executable": """CreationName DebugMode DelayValidation Description Disable DisableEventHandlers ExecValueVariable
        FailPackageOnFailure FailParentOnFailure ForcedExecutionValue ForcedExecutionValueType ForcedExecValue
        ForceExecutionResult ForceExecutionValue ID IsDefaultLocaleID IsolationLevel LocaleID LoggingMode
        MaximumErrorCount Name SuspendRequired TransactionOption""",
    "Package": """CheckpointFileName CheckpointUsage CheckSignatureOnLoad CreationDate CreatorComputerName CreatorName
        DumpDescriptor DumpOnAnyError EnableConfigurations EnableDump EncryptCheckpoints IgnoreConfigurationsOnLoad
        InteractiveMode MaxConcurrentExecutables OfflineMode PackagePriorityClass PackageType ProtectionLevel
        SafeRecursiveProjectPackageExecution SaveCheckpoints SuppressConfigurationWarnings UpdateObjects VersionBuild
        VersionComments VersionGUID VersionMajor VersionMinor""",
    "ForLoop": "AssignExpression EvalExpression InitExpression",
    # The terminators are as saved, such as `Comma {,}`.
    "BulkInsertTask": """BatchSize CheckConstraints CodePage DataFileType DestinationConnection DestinationTableName
        FieldTerminator FireTriggers FirstRow FormatFile KeepIdentity KeepNulls LastRow MaximumErrors RowTerminator
        SortedData SourceConnection TableLock UseFormatFile""",
    "ExecutePackageTask": """Connection ExecuteOutOfProcess PackageID PackageName PackageNameFromProjectReference
        PackagePassword UseProjectReference VersionID""",
    "ExecuteProcess": """Arguments Executable FailTaskIfReturnCodeIsNotSuccessValue RequireFullFileName
        StandardErrorVariable StandardInputVariable StandardOutputVariable SuccessValue TerminateProcessAfterTimeOut
        TimeOut WindowStyle WorkingDirectory""",
    "ExecuteSQLTask": """BypassPrepare CodePage Connection IsStoredProcedure ResultSetType SqlStatementSource
        SqlStatementSourceType TimeOut TypeConversionMode""",
    "ExpressionTask": "Expression",
    # Attributes is a mask of FileAttributes.
    "FileSystemTask": """Attributes Destination IsDestinationPathVariable IsSourcePathVariable Operation
        OverwriteDestinationFile Source""",
    "FtpTask": """Connection IsLocalPathVariable IsRemotePathVariable IsTransferTypeASCII LocalPath Operation
        OverwriteDestination RemotePath StopOnOperationFailure""",
    "Pipeline": """AutoAdjustBufferSize BLOBTempStoragePath BufferTempStoragePath DefaultBufferMaxRows
        DefaultBufferSize EngineThreads RunInOptimizedMode""",
    "ScriptTask": "EntryPoint ReadOnlyVariables ReadWriteVariables",
    "SendMailTask": """BCCLine CCLine FileAttachments FromLine MessageSource MessageSourceType Priority SmtpConnection
        Subject ToLine""",
    "XMLTask": """Destination DestinationType DiffAlgorithm DiffGramDestination DiffGramDestinationType DiffOptions
        FailOnDifference FailOnValidationFail OperationType OverwriteDestination PutResultInOneNode SaveDiffGram
        SaveOperationResult SecondOperand SecondOperandType Source SourceType ValidationDetails ValidationType
        XPathOperation XPathStringSource XPathStringSourceType""",
}

# By kind of executable. Every kind also has those of "Executable".
PROPERTY_NAMES: Mapping[str, frozenset[str]] = {kind: frozenset(names.split()) for kind, names in _NAMES.items()}

_DATABASE = "ConnectRetryCount ConnectRetryInterval ConnectUsingManagedIdentity InitialCatalog ServerName UserName"
# `_xHHHH_` is decoded, and the qualifier `<none>` is empty. Format is Delimited, FixedWidth or RaggedRight.
_FLAT_FILE = """AlwaysCheckForRowDelimiters CodePage ColumnNamesInFirstDataRow DataRowsToSkip FileUsageType Format
    HeaderRowDelimiter HeaderRowsToSkip LocaleID RowDelimiter TextQualifier Unicode"""
_OF_CONNECTION = {
    **dict.fromkeys(("OLEDB", "ADO", "ADO.NET", "ODBC"), _DATABASE),
    **dict.fromkeys(("FLATFILE", "MULTIFLATFILE"), _FLAT_FILE),
    **dict.fromkeys(("FILE", "MULTIFILE"), "FileUsageType"),
    "CACHE": "RetainData UseEncryption UseFile",  # Its details are a tuple of CacheColumn.
    "EXCEL": f"{_DATABASE} ExcelFilePath ExcelVersionNumber FirstRowHasColumnName",
    "FTP": "ChunkSize Retries ServerName ServerPassword ServerPort ServerUserName Timeout UsePassiveMode",
    "SMTP": "EnableSsl ServerName SmtpServer Timeout UseWindowsAuthentication",
}
_OF_ANY_CONNECTION = """ConnectByProxy ConnectionString DelayValidation Description Name Password ProtectionLevel
    Qualifier RetainSameConnection TargetServerVersion"""
# By kind of connection manager. Those of other kinds are not known.
CONNECTION_PROPERTY_NAMES: Mapping[str, frozenset[str]] = {
    kind: frozenset(f"{_OF_ANY_CONNECTION} {names}".split()) for kind, names in _OF_CONNECTION.items()
}

_OF_ENUMERATOR = {
    "File": "Directory FileNameRetrieval FileSpec Recurse",
    "Item": "",
    "ADO": "DataObjectVariable Type",
    "FromVariable": "VariableName",
    "NodeList": """DocumentSource DocumentSourceType EnumerationType InnerElementType InnerXPathString
        InnerXPathStringSourceType OuterXPathString OuterXPathStringSourceType""",
}
ENUMERATOR_PROPERTY_NAMES: Mapping[str, frozenset[str]] = {
    kind: frozenset(f"Description Name {names}".split()) for kind, names in _OF_ENUMERATOR.items()
}


class SqlSourceType(IntEnum):
    DIRECT_INPUT = 1
    FILE_CONNECTION = 2
    VARIABLE = 3


class ResultSetType(IntEnum):
    NONE = 1
    SINGLE_ROW = 2
    ROWSET = 3
    XML = 4


class TypeConversionMode(IntEnum):
    NONE = 0
    ALLOWED = 1


class Direction(Enum):
    INPUT = "Input"
    OUTPUT = "Output"
    RETURN_VALUE = "ReturnValue"


@dataclass(frozen=True, kw_only=True)
class ParameterBinding:
    name: str
    variable: str
    direction: Direction = Direction.INPUT
    data_type: int = 3  # a number of the provider's own enumeration
    size: int = -1


@dataclass(frozen=True, kw_only=True)
class ResultBinding:
    name: str
    variable: str


@dataclass(frozen=True, kw_only=True)
class SqlBindings:
    parameters: tuple[ParameterBinding, ...] = ()
    results: tuple[ResultBinding, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ParameterAssignment:
    parameter: str  # of the child package
    variable: str


class FileOperation(IntEnum):
    COPY_FILE = 0
    MOVE_FILE = 1
    DELETE_FILE = 2
    RENAME_FILE = 3
    SET_ATTRIBUTES = 4
    CREATE_DIRECTORY = 5
    COPY_DIRECTORY = 6
    MOVE_DIRECTORY = 7
    DELETE_DIRECTORY = 8
    DELETE_DIRECTORY_CONTENT = 9


class FileAttributes(IntEnum):
    NORMAL = 0
    ARCHIVE = 1
    HIDDEN = 2
    READ_ONLY = 4
    SYSTEM = 8


class DataFileType(IntEnum):
    CHAR = 0
    NATIVE = 1
    WIDE_CHAR = 2
    WIDE_NATIVE = 3


class MailPriority(IntEnum):
    HIGH = 1
    NORMAL = 3
    LOW = 5


class MessageSourceType(IntEnum):
    DIRECT_INPUT = 0
    FILE_CONNECTION = 1
    VARIABLE = 2


class FtpOperation(IntEnum):
    SEND = 0
    RECEIVE = 1
    DELETE_LOCAL = 2
    DELETE_REMOTE = 3
    MAKE_DIR_LOCAL = 4
    MAKE_DIR_REMOTE = 5
    REMOVE_DIR_LOCAL = 6
    REMOVE_DIR_REMOTE = 7


class XmlOperation(IntEnum):
    VALIDATE = 0
    XSLT = 1
    XPATH = 2
    MERGE = 3
    DIFF = 4
    PATCH = 5


class XmlSourceType(IntEnum):
    """Of the XML Task's sources and destinations, and of the NodeList enumerator's."""

    FILE_CONNECTION = 0
    VARIABLE = 1
    DIRECT_INPUT = 2


class XPathOperation(IntEnum):
    EVALUATION = 0
    VALUES = 1
    NODE_LIST = 2


class ValidationType(IntEnum):
    DTD = 0
    XSD = 1


class AdoEnumeration(IntEnum):
    ENUMERATE_TABLES = 0
    ENUMERATE_ALL_ROWS = 1
    ENUMERATE_ROWS_IN_FIRST_TABLE = 2


class NodeEnumeration(IntEnum):
    """EnumerationType and InnerElementType."""

    NAVIGATOR = 0
    NODE = 1
    NODE_TEXT = 2
    ELEMENT_COLLECTION = 3


@dataclass(frozen=True, kw_only=True)
class CacheColumn:
    name: str
    type: DataType
    index_position: int = 0


@dataclass(frozen=True, kw_only=True)
class Script:
    """The project of a Script Task or Script Component."""

    language: str  # CSharp or VisualBasic
    name: str = ""
    files: Mapping[str, str] = field(default_factory=dict, repr=False)
    assembly: bytes | None = field(default=None, repr=False)
