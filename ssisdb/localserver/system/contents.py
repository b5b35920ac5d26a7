"""Imports every module that registers system objects and functions."""

from ssisdb.localserver.system import (  # noqa: F401
    application_locks,
    column_views,
    drivers,
    dynamic_sql,
    metadata_functions,
    object_views,
    odbc_catalog,
    security_views,
    server_views,
    session_functions,
    undeclared_parameters,
)
