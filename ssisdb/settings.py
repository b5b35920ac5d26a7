"""The settings of ssisdb.toml."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from ssisdb.errors import SsisError

FILE_NAME = "ssisdb.toml"


def home() -> Path:
    return Path(os.environ.get("SSISDB_HOME") or Path.home() / ".ssisdb")


@dataclass(frozen=True)
class Settings:
    server: str | None = field(default=None, repr=False)
    paths: Mapping[str, str] = field(default_factory=dict)  # Windows prefix -> local folder or program
    servers: Mapping[str, str] = field(default_factory=dict, repr=False)  # saved name -> connection string
    timezone: str | None = None
    data: Path = field(default_factory=lambda: home() / "data")
    cache: Path = field(default_factory=lambda: home() / "cache")
    port: int = 1433
    dashboard_port: int = 8433
    metrics_port: int | None = None
    metrics_host: str = "127.0.0.1"
    workers: int = 4
    worker_memory_mb: int | None = None
    poll_seconds: float = 5.0
    lease_seconds: float = 15.0
    grace_seconds: float = 300.0


_KINDS: dict[str, type | tuple[type, ...]] = {
    "paths": dict,
    "servers": dict,
    **dict.fromkeys(["server", "timezone", "data", "cache", "metrics_host"], str),
    **dict.fromkeys(["port", "dashboard_port", "metrics_port", "workers", "worker_memory_mb"], int),
    **dict.fromkeys(["poll_seconds", "lease_seconds", "grace_seconds"], (int, float)),
}


def load_settings(file: Path | None = None) -> Settings:
    """Read the named file, or else the one in SSISDB_CONFIG, or else ssisdb.toml if this folder has one."""
    named = file or os.environ.get("SSISDB_CONFIG")
    path = Path(named or FILE_NAME)
    if not named and not path.exists():
        return Settings()
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SsisError(f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise SsisError(f"{path} is not UTF-8, which TOML requires. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise SsisError(f"{path}: {error}. Write Windows paths and server names in 'single quotes'.") from error
    for name, value in values.items():
        _check(path, name, value)
    folder = path.resolve().parent
    for name in {"data", "cache"} & values.keys():
        values[name] = folder / Path(values[name]).expanduser()
    values["paths"] = {
        saved: str(folder / Path(local).expanduser()) for saved, local in values.get("paths", {}).items()
    }
    return Settings(**values)


def _check(path: Path, name: str, value: Any) -> None:
    if name not in _KINDS:
        known = ", ".join(setting.name for setting in fields(Settings))
        raise SsisError(f"{path}: there is no setting {name!r}. The settings are {known}.")
    if not isinstance(value, _KINDS[name]) or isinstance(value, bool):
        raise SsisError(f"{path}: {name} cannot be a {type(value).__name__}.")
    if isinstance(value, dict):
        for key, item in value.items():
            if key in _KINDS:
                raise SsisError(
                    f"{path}: the setting {key} stands under [{name}]. Move it above the first [table]. "
                    "If it is a name to map, write it in capitals."
                )
            if not isinstance(item, str):
                raise SsisError(f"{path}: [{name}] {key} must be text. Put a name that holds dots in 'single quotes'.")
            if not key.isprintable():
                raise SsisError(f"{path}: [{name}] {key!r} holds a backslash escape. Put it in 'single quotes'.")
    elif name.endswith("port"):
        if value not in range(65536):
            raise SsisError(f"{path}: {name} must be from 0 to 65535.")
    elif isinstance(value, int | float) and not value > 0:
        raise SsisError(f"{path}: {name} must be greater than 0.")
    elif name == "timezone":
        try:
            ZoneInfo(str(value))
        except (KeyError, ValueError, OSError) as error:
            raise SsisError(f"{path}: {value!r} is no time zone. Use a name such as 'Europe/Berlin'.") from error
