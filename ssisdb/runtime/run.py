"""What all the packages of one execution share."""

import threading
import uuid
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

from ssisdb.cancellation import Cancellation
from ssisdb.connections.paths import PathMap
from ssisdb.connections.pool import Pool
from ssisdb.datatypes.moments import use_zone
from ssisdb.dtsx.model import Project
from ssisdb.errors import SsisError
from ssisdb.runtime.events import DataTap, Sink
from ssisdb.settings import Settings

_SHORTEST_SECRET = 4  # Masking a shorter one would garble every message, and show what it is.


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a caller asks of an execution. Values are typed, or text that is parsed to the parameter's type."""

    # By `Name`, `$Package::Name`, `$Project::Name` or `CM.Manager.Property`.
    parameters: Mapping[str, object] = field(default_factory=dict, repr=False)
    # Set over `parameters` by a caller who may run the project but not change it.
    untrusted_parameters: Mapping[str, object] = field(default_factory=dict, repr=False)
    overrides: Mapping[str, str] = field(default_factory=dict, repr=False)  # by property path
    secrets: Sequence[str] = field(default=(), repr=False)  # further text to keep out of messages
    configuration_files: Sequence[str] = ()  # local paths
    data_taps: Sequence[DataTap] = ()
    execution_id: int = 0
    user_name: str = ""
    timezone: tzinfo | None = None  # used where the settings name none
    validate_only: bool = False
    warnings_are_errors: bool = False


class Run:
    def __init__(
        self, project: Project | None, request: Request, settings: Settings, sink: Sink, cancellation: Cancellation
    ) -> None:
        self.project = project
        self.request = request
        self.settings = settings
        self.sink = sink
        self.cancellation = cancellation
        self.paths = PathMap(settings.paths)
        self.pool = Pool(cancellation, f"ssisdb:{request.execution_id}" if request.execution_id else "")
        self.resources = ExitStack()
        self.resources.callback(self.paths.close)
        self.guid = f"{{{str(uuid.uuid4()).upper()}}}"
        self.inspected_children: dict[str, list[SsisError]] = {}
        self._timezone = ZoneInfo(settings.timezone) if settings.timezone else request.timezone
        use_zone(self._timezone)
        self._secrets: list[str] = []
        self._keeping = threading.Lock()
        for secret in request.secrets:
            self.keep_secret(secret)

    def close(self) -> None:
        try:
            self.resources.close()
        finally:
            self.pool.close()

    def now(self) -> datetime:
        return datetime.now(self._timezone) if self._timezone else datetime.now().astimezone()

    def keep_secret(self, value: object) -> None:
        if isinstance(value, str) and len(value) >= _SHORTEST_SECRET and value not in self._secrets:
            with self._keeping:
                self._secrets = sorted([*self._secrets, value], key=len, reverse=True)

    def masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "********")
        return text
