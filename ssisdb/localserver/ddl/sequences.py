"""Sequences. Their values are kept apart from any database, so that taking one waits for no transaction."""

import secrets
from dataclasses import replace

from ssisdb.localserver.ddl import places
from ssisdb.localserver.errors import SqlError, missing
from ssisdb.localserver.instance import now
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.frame import Frame, current
from ssisdb.localserver.interpreter.registry import runs
from ssisdb.localserver.schema import SequenceObject
from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.values import decimals
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions.to_number import bounds
from ssisdb.localserver.values.types import Value


@runs(tree.DefineSequence)
def _define(node: tree.DefineSequence, frame: Frame) -> None:
    sequence = _existing(node, frame) if node.alter else _new(node, frame)
    options, (low, high) = node.options, bounds(sequence.type)

    def option(name: str, present: int, without: int) -> int:
        value = options.get(name, present)
        if value is not None and not low <= value <= high:
            raise SqlError(11708, f"An invalid value was specified for argument '{name}' for the given data type.")
        return without if value is None else value

    minimum, maximum = option("MINVALUE", sequence.minimum, low), option("MAXVALUE", sequence.maximum, high)
    increment = options.get("INCREMENT", sequence.increment)
    if not increment:
        raise SqlError(11700, f"The increment for sequence object '{node.name}' cannot be zero.")
    if minimum >= maximum:
        raise SqlError(
            11705, f"The minimum value for sequence object '{node.name}' must be less than its maximum value."
        )
    start = sequence.start if node.alter else minimum if increment > 0 else maximum
    start = option("RESTART" if node.alter else "START", start, start)
    if not minimum <= start <= maximum:
        message = f"The start value for sequence object '{node.name}' must be between the minimum and maximum value of"
        raise SqlError(11703, f"{message} the sequence object.")
    changed = replace(
        sequence,
        start=start,
        increment=increment,
        minimum=minimum,
        maximum=maximum,
        cycle=bool(options.get("CYCLE", sequence.cycle)),
        counter=secrets.token_hex(8) if "RESTART" in options else sequence.counter,
        modified=now(),
    )
    places.change(frame, changed.database, [changed])


def _existing(node: tree.DefineSequence, frame: Frame) -> SequenceObject:
    found = places.existing(frame, node.name)
    if not isinstance(found, SequenceObject):
        raise missing("alter", "sequence", str(node.name))
    return found


def _new(node: tree.DefineSequence, frame: Frame) -> SequenceObject:
    at = places.place(frame, node.name, "")
    places.check_free(frame, at, node.name.name)
    of = Binder(frame).type(node.type, default_length=1) if node.type else t.BIGINT
    if not of.is_whole:
        message = (
            f"The sequence object '{node.name}' must be of data type int, bigint, smallint, tinyint, or decimal or"
        )
        raise SqlError(11702, f"{message} numeric with a scale of 0.")
    low, high = bounds(of)
    return SequenceObject(
        id=places.new_id(frame, at.database),
        name=node.name.name,
        database=at.database,
        schema=at.schema,
        type=of,
        start=low,
        increment=1,
        minimum=low,
        maximum=high,
        counter=secrets.token_hex(8),
        created=now(),
    )


def next_value(sequence: SequenceObject) -> Value:
    def following(last: int | None) -> int:
        value = sequence.start if last is None else last + sequence.increment
        if sequence.minimum <= value <= sequence.maximum:
            return value
        if sequence.cycle:
            return sequence.minimum if sequence.increment > 0 else sequence.maximum
        message = (
            f"The sequence object '{sequence.name}' has reached its minimum or maximum value. Restart the sequence"
        )
        raise SqlError(11728, f"{message} object to allow new values to be generated.")

    return decimals.pack(current().context.instance.folder.advance(sequence.counter, following), sequence.type)
