"""How values read on a page."""

from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import Any
from urllib.parse import urlencode

from flask import request

from ssisdb.catalog.codes import MessageType, Status


def moment(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S}" if time else ""


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def elapsed(row: Any) -> float | None:
    """The seconds that an execution took, or has taken by the server's clock."""
    return ((row.end_time or row.now) - row.start_time).total_seconds() if row.start_time else None


def value(stored: object) -> str:
    return "" if stored is None else format(stored, "f") if isinstance(stored, Decimal) else str(stored)


def message_kind(number: int) -> str:
    return next((kind.name for kind in MessageType if kind == number), str(number)).lower().replace("_", " ")


def with_arguments(**changes: object) -> str:
    """This page's address with some of its query changed; None removes an argument."""
    arguments: dict[str, object] = {**request.args, **changes}
    return "?" + urlencode({name: given for name, given in arguments.items() if given})


FILTERS: dict[str, Callable[..., object]] = {
    "moment": moment,
    "duration": duration,
    "elapsed": elapsed,
    "value": value,
    "message_kind": message_kind,
    "number": "{:,}".format,
    "status": Status,
}
