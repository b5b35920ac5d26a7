"""What an agent and its workers send each other, pickled, over the worker's standard input and output."""

from dataclasses import dataclass, field

from ssisdb.catalog.codes import Status
from ssisdb.catalog.work import Batch, Described, Work


@dataclass(frozen=True)
class Start:
    work: Work
    ispac: bytes = field(repr=False)  # of the project version to run or validate


@dataclass(frozen=True)
class Cancel:
    operation_id: int


@dataclass(frozen=True)
class Ended:
    status: Status
    batch: Batch = field(default_factory=Batch)  # the last rows, so that a short run takes one write
    reason: str | None = None
    described: Described | None = None  # of a deployment
    passed: dict[int, bool] | None = None  # of a validation's targets
    reusable: bool = True  # whether the worker is fit for more work
