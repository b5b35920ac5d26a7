"""One run of a script: its channel to a host, and the answers to what it asks."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ssisdb.cancellation import Cancellation
from ssisdb.datatypes.recordset import Recordset
from ssisdb.datatypes.types import VariableType
from ssisdb.dtsx.details import Script
from ssisdb.dtsx.properties import Properties
from ssisdb.errors import SettingNeeded, SsisError, Unsupported
from ssisdb.runtime.task import TaskContext
from ssisdb.runtime.variables import NOT_FOUND, READ_ONLY, Slot
from ssisdb.scripting.assemblies import assembly_of
from ssisdb.scripting.codec import Tag, Tagged
from ssisdb.scripting.files import Files
from ssisdb.scripting.host import hosts_of
from ssisdb.scripting.objects import ScriptObject, as_table
from ssisdb.scripting.servers import Servers
from ssisdb.scripting.toolchain import find_toolchain

# What a dialog answers for each set of buttons: OK 1, Cancel 2, Abort 3, Retry 4, Ignore 5, Yes 6, No 7.
_BUTTONS = ((1,), (1, 2), (3, 4, 5), (6, 7, 2), (6, 7), (4, 2))
_RETRY, _CANCEL = 4, 2


class Program:
    """A script that is ready to run. It serves every run of its task or component."""

    def __init__(self, script: object, context: TaskContext) -> None:
        if not isinstance(script, Script):
            raise SsisError("The script has no code. Open it in the designer, and save it.")
        self.toolchain = find_toolchain(context.settings.cache)
        self.assembly: Path = assembly_of(script, self.toolchain)
        self.uses_dispenser = b"VariableDispenser" in self.assembly.read_bytes()


def listed_variables(properties: Properties, context: TaskContext) -> tuple[list[Slot], list[Slot]]:
    """Find the read-only and the read-write variables."""
    read, write = (
        [context.variables.find(name.strip()) for name in re.split("[,;]", properties.text(list)) if name.strip()]
        for list in ("ReadOnlyVariables", "ReadWriteVariables")
    )
    return [slot for slot in read if slot not in write], write


class Session:
    """The host asks by name, and the method `ask_NAME` of this or of `more` answers."""

    def __init__(
        self, program: Program, properties: Properties, context: TaskContext, cancellation: Cancellation, *more: object
    ) -> None:
        self._program = program
        self._context = context
        self._cancellation = cancellation
        self._answerers = (self, Files(context), Servers(context), *more)
        self._locked: list[tuple[Slot, bool]] = []
        self._resources = ExitStack()
        self._fatal: SsisError | None = None
        self.read_only, self.read_write = listed_variables(properties, context)

    def open(self) -> None:
        reachable = (
            self._context.variables.visible() if self._program.uses_dispenser else self.read_only + self.read_write
        )
        shares = any(slot.type is VariableType.OBJECT for slot in reachable)
        lease = hosts_of(self._context).channel(self._program.toolchain, self._context, shares_objects=shares)
        self.channel = self._resources.enter_context(lease)

    def close(self) -> None:
        self._resources.close()

    def begin(self, request: str, *arguments: object) -> Any:
        return self.call(request, str(self._program.assembly), self._context.locale_id, *arguments)

    def call(self, request: str, *arguments: object, cancellation: Cancellation | None = None) -> Any:
        try:
            result = self.channel.call(request, arguments, self._answer, cancellation or self._cancellation)
        except SsisError:
            if self._fatal is None:
                raise
        fatal, self._fatal = self._fatal, None
        if fatal is not None:
            raise fatal
        return result

    def describe(self, slots: Sequence[Slot], writable: bool) -> list[list[object]]:
        return [self._describe(slot, writable) for slot in slots]

    def _describe(self, slot: Slot, writable: bool) -> list[object]:
        if (slot, writable) not in self._locked:
            self._locked.append((slot, writable))
        facts = (slot.name, slot.namespace, slot.id, slot.description, int(Tag[slot.type.name]), slot.read_only)
        return [self._locked.index((slot, writable)), *facts, slot.sensitive, slot.expression or ""]

    def _answer(self, name: str, values: Sequence[Any]) -> object:
        method = next(filter(None, (getattr(answerer, f"ask_{name}", None) for answerer in self._answerers)))
        try:
            return method(*values)
        except SsisError as error:
            # SSIS would not have thrown these, so a script that catches everything must not hide them.
            if isinstance(error, SettingNeeded | Unsupported) or name == "rows":
                self._fatal = self._fatal or error
            raise

    def ask_exists(self, name: str) -> bool:
        return any(name in (slot.name, slot.qualified_name, slot.id) for slot in self._context.variables.visible())

    def ask_lock(self, name: str, writable: bool) -> list[object]:
        return self._describe(self._context.variables.find(name), writable)

    def ask_unlisted(self, name: str) -> None:
        self._context.variables.find(name)
        raise SsisError(f'The variable "{name}" is not in the ReadOnlyVariables or ReadWriteVariables.', NOT_FOUND)

    def ask_get(self, number: int, sensitive: bool) -> list[object]:
        slot, _ = self._locked[number]
        if slot.sensitive and not sensitive:
            raise SsisError(f'"{slot.qualified_name}" is sensitive. Read it with GetSensitiveValue().', 0xC0010026)
        value = slot.get()
        if isinstance(value, Recordset):
            return [as_table(value), True]
        if isinstance(value, ScriptObject):
            return [value.reference(self.channel.host), False]
        return [value if slot.type is VariableType.OBJECT else Tagged(Tag[slot.type.name], value), False]

    def ask_set(self, number: int, value: object) -> None:
        slot, writable = self._locked[number]
        if not writable:
            raise SsisError(
                f'The variable "{slot.qualified_name}" is not in the ReadWriteVariables. List it there.', READ_ONLY
            )
        if value is None and slot.type is VariableType.STRING:
            value = ""
        slot.set(int(value) if isinstance(value, int) and _is_integer(slot, value) else value)

    def ask_keep(self, number: int, value: ScriptObject) -> None:
        """An object can be changed in place even where its variable is read-only."""
        self._locked[number][0].stored = value

    def ask_error(self, text: str | None, code: int, subcomponent: str | None) -> None:
        self._context.error(text or "", code % 2**32, subcomponent or "")

    def ask_warning(self, text: str | None, code: int, subcomponent: str | None) -> None:
        self._context.warning(text or "", code % 2**32, subcomponent or "")

    def ask_information(self, text: str | None, code: int, subcomponent: str | None) -> None:
        self._context.information(text or "", code % 2**32, subcomponent or "")

    def ask_custom(self, text: str | None, code: int, subcomponent: str | None) -> None:
        self._context.custom(text or "", code, subcomponent or "")

    def ask_progress(self, text: str | None, percent: int, subcomponent: str | None) -> None:
        self._context.progress(text or "", percent, subcomponent or "")

    def ask_log(self, name: str, text: str | None) -> None:
        self._context.log(name, text or "")

    def ask_time_zone(self, name: str) -> str:
        """Scripts name zones as Windows does, and Mono as the tz database does."""
        from tzlocal.windows_tz import win_tz

        return next((zone for saved, zone in win_tz.items() if saved.lower() == name.lower()), name)

    def ask_message_box(self, text: str | None, title: str | None, style: int) -> int:
        """Log the text, and press the default button; Retry would never end."""
        self._context.information(text or "", 0, title or "")
        buttons = _BUTTONS[min(style & 0xF, len(_BUTTONS) - 1)]
        pressed = buttons[min(style >> 8 & 3, len(buttons) - 1)]
        return _CANCEL if pressed == _RETRY else pressed


def _is_integer(slot: Slot, value: int) -> bool:
    return slot.type is not VariableType.OBJECT and not isinstance(value, bool)
