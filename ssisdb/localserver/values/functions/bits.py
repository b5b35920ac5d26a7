"""The functions on the bits of an integer or a binary value."""

from collections.abc import Callable
from typing import Any

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions.to_binary import to_bytes
from ssisdb.localserver.values.functions.call import Binder, Call
from ssisdb.localserver.values.operation import Operation
from ssisdb.localserver.values.types import Kind, SqlType


def _on_bits(run: Callable[..., int], least: int, most: int | None = None, result: SqlType | None = None) -> Binder:
    """`run` takes the bits as an unsigned number, and how many there are. Without `result` it gives new bits."""

    def bind(call: Call) -> Operation:
        call.expect(least, most)
        of = call.types[0]
        if of.kind not in t.INTEGERS | t.BINARIES or of.length == t.MAX:
            raise call.invalid(0)
        call.require(1, t.INTEGERS)

        def apply(value: Any, *others: int) -> Any:
            data = to_bytes(value, of)
            bits = run(int.from_bytes(data), 8 * len(data), *others)
            if result:
                return bits
            data = (bits % 256 ** len(data)).to_bytes(len(data))
            return data if of.length else int.from_bytes(data, signed=of.kind is not Kind.TINYINT)

        return call.strict(result or of, apply, None, t.BIGINT, t.INT)

    return bind


def _left_shift(bits: int, width: int, count: int) -> int:
    return bits << min(count, width) if count >= 0 else bits >> min(-count, width)


def _check_offset(name: str, width: int, offset: int) -> None:
    if not 0 <= offset < width:
        raise SqlError(9838, f"Parameter 2 in function '{name}' is out of range 0 to {width - 1}.")


def _get_bit(bits: int, width: int, offset: int) -> int:
    _check_offset("get_bit", width, offset)
    return bits >> offset & 1


def _set_bit(bits: int, width: int, offset: int, bit: int = 1) -> int:
    _check_offset("set_bit", width, offset)
    if bit not in (0, 1):
        raise SqlError(9839, "Parameter 3 in function 'set_bit' must be 0 or 1.")
    return bits & ~(1 << offset) | bit << offset


BINDERS: dict[str, Binder] = {
    "BIT_COUNT": _on_bits(lambda bits, _: bits.bit_count(), 1, result=t.BIGINT),
    "GET_BIT": _on_bits(_get_bit, 2, result=t.BIT),
    "LEFT_SHIFT": _on_bits(_left_shift, 2),
    "RIGHT_SHIFT": _on_bits(lambda bits, width, count: _left_shift(bits, width, -count), 2),
    "SET_BIT": _on_bits(_set_bit, 2, 3),
}
