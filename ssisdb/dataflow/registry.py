"""The data flow components that can run. Each is imported when a package first needs it."""

from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ssisdb.errors import Unsupported

if TYPE_CHECKING:
    from ssisdb.dataflow.component import Component


@dataclass(frozen=True)
class Entry:
    title: str
    implementation: str


def _entry(title: str, implementation: str) -> Entry:
    return Entry(title, f"ssisdb.dataflow.components.{implementation}")


COMPONENTS = {
    "ADONETDestination": _entry("ADO NET Destination", "ado_net_destination:AdoNetDestination"),
    "Aggregate": _entry("Aggregate", "aggregate:Aggregate"),
    "BDD": _entry("Balanced Data Distributor", "balanced_data_distributor:BalancedDataDistributor"),
    "Cache": _entry("Cache Transform", "cache_transform:CacheTransform"),
    "CharacterMap": _entry("Character Map", "character_map:CharacterMap"),
    "ConditionalSplit": _entry("Conditional Split", "conditional_split:ConditionalSplit"),
    "CopyMap": _entry("Copy Column", "copy_column:CopyColumn"),
    "DataConvert": _entry("Data Conversion", "data_conversion:DataConversion"),
    "DataReaderDestinationAdapter": _entry("DataReader Destination", "data_reader_destination:DataReaderDestination"),
    "DataReaderSourceAdapter": _entry("ADO NET Source", "ado_net_source:AdoNetSource"),
    "DerivedColumn": _entry("Derived Column", "derived_column:DerivedColumn"),
    "ExcelDestination": _entry("Excel Destination", "excel_destination:ExcelDestination"),
    "ExcelSource": _entry("Excel Source", "excel_source:ExcelSource"),
    "Extractor": _entry("Export Column", "export_column:ExportColumn"),
    "FlatFileDestination": _entry("Flat File Destination", "flat_file_destination:FlatFileDestination"),
    "FlatFileSource": _entry("Flat File Source", "flat_file_source:FlatFileSource"),
    "FuzzyLookup": _entry("Fuzzy Lookup", "fuzzy_lookup:FuzzyLookup"),
    "Inserter": _entry("Import Column", "import_column:ImportColumn"),
    "Lineage": _entry("Audit", "audit:Audit"),
    "Lookup": _entry("Lookup", "lookup:Lookup"),
    "Merge": _entry("Merge", "merge:Merge"),
    "MergeJoin": _entry("Merge Join", "merge_join:MergeJoin"),
    "Multicast": _entry("Multicast", "multicast:Multicast"),
    "OData": _entry("OData Source", "odata_source:ODataSource"),
    "OLEDBCommand": _entry("OLE DB Command", "oledb_command:OleDbCommand"),
    "OLEDBDestination": _entry("OLE DB Destination", "oledb_destination:OleDbDestination"),
    "OLEDBSource": _entry("OLE DB Source", "oledb_source:OleDbSource"),
    "PctSampling": _entry("Percentage Sampling", "percentage_sampling:PercentageSampling"),
    "Pivot": _entry("Pivot", "pivot:Pivot"),
    "RawDestination": _entry("Raw File Destination", "raw_file_destination:RawFileDestination"),
    "RawSource": _entry("Raw File Source", "raw_file_source:RawFileSource"),
    "RecordsetDestination": _entry("Recordset Destination", "recordset_destination:RecordsetDestination"),
    "RowCount": _entry("Row Count", "row_count:RowCount"),
    "RowSampling": _entry("Row Sampling", "row_sampling:RowSampling"),
    "SCD": _entry("Slowly Changing Dimension", "slowly_changing_dimension:SlowlyChangingDimension"),
    "SQLServerDestination": _entry("SQL Server Destination", "sql_server_destination:SqlServerDestination"),
    "SSISODBCDst": _entry("ODBC Destination", "odbc_destination:OdbcDestination"),
    "SSISODBCSrc": _entry("ODBC Source", "odbc_source:OdbcSource"),
    "ScriptComponentHost": Entry("Script Component", "ssisdb.scripting.component:ScriptComponent"),
    "Sort": _entry("Sort", "sort:Sort"),
    "UnPivot": _entry("Unpivot", "unpivot:Unpivot"),
    "UnionAll": _entry("Union All", "union_all:UnionAll"),
    "XmlSourceAdapter": _entry("XML Source", "xml_source:XmlSource"),
}


@cache
def component_class(kind: str) -> "type[Component]":
    if kind not in COMPONENTS:
        raise Unsupported(kind)
    found: type[Component] = resolve_name(COMPONENTS[kind].implementation)
    return found
