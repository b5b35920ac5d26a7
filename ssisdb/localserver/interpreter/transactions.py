"""BEGIN, COMMIT, ROLLBACK and SAVE TRANSACTION."""

from ssisdb.localserver.errors import CompileError, Ends, SqlError
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.control import evaluator
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import Action, compiles
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import types as t


@compiles(tree.TransactionControl)
def _transaction(node: tree.TransactionControl, binder: Binder) -> Action:
    name_of = evaluator(node.name, binder, t.nvarchar(32)) if node.name else None
    if isinstance(node.name, nodes.Literal) and len(node.name.text) > 32:
        message = f"The identifier that starts with '{node.name.text[:32]}' is too long. Maximum length is 32."
        raise CompileError(103, message, severity=15, state=2)
    act = {"BEGIN": _begin, "COMMIT": _commit, "ROLLBACK": _rollback, "SAVE": _save}[node.action]

    def run(frame: Frame) -> None:
        act(frame, name_of(frame) if name_of else None)
        frame.done()

    return run


def _begin(frame: Frame, name: str | None) -> None:
    frame.context.begin_implicitly()
    frame.context.begin(name)


def _commit(frame: Frame, _: str | None) -> None:
    transaction = frame.context.transaction
    if not transaction.count:
        raise SqlError(3902, "The COMMIT TRANSACTION request has no corresponding BEGIN TRANSACTION.")
    frame.context.transaction.refuse_if_doomed()
    if transaction.count == 1 and frame.context.inserting_results:
        message = (
            "Cannot use the COMMIT statement within an INSERT-EXEC statement unless BEGIN TRANSACTION is used first."
        )
        raise SqlError(3916, message, state=0, ends=Ends.TRANSACTION)
    if transaction.count > 1:
        transaction.count -= 1
    else:
        frame.context.commit()


def _rollback(frame: Frame, name: str | None) -> None:
    transaction = frame.context.transaction
    if not transaction.count:
        raise SqlError(3903, "The ROLLBACK TRANSACTION request has no corresponding BEGIN TRANSACTION.")
    if frame.context.inserting_results:
        raise SqlError(
            3915, "Cannot use the ROLLBACK statement within an INSERT-EXEC statement.", ends=Ends.TRANSACTION
        )
    if name and transaction.doomed and name != transaction.name:
        message = (
            "The current transaction cannot be committed and cannot be rolled back to a savepoint. Roll back the "
            "entire transaction."
        )
        raise SqlError(3931, message, ends=Ends.BATCH)
    if name and not transaction.doomed and transaction.rollback_to(name):
        return
    if name and name != transaction.name:
        raise SqlError(6401, f"Cannot roll back {name}. No transaction or savepoint of that name was found.")
    frame.context.rollback()


def _save(frame: Frame, name: str | None) -> None:
    if not frame.context.transaction.count:
        raise SqlError(
            628, "Cannot issue SAVE TRANSACTION when there is no active transaction.", state=0, ends=Ends.BATCH
        )
    frame.context.transaction.refuse_if_doomed()
    frame.context.transaction.save(name or "")
