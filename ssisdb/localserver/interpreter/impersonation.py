"""EXECUTE AS and REVERT."""

from collections.abc import Callable

from ssisdb.localserver.errors import Ends, SqlError
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.control import evaluator
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import Action, compiles
from ssisdb.localserver.records import Class, Principal
from ssisdb.localserver.security.tokens import Identity
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.values import types as t


def identity_of(node: tree.ExecuteAs, binder: Binder) -> Callable[[Frame], Identity]:
    if node.name is None:
        return lambda frame: frame.context.identities[max(frame.base_identities - 2, 0) if _switched(frame) else -1]
    name_of = evaluator(node.name, binder, t.SYSNAME)

    def find(frame: Frame) -> Identity:
        context, name = frame.context, name_of(frame) or ""
        is_login = node.kind == "LOGIN"
        token = context.server_token if is_login else frame.token()
        target = token.catalog.named(Principal, name)
        on = Class.SERVER_PRINCIPAL if is_login else Class.DATABASE_PRINCIPAL
        if not target or target.kind != "S" or not target.sid or not token.may("IMPERSONATE", on, target.id, target.id):
            message = (
                f"Cannot execute as the {'server' if is_login else 'database'} principal because the principal "
                f'"{name}" does not exist, this type of principal cannot be impersonated, or you do not have '
                "permission."
            )
            raise SqlError(15406 if is_login else 15517, message, ends=Ends.BATCH)
        return Identity(target.sid, None if is_login else context.database, target.id, not node.no_revert)

    return find


def _switched(frame: Frame) -> bool:
    return frame.module is not None and frame.module.execute_as is not None


@compiles(tree.ExecuteAs)
def _execute_as(node: tree.ExecuteAs, binder: Binder) -> Action:
    identity = identity_of(node, binder)

    def run(frame: Frame) -> None:
        context = frame.context
        before = context.identities
        context.impersonate((*before, identity(frame)))
        try:
            context.token(context.database)
        except SqlError:
            context.impersonate(before)
            raise
        _renew_namespace(frame)

    return run


def _renew_namespace(frame: Frame) -> None:
    if not frame.module:
        frame.namespace = frame.context.namespace()


@compiles(tree.Revert)
def _revert(node: tree.Revert, binder: Binder) -> Action:
    def run(frame: Frame) -> None:
        context = frame.context
        if len(context.identities) <= frame.base_identities:
            return
        identity = context.identities[-1]
        if not identity.revertible:
            raise SqlError(15196, 'The current security context is non-revertible. The "Revert" statement failed.')
        if identity.database not in (None, context.database):
            message = (
                "The current security context cannot be reverted. Please switch to the original database where "
                "'Execute As' was called and try it again."
            )
            raise SqlError(15199, message)
        context.impersonate(context.identities[:-1])
        _renew_namespace(frame)

    return run
