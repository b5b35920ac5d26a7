"""Writes docs/features.md from the registries: `python -m tests.docs.features`."""

import re
import textwrap

from ssisdb.dataflow.registry import COMPONENTS
from ssisdb.dtsx import kinds
from ssisdb.expressions import functions
from ssisdb.runtime.enumerators import ENUMERATORS
from ssisdb.runtime.tasks.registry import TASKS
from tests.support.checkout import ROOT

PAGE = ROOT / "docs/features.md"

_INTRODUCTION = """\
# Supported features

`ssisdb check YOUR_PROJECT` says whether your packages can run, down to each option of each task. What is not listed
here, and so every third-party task and component, is refused by name before anything runs. A disabled task is no
obstacle.

This page is written from the registries by `python -m tests.docs.features`."""


def _names(names):
    return textwrap.fill(", ".join(sorted(names, key=str.lower)) + ".", 120)


def _table(entries):
    rows = sorted(f"| {entry.title} | `{kind}` |" for kind, entry in entries.items())
    return "\n".join(["| In the designer | Class |", "|---|---|", *rows])


def page():
    spaced = {kind: re.sub("(?<=[a-z])(?=[A-Z])", " ", kind) for kind in kinds._CLASS_IDS}
    known = {**kinds._TASK_TITLES, **kinds._COMPONENT_TITLES, **spaced}
    left_out = {*TASKS, *COMPONENTS, "ManagedComponentHost", "ReplacementTask"}
    sections = [
        _INTRODUCTION,
        "## Tasks",
        "Their options are in [control flow](control-flow.md), [tasks](tasks.md) and [scripts](scripts.md), and the\n"
        "connection managers in [connections](connections.md).",
        _table(TASKS),
        "## Foreach enumerators",
        _names(ENUMERATORS),
        "## Data flow components",
        "Their options are in [data flows](data-flow.md).",
        _table(COMPONENTS),
        "## Expression functions",
        "All operators and casts work too: see [expressions](expressions.md).",
        _names(functions._FUNCTIONS),
        "## Refused, among others",
        _names(title for kind, title in known.items() if kind not in left_out),
    ]
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
