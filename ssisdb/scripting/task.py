"""The Script Task."""

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from weakref import WeakKeyDictionary

from ssisdb.dtsx.details import Script
from ssisdb.dtsx.model import Result
from ssisdb.errors import SsisError
from ssisdb.runtime.task import Task, TaskContext
from ssisdb.runtime.variables import Slot
from ssisdb.scripting.session import Program, Session, listed_variables

LOCK_SECONDS = 300
_LOCK_POLL_SECONDS = 0.1
_SCRIPT_RETURNED_FAILURE = 0x00000006

_locks: WeakKeyDictionary[Slot, threading.RLock] = WeakKeyDictionary()
_locks_lock = threading.Lock()


class ScriptTask(Task):
    _program: Program | None = None

    def check(self, context: TaskContext) -> Iterable[SsisError]:
        try:
            listed_variables(context.properties, context)
        except SsisError as problem:
            yield problem
        if not self._is_placeholder:
            self._prepared(context)

    def execute(self, context: TaskContext) -> Result | None:
        if self._is_placeholder:
            return None
        session = Session(self._prepared(context), context.properties, context, context.cancellation)
        with _writing(session.read_write, context), closing(session):
            session.open()
            variables = session.describe(session.read_only, False) + session.describe(session.read_write, True)
            entry_point = context.properties.text("EntryPoint") or "Main"
            result, context.execution_value = session.begin("task", entry_point, variables)
        if result != Result.SUCCESS:
            raise SsisError("The script returned a failure result.", _SCRIPT_RETURNED_FAILURE)
        return None

    @property
    def _is_placeholder(self) -> bool:
        """A task whose script was never opened succeeds in SSIS, and packages hang constraints on such tasks."""
        script = self.definition.details
        return not isinstance(script, Script) or not (script.files or script.assembly)

    def _prepared(self, context: TaskContext) -> Program:
        self._program = self._program or Program(self.definition.details, context)
        return self._program


@contextmanager
def _writing(slots: Sequence[Slot], context: TaskContext) -> Iterator[None]:
    """Scripts that write one variable take turns, as SSIS's locks make them; else updates would be lost."""
    with ExitStack() as held:
        deadline = time.monotonic() + LOCK_SECONDS
        for slot in sorted(slots, key=id):
            with _locks_lock:
                lock = _locks.setdefault(slot, threading.RLock())
            while not lock.acquire(timeout=_LOCK_POLL_SECONDS):
                context.cancellation.check()
                if time.monotonic() > deadline:
                    raise SsisError(
                        f'Another script has had "{slot.qualified_name}" locked for {LOCK_SECONDS} seconds.', 0xC001405C
                    )
            held.callback(lock.release)
        yield
