"""The checkpoint file: what a failed run finished, so that the next one can skip it."""

import json
import os
import threading
from pathlib import Path

from ssisdb.datatypes.types import VariableType
from ssisdb.datatypes.variables import parse_value, value_text
from ssisdb.errors import SsisError
from ssisdb.runtime.node import Node
from ssisdb.runtime.transactions import TransactionOption
from ssisdb.runtime.variables import Slot

FORMAT_VERSION = 1
_NEVER, _ALWAYS = 0, 2  # CheckpointUsage; 1 is IfExists


def open_checkpoint(root: Node) -> "Checkpoint | None":
    only = root.settable.only
    saving, usage = only("SaveCheckpoints").flag("SaveCheckpoints"), only("CheckpointUsage").integer("CheckpointUsage")
    if not saving and usage == _NEVER:
        return None
    if not (name := only("CheckpointFileName").text("CheckpointFileName")).strip():
        raise SsisError("The package uses checkpoints, but its CheckpointFileName is empty.", 0xC0016024)
    checkpoint = Checkpoint(root, root.paths.local(name), saving)
    if usage != _NEVER and checkpoint.file.exists():
        checkpoint.restore()
    elif usage == _ALWAYS:
        raise SsisError(f"CheckpointUsage is Always, but there is no checkpoint file {name}.", 0xC0016025)
    return checkpoint


class Checkpoint:
    def __init__(self, root: Node, file: Path, saving: bool) -> None:
        self.file = file
        self._root = root
        self._saving = saving
        self._finished: dict[str, None] = {}  # in order
        self._slots = _variables(root)
        self._lock = threading.Lock()

    def finished(self, node: Node) -> bool:
        return node.definition.path in self._finished

    def record(self, node: Node) -> None:
        if self._saving and _can_be_skipped(node):
            with self._lock:
                self._finished[node.definition.path] = None
                self._write()

    def discard(self) -> None:
        self.file.unlink(missing_ok=True)

    def restore(self) -> None:
        try:
            saved = json.loads(self.file.read_bytes())
            version, package_id, finished, values = (
                saved[key] for key in ("format", "package", "finished", "variables")
            )
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise SsisError(
                f"{self.file} is not a checkpoint file that ssisdb wrote; those of SSIS are not supported. Finish that "
                "run in SSIS, or delete the file to start from the beginning."
            ) from error
        if version > FORMAT_VERSION:
            raise SsisError(f"A later release of ssisdb wrote the checkpoint file {self.file}. Upgrade to read it.")
        if package_id != self._root.definition.id:
            raise SsisError(f"The checkpoint file {self.file} belongs to another package, {package_id}.", 0xC0016027)
        self._finished = dict.fromkeys(finished)
        for path, slot in self._slots.items():
            if path in values:
                slot.stored = parse_value(values[path], slot.type)
        self._root.information(f"The package restarted from checkpoint file {self.file}.", 0x40016046)

    def _write(self) -> None:
        content = {
            "format": FORMAT_VERSION,
            "package": self._root.definition.id,
            "finished": list(self._finished),
            "variables": {path: _exact_text(slot.stored) for path, slot in self._slots.items()},
        }
        draft = self.file.with_name(f"{self.file.name}.new")
        try:
            # Variables may hold what others should not read.
            with open(draft, "w", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
                stream.write(json.dumps(content, separators=(",\n", ": ")))  # An indent would forgo the C encoder.
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(self.file)
        except OSError as error:
            raise SsisError(f"The checkpoint file {self.file} cannot be written: {error.strerror}.") from error


def _exact_text(value: object) -> str:
    if isinstance(value, float):
        return repr(value)
    return value.isoformat() if hasattr(value, "isoformat") else value_text(value)


def _can_be_skipped(node: Node) -> bool:
    """Loops, transactions and handlers restart whole."""
    above = node.parent
    if above is None or node.is_handler:
        return False
    while above:
        transacted = above.transaction or above.properties.integer("TransactionOption", 1) == TransactionOption.REQUIRED
        if transacted or above.definition.kind not in ("Package", "Sequence"):
            return False
        above = above.parent
    return True


def _variables(node: Node) -> dict[str, Slot]:
    found = {
        f"{node.definition.path}.Variables[{slot.qualified_name}]": slot
        for slot in node.variables.own
        if not slot.read_only
        and slot.namespace != "System"
        and slot.expression is None
        and slot.type not in (VariableType.OBJECT, VariableType.DBNULL)
    }
    for child in node.children.values():
        found |= _variables(child)
    return found
