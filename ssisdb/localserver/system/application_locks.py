"""sp_getapplock and its kin."""

from collections.abc import Hashable

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.storage.locks import COMPATIBLE, Deadlock, LockTimeout
from ssisdb.localserver.system.registry import procedure, scalar
from ssisdb.localserver.values.collation import fold

_MODES = {mode.lower(): mode for mode in COMPATIBLE}
_STRENGTH = ("IntentShared", "Shared", "Update", "IntentExclusive", "Exclusive")
_BAD_CALL = -999
_OWNER = "@LockOwner varchar(32) = 'Transaction'"


def _key(frame: Frame, principal: str | None, resource: str | None) -> Hashable:
    return frame.context.database, fold(principal or "public"), resource


def _held(frame: Frame, owner: str | None) -> list[tuple[Hashable, str]]:
    context = frame.context
    return context.session_locks if fold(owner or "") == "session" else context.transaction.application_locks


@procedure(
    "sp_getapplock",
    f"@Resource nvarchar(255) = NULL, @LockMode varchar(32), {_OWNER}, @LockTimeout int = NULL, "
    "@DbPrincipal sysname = 'public'",
)
def _get(frame: Frame, resource: str | None, mode: str | None, owner: str, timeout: int | None, principal: str) -> int:
    context, transaction = frame.context, frame.context.transaction
    for option, value, allowed in (("@LockMode", mode, _MODES), ("@LockOwner", owner, ("session", "transaction"))):
        if fold(value or "") not in allowed:
            context.inform(15625, f"Option '{value}' not recognized for '{option}' parameter.")
            return _BAD_CALL
    if fold(owner) == "transaction" and not transaction.count:
        context.inform(
            15626, "You attempted to acquire a transactional application lock without an active transaction."
        )
        return _BAD_CALL
    if resource is None:
        raise SqlError(1224, "An invalid application lock resource was passed to xp_userlock.", state=5)
    seconds = transaction.lock_seconds if timeout is None else None if timeout < 0 else timeout / 1000
    lock = _key(frame, principal, resource), _MODES[fold(mode or "")]
    try:
        waited = context.instance.locks.acquire(context.locker, *lock, seconds)
    except LockTimeout:
        return -1
    except Deadlock:
        return -3
    _held(frame, owner).append(lock)
    return int(waited)


@procedure("sp_releaseapplock", f"@Resource nvarchar(255) = NULL, {_OWNER}, @DbPrincipal sysname = 'public'")
def _release(frame: Frame, resource: str | None, owner: str, principal: str) -> None:
    held, key = _held(frame, owner), _key(frame, principal, resource)
    at = next((at for at in reversed(range(len(held))) if held[at][0] == key), None)
    if at is None:
        message = f"Cannot release the application lock (Database Principal: '{principal}', Resource: '{resource}')"
        raise SqlError(1223, f"{message} because it is not currently held.")
    frame.context.instance.locks.release(frame.context.locker, *held.pop(at))


@scalar("APPLOCK_MODE", "nvarchar(32)", "sysname", "nvarchar(255)", "nvarchar(32)")
def _mode(frame: Frame, principal: str | None, resource: str | None, owner: str | None) -> str:
    modes = [mode for key, mode in _held(frame, owner) if key == _key(frame, principal, resource)]
    strongest = max(modes, key=_STRENGTH.index, default="NoLock")
    if strongest == "IntentExclusive":
        return next((mode + strongest for mode in ("Update", "Shared") if mode in modes), strongest)
    return strongest


@scalar("APPLOCK_TEST", "smallint", "sysname", "nvarchar(255)", "nvarchar(32)", "nvarchar(32)")
def _test(frame: Frame, principal: str | None, resource: str | None, mode: str | None, _: str | None) -> bool:
    if fold(mode or "") not in _MODES:
        raise SqlError(1225, "An invalid application lock mode was passed to applock_test.", state=3)
    context = frame.context
    return context.instance.locks.is_free(context.locker, _key(frame, principal, resource), _MODES[fold(mode or "")])
