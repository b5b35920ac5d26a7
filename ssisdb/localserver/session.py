"""One client's requests: batches, remote procedure calls and bulk loads."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from importlib import import_module

from ssisdb.localserver.ddl.tables import drop_global_temporary
from ssisdb.localserver.environment import active
from ssisdb.localserver.errors import Ends, SqlError
from ssisdb.localserver.interpreter import bulk, calls, running
from ssisdb.localserver.interpreter.assembler import batch_program
from ssisdb.localserver.interpreter.context import Context
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.program import Program
from ssisdb.localserver.output import Argument, Command, Output, Row
from ssisdb.localserver.schema import TEMPORARY
from ssisdb.localserver.storage.locks import Cancelled
from ssisdb.localserver.values.types import Column

# Importing these fills the tables of statements and of system objects.
_PARTS = {
    "interpreter": ("cursors", "messages", "options", "transactions"),
    "ddl": ("alter_table", "databases", "indexes", "maintenance", "modules", "objects", "sequences", "tables"),
    "security": ("keys", "permissions", "principals"),
    "system": ("contents",),
}
for package, members in _PARTS.items():
    for member in members:
        import_module(f"ssisdb.localserver.{package}.{member}")

_NO_PROGRAM = Program()


class Session:
    """Only `cancel` may be called from another thread."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.id = context.id

    @property
    def database_name(self) -> str:
        return self._context.database_name

    def sync(self) -> None:
        """Call this before the client is sent anything, so that a power cut takes back nothing that it was told."""
        self._context.sync()

    def run_batch(self, text: str, out: Output) -> None:
        def run(root: Frame) -> None:
            frame = Frame(root.context, batch_program(root, root.namespace, text), root.namespace)
            frame.scope_identity = root.context.batch_identity
            running.check_batch(frame)
            try:
                running.run(frame)
            finally:
                root.context.batch_identity = frame.scope_identity

        self._request(out, run, nested=False)

    def call(self, procedure: str, arguments: Sequence[Argument], out: Output) -> None:
        returned = calls.Returned(None)

        def run(root: Frame) -> None:
            nonlocal returned
            returned = calls.call_by_name(root, procedure, arguments)

        if self._request(out, run, nested=True):
            out.procedure_done(returned.wire_status, returned.values)

    def bulk_load(self, columns: Sequence[Column], rows: Iterable[Row], out: Output) -> None:
        def run(root: Frame) -> None:
            root.context.rowcount = bulk.load_from_client(root, columns, rows)
            out.done(Command.BULK_INSERT, root.context.rowcount)

        self._request(out, run, nested=False, passes=True)

    def _request(self, out: Output, run: Callable[[Frame], None], *, nested: bool, passes: bool = False) -> bool:
        """False if the request was cancelled. With `passes`, what the client's own stream raises is the caller's."""
        context = self._context
        with context.busy:
            try:
                if not context.killed:
                    context.out = out
                    self._run(run, nested, passes)
            except Cancelled:
                if "XACT_ABORT" in context.switches or context.transaction.doomed:
                    context.rollback()
            finally:
                vars(active).pop("frame", None)
            if context.killed:
                context.end()
                message = "Cannot continue the execution because the session is in the kill state."
                raise SqlError(596, message, severity=21, ends=Ends.CONNECTION)
        return not context.locker.cancelled.is_set()

    def _run(self, run: Callable[[Frame], None], nested: bool, passes: bool) -> None:
        context = self._context
        context.ticks += 1
        context.open_result = False
        context.refresh_rights()
        context.apply(context.settings)
        failure = None
        try:
            root = active.frame = Frame(context, _NO_PROGRAM, context.namespace())
            run(root)
        except running.Aborted:
            pass
        except (Cancelled, OSError):
            raise
        except Exception as error:
            if passes and not isinstance(error, SqlError):
                raise
            failure = running.as_sql_error(context, error)
        if failure:
            running.report(context, failure, nested=nested)
        if context.transaction.doomed:
            message = "Uncommittable transaction is detected at the end of the batch. The transaction is rolled back."
            running.report(context, SqlError(3998, message, ends=Ends.TRANSACTION), nested=nested)

    def reset(self, out: Output, keep_transaction: bool = False) -> None:
        """Make a pooled connection as good as new."""
        context = self._context
        with context.busy:
            context.out = out
            if context.killed:
                return
            if keep_transaction:
                running.drop_temporary(context, 1)
            else:
                context.rollback()
                context.release()
                context.close_store(TEMPORARY)
            # As on SQL Server, the isolation level outlasts a reset.
            isolation, left = context.settings.isolation, context.database
            old = context.database_name
            context.start_afresh()
            context.apply(replace(context.settings, isolation=isolation))
            if left != context.database:
                out.database_changed(context.database_name, old)

    def cancel(self) -> None:
        self._context.instance.locks.cancel(self._context.locker)

    def clear_cancel(self) -> None:
        self._context.locker.cancelled.clear()

    def close(self) -> None:
        context = self._context
        with context.busy:
            if not context.killed:
                context.release()
                self.clear_cancel()
                drop_global_temporary(context)
            context.end()
