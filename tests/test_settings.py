import pytest

from ssisdb.errors import SsisError
from ssisdb.settings import load_settings


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("metrics_port = 70000", "metrics_port must be from 0 to 65535"),
        ("port = -1", "port must be from 0 to 65535"),
        ("workers = 0", "workers must be greater than 0"),
        ("lease_seconds = nan", "lease_seconds must be greater than 0"),
    ],
)
def test_a_number_out_of_range_is_named(tmp_path, line, cause):
    (file := tmp_path / "ssisdb.toml").write_text(line)

    with pytest.raises(SsisError, match=cause):
        load_settings(file)


@pytest.mark.parametrize("table", ["paths", "servers"])
def test_a_setting_typed_below_a_table_is_not_taken_for_a_mapping(tmp_path, table):
    (file := tmp_path / "ssisdb.toml").write_text(f"[{table}]\nserver = 'Server=db'")

    with pytest.raises(SsisError, match=rf"server stands under \[{table}\]"):
        load_settings(file)
