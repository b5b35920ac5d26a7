"""A job step as an agent gets it, with the tokens of SQL Server Agent, and what came of it."""

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import TextIO
from uuid import UUID

from ssisdb.connections.paths import PathMap
from ssisdb.errors import SsisError, Unsupported
from ssisdb.jobs.records import Outcome

_APPEND_TO_FILE = 2
_TOKEN = re.compile(r"\$\(ESCAPE_(\w+)\(([\w-]+(?:\([^()]*\))?)\)\)")
_DOUBLED = {"NONE": "", "SQUOTE": "'", "DQUOTE": '"', "RBRACKET": "]"}


@dataclass(frozen=True, slots=True)
class StepResult:
    outcome: Outcome
    message: str
    number: int = 0  # of a T-SQL error
    severity: int = 0


@dataclass(frozen=True, slots=True)
class Step:
    job_id: UUID
    job_name: str
    step_id: int
    step_name: str
    subsystem: str
    command: str | None = field(repr=False)
    database_name: str
    database_user_name: str | None
    output_file_name: str | None
    flags: int
    job_start: datetime
    server_time: datetime
    server_name: str
    execution_id: int | None  # once an SSIS step has started its package
    execution_status: int | None
    execution_errors: str

    @property
    def binary_job_id(self) -> str:
        return f"0x{self.job_id.bytes_le.hex().upper()}"

    def expanded(self, text: str | None) -> str:
        """Replace each token, such as $(ESCAPE_SQUOTE(JOBNAME))."""
        values = {
            "JOBID": self.binary_job_id,
            "JOBNAME": self.job_name,
            "STEPID": str(self.step_id),
            "STEPNAME": self.step_name,
            "DATE": f"{self.server_time:%Y%m%d}",
            "TIME": f"{self.server_time:%H%M%S}",
            "STRTDT": f"{self.job_start:%Y%m%d}",
            "STRTTM": f"{self.job_start:%H%M%S}",
            "SRVR": self.server_name,
            "MACH": socket.gethostname(),
        }

        def value(token: re.Match[str]) -> str:
            if token[1] not in _DOUBLED or token[2] not in values:
                raise Unsupported(token[0], f"The token {token[0]} is not supported; {', '.join(values)} are.")
            mark = _DOUBLED[token[1]]
            return values[token[2]].replace(mark, mark * 2)

        return _TOKEN.sub(value, text or "")

    @contextmanager
    def output_file(self, paths: PathMap) -> Iterator[TextIO | None]:
        if not self.output_file_name:
            yield None
            return
        path = paths.local(self.expanded(self.output_file_name))
        try:
            with path.open("a" if self.flags & _APPEND_TO_FILE else "w", encoding="utf-8", errors="replace") as file:
                yield file
        except OSError as error:
            raise SsisError(f"The output file {path} cannot be written: {error.strerror}.") from error
