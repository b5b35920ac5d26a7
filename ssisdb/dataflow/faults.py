"""Row errors and truncations, and what their dispositions do to the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from ssisdb.datatypes.columns import filled
from ssisdb.dtsx.pipeline import Column, Disposition, Port
from ssisdb.errors import SsisError, signed

FAILED_ON_ERROR = 0xC0209029
FAILED_ON_TRUNCATION = 0xC020902A
_SHOWN_CHARACTERS = 100


@dataclass(frozen=True, slots=True)
class Fault:
    """The rows of a batch that have one thing wrong with them."""

    mask: pl.Series  # Boolean, one a row; NULL counts as false
    code: int | pl.Series  # the ErrorCode, signed or not; or one a row
    reason: str | Callable[[int], str]  # a sentence; or a function of the row's index in the batch
    column: Column | None = None  # gives ErrorColumn, and the disposition; None when the whole row is at fault
    values: pl.Series | None = None  # what was wrong, one a row, for the message
    truncation: bool = False
    port: Port | None = None  # gives the disposition where the column has none; by default the component's own

    def disposition(self, ports: Sequence[Port]) -> Disposition:
        for owner in (self.column, self.port, *ports):
            if owner is not None:
                saved = owner.on_truncation if self.truncation else owner.on_error
                if saved is not Disposition.NOT_USED:
                    return saved
        return Disposition.FAIL


class RowFailure(SsisError):
    """A fault under FailComponent. `code` is the row's own; `verdict` says that it ended the component."""

    def __init__(self, fault: Fault, index: int, place: str) -> None:
        if fault.column is not None:
            place += f', column "{fault.column.name}"'
        if fault.values is not None:
            place += f", value {_shown(fault.values[index])}"
        reason = fault.reason if isinstance(fault.reason, str) else fault.reason(index)
        code = fault.code if isinstance(fault.code, int) else int(fault.code[index])
        super().__init__(f"{place}: {reason}", code & 0xFFFF_FFFF)
        self.verdict = FAILED_ON_TRUNCATION if fault.truncation else FAILED_ON_ERROR


@dataclass(frozen=True, slots=True)
class Redirection:
    mask: pl.Series  # over the batch, without NULLs
    codes: pl.Series  # these two have one value for each redirected row
    columns: pl.Series


def judge(faults: Sequence[Fault], ports: Sequence[Port], place: Callable[[int], str]) -> Redirection | None:
    """Decide each row by the first of its faults that is not ignored. Raise RowFailure for the first row that fails."""
    live = [fault for fault in faults if fault.disposition(ports) is not Disposition.IGNORE and fault.mask.any()]
    if not live:
        return None
    mask = filled(live[0].mask, False)
    for fault in live[1:]:
        mask = mask | filled(fault.mask, False)
    rows = mask.arg_true()
    deciding = pl.select(
        pl.coalesce(pl.when(fault.mask.gather(rows)).then(number) for number, fault in enumerate(live))
    ).to_series()
    failing = [number for number, fault in enumerate(live) if fault.disposition(ports) is Disposition.FAIL]
    if failing and (failed := deciding.is_in(failing).arg_true()).len():
        index = rows[failed[0]]
        raise RowFailure(live[deciding[failed[0]]], index, place(index))
    codes = pl.Series([signed(fault.code) if isinstance(fault.code, int) else 0 for fault in live], dtype=pl.Int32)
    codes = codes.gather(deciding)
    for number, fault in enumerate(live):
        if isinstance(fault.code, pl.Series):
            own = fault.code.gather(rows).cast(pl.Int32, wrap_numerical=True)
            codes = own.zip_with(deciding == number, codes)
    columns = pl.Series([fault.column.lineage_id if fault.column else 0 for fault in live], dtype=pl.Int32)
    return Redirection(mask, codes, columns.gather(deciding))


def _shown(value: object) -> str:
    if value is None:
        return "NULL"
    text = f"0x{value.hex()}" if isinstance(value, bytes) else str(value)
    cut = text[:_SHOWN_CHARACTERS] + ("..." if len(text) > _SHOWN_CHARACTERS else "")
    return repr(cut) if isinstance(value, str) else cut
