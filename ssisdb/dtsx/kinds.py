"""The names under which each SSIS version saves its tasks and components."""

import re

_TASKS = {
    "STOCK:SEQUENCE": "Sequence",
    "STOCK:FORLOOP": "ForLoop",
    "STOCK:FOREACHLOOP": "ForEachLoop",
    "STOCK:SQLTASK": "ExecuteSQLTask",
    "STOCK:PIPELINETASK": "Pipeline",
    "STOCK:EXECUTEPROCESSTASK": "ExecuteProcess",
    "{5918251B-2970-45A4-AB5F-01C3C588FE5A}": "Pipeline",
    "{E3CFBEA8-1F48-40D8-91E1-2DEDC1EDDD56}": "Pipeline",
    "{C3BF9DC1-4715-4694-936F-D3CFDA9E42C5}": "Pipeline",
}

_TASKS_THAT_RUN = (
    "BulkInsertTask ExecutePackageTask ExecuteProcess ExecuteSQLTask ExpressionTask FileSystemTask FtpTask Pipeline"
    " ScriptTask SendMailTask XMLTask"
)

_TASK_TITLES = {
    "ActiveXScriptTask": "ActiveX Script Task",
    "ASExecuteDDLTask": "Analysis Services Execute DDL Task",
    "CdcControlTask": "CDC Control Task",
    "DataProfilingTask": "Data Profiling Task",
    "DMQueryTask": "Data Mining Query Task",
    "DTSProcessingTask": "Analysis Services Processing Task",
    "Exec80PackageTask": "Execute DTS 2000 Package Task",
    "MessageQueueTask": "Message Queue Task",
    "ReplacementTask": "Placeholder for a task that the designer could not load",
    "TransferSqlServerObjectsTask": "Transfer SQL Server Objects Task",
    "WebServiceTask": "Web Service Task",
    "WmiDataReaderTask": "WMI Data Reader Task",
    "WmiEventWatcherTask": "WMI Event Watcher Task",
}

_COMPONENT_TITLES = {
    "CdcSourceComponent": "CDC Source",
    "CdcSplitterComponent": "CDC Splitter",
    "DataCorrectionComponent": "DQS Cleansing",
    "DataStreamingDestinationAdapter": "Data Streaming Destination",
    "PXPipelineDMQuery": "Data Mining Query",
    "PXPipelineProcessDimension": "Dimension Processing",
    "PXPipelineProcessPartition": "Partition Processing",
    "TermExtraction": "Term Extraction",
    "TermLookup": "Term Lookup",
}

# Up to SSIS 2012 a component is saved under a class id that changes with each version.
_CLASS_IDS = {
    "OLEDBDestination": (
        "4ADA7EAA-136C-4215-8098-D7A7C27FC0D1",
        "5A0B62E8-D91D-49F5-94A5-7BE58DE508F0",
        "E2568105-9550-4F71-A638-B7FE42E66922",
    ),
    "OLEDBSource": (
        "165A526D-D5DE-47FF-96A6-F8274C19826B",
        "2C0A8BE5-1EDC-4353-A0EF-B778599C65A0",
        "BCEFE59B-6819-47F7-A125-63753B33ABB7",
    ),
    "DerivedColumn": (
        "2932025B-AB99-40F6-B5B8-783A73F80E24",
        "49928E82-9C4E-49F0-AABE-3812B82707EC",
        "9CF90BF0-5BCC-4C63-B91D-1F322DC12C26",
    ),
    "FlatFileSource": (
        "5ACD952A-F16A-41D8-A681-713640837664",
        "90C7770B-DE7C-435E-880E-E718C92C0573",
        "D23FD76B-F51D-420F-BBCB-19CBF6AC1AB4",
    ),
    "Lookup": (
        "0FB4AABB-C027-4440-809A-1198049BF117",
        "27648839-180F-45E6-838D-AFF53DF682D2",
        "671046B0-AA63-4C9F-90E4-C06E0B710CE3",
    ),
    "ConditionalSplit": (
        "3AE878C6-0D6C-4F48-8128-40E00E9C1B7D",
        "53A228EE-EBFA-48D6-A1AC-5269E5824A2C",
        "7F88F654-4E20-4D14-84F4-AF9C925D3087",
    ),
    "DataConvert": (
        "62B1106C-7DB8-4EC8-ADD6-4C664DFFC54A",
        "BD06A22E-BC69-4AF7-A69B-C44C2EF684BB",
        "C3BF62C8-7C5C-4F85-83C3-E0B6F6BE267C",
    ),
    "UnionAll": (
        "4D9F9B7C-84D9-4335-ADB0-2542A7E35422",
        "B594E9A8-4351-4939-891C-CFE1AB93E925",
        "C5E47A29-265C-4F93-82CA-D8462EE23278",
    ),
    "FlatFileDestination": ("8DA75FED-1B7C-407D-B2AD-2B24209CCCA4", "A1DF9F6D-8EE4-4EF0-BB2E-D526130D7A7B"),
    "OLEDBCommand": (
        "8E61C8F6-C91D-43B6-97EB-3423C06571CC",
        "93FFEC66-CBC8-4C7F-9C6A-CB1C17A7567D",
        "C60ACAD1-9BE8-46B3-87DA-70E59EADEA46",
    ),
    "Sort": (
        "07127A7C-164B-422A-AD1F-24BE39B4DB38",
        "5B1A3FF5-D366-4D75-AD1F-F19A36FCBEDB",
        "F1CEE4CE-066D-4FBE-9DC4-CD97202F3450",
    ),
    "Multicast": (
        "1ACA4459-ACE0-496F-814A-8611F9C27E23",
        "EC139FBC-694E-490B-8EA7-35690FB0F445",
        "F1CEE4CE-066D-4FBE-9DC4-4C697A617264",
    ),
    "RowCount": (
        "150E6007-7C6A-4CC3-8FF3-FC73783A972E",
        "DE50D3C7-41AF-4804-9247-CF1DEB147971",
        "E2697D8C-70DA-42B2-8208-A19CE3A9FE41",
    ),
    "MergeJoin": (
        "0D598A60-0A32-4B1B-A72C-5030B64E3A20",
        "14D43A4F-D7BD-489D-829E-6DE35750CFE4",
        "A18A4D58-7C7A-4448-8B98-AE2CEFE81B4C",
    ),
    "ExcelSource": (
        "8C084929-27D1-479F-9641-ABB7CDADF1AC",
        "A4B1E1C8-17F3-46C8-AAD0-34F0C6FE42DE",
        "B551FCA8-23BD-4719-896F-D8F352A5283C",
    ),
    "SCD": ("25BBB0C5-369B-4303-B3DF-D0DC741DEE58", "7C0CACA3-B152-40B1-8379-E37AE8E1DD5A"),
    "Aggregate": (
        "5B201335-B360-485C-BB93-75C34E09B3D3",
        "9ABE8DF3-0052-42DB-8B18-2089E1D1D1B7",
        "F40CF2A6-384A-4C57-B99C-ADAF31E51EBC",
    ),
    "Cache": ("A236DD44-4409-433E-A1CE-283DA18F4E0F", "BF818E79-2C1C-410D-ADEA-B2D1A04FED01"),
    "FuzzyLookup": ("9F4EB4D4-AD71-496D-B70B-31ECE1139884",),
    "RecordsetDestination": (
        "167AF7E9-BA81-425F-B73D-E30C2DCC0F09",
        "C457FD7E-CE98-4C4B-AEFE-F3AE0044F181",
        "FFF3C376-C5BF-45BC-A3A3-C8C9DEDD2CF5",
    ),
    "UnPivot": ("CDEA2A77-9235-47FC-9D9E-B32EC6F8ACE9",),
    "SQLServerDestination": (
        "5244B484-7C76-4026-9A01-00928EA81550",
        "E4B61516-847B-4BDF-9CC6-1968A2D43E73",
        "F452EAF3-5EF0-43F1-8067-09DDF0BC6316",
    ),
    "Lineage": (
        "18C6AD8E-96E0-4C94-885B-B5FD43A8A101",
        "32711D35-7D9D-44E5-B57E-A17D33D5C38C",
        "4FCE8297-9C65-40A9-9D60-00C5CC6BC283",
    ),
    "Merge": ("08AE886A-4124-499C-B332-16E3299D225A",),
    "CharacterMap": (
        "2D9FDEDD-085F-4294-ABBA-818E2CCD0733",
        "C86C867A-7D40-486A-8734-F0B6943A9DD4",
        "DEC33219-BA68-4FEB-AC98-9C1B1E577A8D",
    ),
    "Extractor": (
        "86151302-DCDB-49FB-92FE-772EC02712B6",
        "A9823821-0085-4483-952F-36277F63FFC5",
        "DE059577-B5F1-4883-A22B-CB0A40E16D7B",
    ),
    "RowSampling": (
        "19FBD9D1-7707-49F8-8EB2-BD7C6DA183C2",
        "284A868A-7C3D-498C-ABBF-028CEF6AB288",
        "A44C46A3-0A3F-454B-B3BD-0BC23D4BCE94",
    ),
    "Pivot": ("49EB1DDB-8127-47C6-8B28-B97F7685DD59",),
    "Inserter": (
        "9053CAE0-140B-48E4-AEEC-4E6A26E9E436",
        "B0779BAF-39EA-44A1-B7EA-C2FAF97E0AB8",
        "C8AEEE54-67A0-41A8-821D-D1C8BED62C68",
    ),
    "RawDestination": ("E2568105-9550-4F71-A638-B7FE42E66933",),
    "RawSource": ("E2568105-9550-4F71-A638-B7FE42E66930",),
    "FuzzyGrouping": (
        "0A1BDBA0-9C6E-4AD7-97B1-E0E79E462629",
        "30575856-AD5B-483D-92C5-5A36D11F0F75",
        "836E0D0B-0358-45B4-B888-4ADCE9356D4E",
    ),
    "ManagedComponentHost": (
        "874F7595-FB5F-40FF-96AF-FBFF8250E3EF",
        "BF01D463-7089-41EE-8F05-0A6DC17CE633",
        "2E42D45B-F83C-400F-8D77-61DDE6A7DF29",
    ),
}
_COMPONENTS = {f"{{{class_id}}}": kind for kind, class_ids in _CLASS_IDS.items() for class_id in class_ids}

_BUILT_IN = re.compile(r"(?:Microsoft|Attunity|SSIS|DTS|DTSAdapter|DTSTransform)\.(?:\w+\.)*?([A-Za-z]\w*)(?:\.\d+)?")


def short_name(creation_name: str) -> str | None:
    """Return the class name of something that ships with SSIS, without its namespace, assembly and version."""
    name = creation_name.partition(",")[0].strip()
    match = None if name.startswith("Microsoft.Samples.") else _BUILT_IN.fullmatch(name)
    return match[1] if match else None


def task_kind(creation_name: str) -> str:
    if kind := _TASKS.get(creation_name.upper()):
        return kind
    name = short_name(creation_name) or ""
    if name in _TASKS_THAT_RUN.split():
        return name
    if name.startswith("DbMaintenance"):
        return f"Maintenance plan task ({name.removeprefix('DbMaintenance')})"
    return _TASK_TITLES.get(name) or creation_name.partition(",")[0]


def component_kind(class_id: str) -> str:
    name = _COMPONENTS.get(class_id.upper()) or short_name(class_id) or class_id.partition(",")[0]
    # The ProgIDs of SSIS 2005 and 2008 spell it OleDb.
    name = name.replace("OleDb", "OLEDB") if name.startswith("OleDb") else name
    return _COMPONENT_TITLES.get(name, name)
