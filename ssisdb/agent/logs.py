"""The agent's own log: one JSON object a line, or plain lines on a terminal."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime

_STANDARD = {*vars(logging.makeLogRecord({})), "message"}


class _Formatter(logging.Formatter):
    def __init__(self, plain: bool) -> None:
        super().__init__()
        self._plain = plain

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC)
        fields = {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info and record.exc_info[0]:
            # An exception's text may quote a secret; its type and place cannot.
            fields |= {"exception": record.exc_info[0].__name__, "at": "".join(traceback.format_tb(record.exc_info[2]))}
        if self._plain:
            details = "".join(f" {name}={value}" for name, value in fields.items())
            return f"{time.astimezone():%H:%M:%S} {record.getMessage()}{details}"
        head = {"time": time.isoformat(timespec="milliseconds"), "level": record.levelname.lower()}
        return json.dumps({**head, "event": record.getMessage(), **fields}, default=str)


def configure_logging(level: int = logging.INFO) -> None:
    """Only our own loggers: a driver's may print SQL and its parameters."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(plain=sys.stderr.isatty()))
    logger = logging.getLogger("ssisdb")
    logger.handlers = [handler]
    logger.propagate = False
    logger.setLevel(level)
