"""The smaller system procedures: session values, messages, modules and the version."""

import os
import platform
from dataclasses import replace

from ssisdb.localserver.ddl import modules, places
from ssisdb.localserver.errors import NotSupported, SqlError
from ssisdb.localserver.interpreter.data import send
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.records import SERVER, Message
from ssisdb.localserver.schema import Module, SchemaObject, Trigger
from ssisdb.localserver.system import listing, messages
from ssisdb.localserver.system.metadata_functions import find_listed
from ssisdb.localserver.system.registry import columns_of, procedure
from ssisdb.localserver.system.server_views import BUILD, MAJOR, VERSION
from ssisdb.localserver.tsql.batch_parser import parse_module, parse_name
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.types import Value

_MAX_SESSION_VALUES = 10_000
_LINE_LENGTH = 255


@procedure("sp_set_session_context", "@key sysname, @value sql_variant, @read_only bit = 0")
def _set_session_value(frame: Frame, key: str | None, value: Value, read_only: int | None) -> None:
    values = frame.context.session_values
    if not key:
        raise SqlError(225, 'The parameters supplied for the procedure "sp_set_connection_context" are not valid.')
    if values.get(key, (None, False))[1]:
        message = f"Cannot set key '{key}' in the session context. The key has been set as read_only for this session."
        raise SqlError(15664, message)
    if len(values) >= _MAX_SESSION_VALUES and key not in values:
        raise SqlError(15665, f"The value was not set for key '{key}' because the session context is full.")
    values[key] = value, bool(read_only)


def _change_messages(frame: Frame, language: str | None) -> None:
    if not frame.context.server_token.may("ALTER SETTINGS"):
        raise places.denied()
    if fold(language or "all") not in ("all", "us_english", "english"):
        raise NotSupported(f"A message in the language {language}")
    places.locked(frame, SERVER)


@procedure(
    "sp_addmessage",
    "@msgnum int = NULL, @severity smallint = NULL, @msgtext nvarchar(255) = NULL, @lang sysname = NULL, "
    "@with_log varchar(5) = NULL, @replace varchar(7) = NULL",
)
def _add_message(
    frame: Frame, id: int | None, severity: int | None, text: str | None, language: str | None, _: str, mode: str | None
) -> None:
    if id is None or severity is None or text is None:
        raise SqlError(
            15071, "Usage: sp_addmessage <msgnum>,<severity>,<msgtext> [,<language> [,FALSE | TRUE [,REPLACE]]]"
        )
    if id <= 50000:
        raise SqlError(15040, "User-defined error messages must have an ID greater than 50000.")
    if not 1 <= severity <= 25:
        raise SqlError(15041, "User-defined error messages must have a severity level between 1 and 25.")
    with frame.context.transaction:
        _change_messages(frame, language)
        if frame.server.get(Message, id) and fold(mode or "") != "replace":
            raise SqlError(15043, "You must specify 'REPLACE' to overwrite an existing message.")
        places.change(frame, SERVER, [Message(id=id, severity=severity, text=text)])


@procedure("sp_dropmessage", "@msgnum int = NULL, @lang sysname = NULL")
def _drop_message(frame: Frame, id: int | None, language: str | None) -> None:
    with frame.context.transaction:
        _change_messages(frame, language)
        found = frame.server.get(Message, id)
        if found is None:
            raise SqlError(15179, f"The message number {id} or specified language version does not exist.")
        places.change(frame, SERVER, remove=[found])


def _alterable(frame: Frame, name: str | None) -> SchemaObject | None:
    parsed = parse_name(name or "")
    return places.existing(frame, parsed) if parsed else None


@procedure("sp_helptext", "@objname nvarchar(776)")
def _help_text(frame: Frame, name: str | None) -> None:
    found = find_listed(frame, name)
    if found is None:
        raise messages.error(15009, name, frame.context.database_name)
    text = listing.definition(frame, found)
    if text is None:
        raise SqlError(15197, f"There is no text for object '{name}'.")
    lines = text.splitlines(keepends=True)
    pieces = [(line[at : at + _LINE_LENGTH],) for line in lines for at in range(0, len(line), _LINE_LENGTH)]
    send(frame, columns_of(f"Text nvarchar({_LINE_LENGTH})")[0], pieces)


@procedure("sp_refreshview", "@viewname nvarchar(776)")
@procedure("sp_refreshsqlmodule", "@name nvarchar(776)")
def _refresh(frame: Frame, name: str | None) -> None:
    with frame.context.transaction:
        module = _alterable(frame, name)
        if not isinstance(module, Module):
            raise messages.error(15165, name)
        modules.record(frame, module, parse_module(module.text, module.quoted_identifier))


@procedure("sp_recompile", "@objname nvarchar(776)")
def _recompile(frame: Frame, name: str | None) -> None:
    """Plans are always made again when what they use has changed, so only the name is checked."""
    with frame.context.transaction:
        if _alterable(frame, name) is None:
            raise messages.error(15165, name)
    frame.context.inform(15070, f"Object '{name}' was successfully marked for recompilation.")


@procedure("sp_settriggerorder", "@triggername nvarchar(517), @order varchar(10), @stmttype varchar(50)")
def _order_trigger(frame: Frame, name: str | None, order: str | None, action: str | None) -> None:
    order, action = fold(order or ""), (action or "").upper()
    if order not in ("first", "last", "none"):
        raise messages.error(15600, "sys.sp_settriggerorder")
    with frame.context.transaction:
        trigger = _alterable(frame, name)
        if not isinstance(trigger, Trigger) or trigger.instead:
            raise messages.error(15165, name)
        if action not in trigger.actions:
            raise SqlError(15125, f"Trigger '{name}' is not a trigger for '{action.lower()}'.")
        for other in frame.context.catalog(trigger.database).all(Trigger):
            if other.parent == trigger.parent and other.id != trigger.id and action in getattr(other, order, ()):
                raise SqlError(15130, f"There already exists a '{order}' trigger for '{action}'.")
        first = tuple(each for each in trigger.first if each != action) + (action,) * (order == "first")
        last = tuple(each for each in trigger.last if each != action) + (action,) * (order == "last")
        places.change(frame, trigger.database, [replace(trigger, first=first, last=last)])


@procedure("xp_msver", "@optname sysname = NULL")
def _version(frame: Frame, wanted: str | None) -> None:
    columns = "Index smallint, Name nvarchar(32), Internal_Value int, Character_Value nvarchar(120)"
    known = {
        1: ("ProductName", None, "ssisdb local server"),
        2: ("ProductVersion", MAJOR << 16, VERSION),
        3: ("Language", 1033, "English"),
        4: ("Platform", None, platform.machine()),
        8: ("FileVersion", None, f"2022.0{MAJOR}0.{BUILD}.00"),
        16: ("ProcessorCount", os.cpu_count(), str(os.cpu_count())),
    }
    rows = [(index, *row) for index, row in known.items() if wanted is None or fold(wanted) == fold(row[0])]
    if not rows:
        raise NotSupported(f"The option {wanted} of xp_msver")
    send(frame, columns_of(columns)[0], rows)
