"""The files that commands read and keep."""

import os
import sys
from pathlib import Path

from ssisdb.connections.text_files import decoded
from ssisdb.errors import SsisError


def read_script(file: Path) -> str:
    try:
        data = sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()
        return decoded(data)
    except OSError as error:
        raise SsisError(f"{file}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise SsisError(f"{file} is neither UTF-8 nor UTF-16 (at byte {error.start}). Save it as UTF-8.") from error


def write_private(file: Path, text: str) -> None:
    """Only its owner can read it."""
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(file, "w", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(text)
    except OSError as error:
        raise SsisError(f"{file} cannot be written: {error.strerror}.") from error
