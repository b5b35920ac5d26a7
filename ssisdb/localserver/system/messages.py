"""sys.messages: those that users add, and the few of SQL Server's own that scripts raise by number."""

from ssisdb.localserver.catalog import Catalog
from ssisdb.localserver.errors import Ends, SqlError
from ssisdb.localserver.records import Message

# SQL Server keeps these numbers for the SSIS catalog, whose procedures raise them. The caller supplies the wording.
_BUILT_IN = {id: Message(id=id, severity=16, text="%ls") for id in range(27100, 27300)}
_BUILT_IN |= {
    id: Message(id=id, severity=severity, text=text)
    for id, severity, text in (
        (14234, 16, "The specified '%s' is invalid (valid values are returned by %s)."),
        (14261, 16, "The specified %s ('%s') already exists."),
        (14262, 16, "The specified %s ('%s') does not exist."),
        (14266, 16, "The specified '%s' is invalid (valid values are: %s)."),
        (15009, 16, "The object '%s' does not exist in database '%s' or is invalid for this operation."),
        (15165, 16, "Could not find object '%s' or you do not have permission."),
        (15247, 16, "User does not have permission to perform this action."),
        (15600, 15, "An invalid parameter or option was specified for procedure '%s'."),
    )
}


def find(server: Catalog, number: int) -> Message | None:
    return server.get(Message, number) or _BUILT_IN.get(number)


def error(number: int, *values: str | None) -> SqlError:
    """One of SQL Server's own, for a system procedure to raise."""
    return SqlError(number, _BUILT_IN[number].text % values, severity=_BUILT_IN[number].severity)


def every(server: Catalog) -> list[Message]:
    return [*_BUILT_IN.values(), *server.all(Message)]


def raisable(server: Catalog, number: int, severity: int, state: int) -> Message:
    if number < 13000 or number == 50000:
        message = (
            f"Error number {number} is invalid. The number must be from 13000 through 2147483647 and it cannot be "
            "50000."
        )
        raise SqlError(2732, message)
    found = find(server, number)
    if found is None:
        message = (
            f"Error {number}, severity {severity}, state {state} was raised, but no message with that error number was "
            "found in sys.messages. If error is larger than 50000, make sure the user-defined message is added using "
            "sp_addmessage."
        )
        raise SqlError(18054, message, ends=Ends.NOTHING)
    return found
