"""The catalog's own settings."""

import pytest

from tests.support.catalog import refused


@pytest.mark.parametrize(
    ("number", "name", "value"),
    [
        (27101, "RETENTION_WINDOW", "0"),
        (27101, "RETENTION_WINDOW", ""),
        (27101, "MAX_PROJECT_VERSIONS", "many"),
        (27101, "VERSION_CLEANUP_ENABLED", "yes"),
        (27101, "SCHEMA_VERSION", "9"),
        (27101, "VALIDATION_TIMEOUT", "300"),
        (27217, "SERVER_LOGGING_LEVEL", "7"),
        (27162, "ENCRYPTION_ALGORITHM", "AES_128"),
        (27237, "SERVER_CUSTOMIZED_LOGGING_LEVEL", "Unknown"),
    ],
)
def test_a_wrong_setting_is_refused(catalog, number, name, value):
    with refused(number):
        catalog.call("configure_catalog", property_name=name, property_value=value)


def test_the_properties_cast_as_ssms_casts_them(catalog):
    def cast(name, kind):
        return catalog.value(
            f"SELECT CAST(property_value AS {kind}) FROM catalog.catalog_properties WHERE property_name = N'{name}'"
        )

    assert [cast(name, "int") for name in ("SCHEMA_VERSION", "RETENTION_WINDOW", "MAX_PROJECT_VERSIONS")] == [
        6,
        365,
        10,
    ]
    assert cast("OPERATION_CLEANUP_ENABLED", "bit") is True
    [[row]] = catalog.call("check_schema_version", use32bitruntime=0)
    assert (row[1], row[5]) == (6, 0)
