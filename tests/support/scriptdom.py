"""ScriptDom, Microsoft's parser of T-SQL, which the formatter maxdop wraps."""

import re
import subprocess
import sys
from pathlib import Path

_MAXDOP = Path(sys.executable).with_name("maxdop")


def unparsed(path, version):
    """What it has to say against a file, or the files of a folder, under the grammar of that year."""
    command = [_MAXDOP, "--check", "--parser-version", version, path]
    checked = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return [line for line in (checked.stdout + checked.stderr).splitlines() if "would be reformatted" not in line]


def rejected(batches, folder):
    """The places of those batches that are not T-SQL. They are written to `folder`."""
    for number, text in enumerate(batches):
        (folder / f"{number}.sql").write_text(text, encoding="utf-8")
    return set(map(int, re.findall(r"(\d+)\.sql: could not be parsed", "\n".join(unparsed(folder, "2022")))))
