"""Imports every module that registers system objects and functions."""

from ssisdb.localserver.system import (  # noqa: F401
    application_locks,
    column_views,
    describing,
    drivers,
    dynamic_sql,
    extended_properties,
    information_schema,
    key_functions,
    metadata_functions,
    object_views,
    odbc_catalog,
    procedures,
    renaming,
    security_views,
    server_views,
    session_functions,
    undeclared_parameters,
)
