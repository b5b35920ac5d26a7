"""The DT_ types as people and expressions write them."""

from collections.abc import Sequence

from ssisdb.datatypes.code_pages import codec_name
from ssisdb.datatypes.families import MAX_PRECISION
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.errors import SsisError

KINDS = {f"DT_{kind.name}": kind for kind in Kind}

_PARAMETERS = {
    Kind.WSTR: ("length",),
    Kind.STR: ("length", "code_page"),
    Kind.BYTES: ("length",),
    Kind.TEXT: ("code_page",),
    Kind.DECIMAL: ("scale",),
    Kind.NUMERIC: ("precision", "scale"),
    Kind.DBTIME2: ("scale",),
    Kind.DBTIMESTAMP2: ("scale",),
    Kind.DBTIMESTAMPOFFSET: ("scale",),
}
_MAX_LENGTH = 2**31 - 1


def type_name(data_type: DataType) -> str:
    return f"DT_{data_type.kind.name}"


def describe(data_type: DataType) -> str:
    """Return the type as a cast writes it, such as `DT_NUMERIC,10,2`."""
    names = _PARAMETERS.get(data_type.kind, ())
    if "length" in names and not data_type.length:
        names = ()
    return ",".join([type_name(data_type), *(str(getattr(data_type, name)) for name in names)])


def type_with(kind: Kind, numbers: Sequence[int]) -> DataType:
    """Return the type that a cast with these parameters names."""
    names = _PARAMETERS.get(kind, ())
    if len(numbers) != len(names):
        form = ", ".join([f"DT_{kind.name}", *names]).replace("code_page", "code page")
        raise SsisError(f"This type is written ({form}).")
    values = dict(zip(names, numbers, strict=True))
    limits = {
        "length": (1, _MAX_LENGTH),
        "precision": (1, MAX_PRECISION),
        "scale": (0, values.get("precision", 28 if kind is Kind.DECIMAL else 7)),
    }
    for name, (least, greatest) in limits.items():
        if not least <= values.get(name, least) <= greatest:
            raise SsisError(f"The {name} of DT_{kind.name} must be from {least} to {greatest}, not {values[name]}.")
    if "code_page" in values:
        codec_name(values["code_page"])
    return DataType(kind, **values)


def parse_type(text: str) -> DataType:
    """Read a type such as `DT_I4` or `DT_NUMERIC,10,2`. Parameters that are left out are all 0."""
    name, *parameters = (part.strip() for part in text.strip("() ").split(","))
    if name.upper() not in KINDS or not all(part.isdecimal() for part in parameters):
        raise SsisError(f"{text!r} is not a type. Write one such as DT_I4, DT_WSTR or DT_NUMERIC,10,2.")
    kind = KINDS[name.upper()]
    return type_with(kind, [int(part) for part in parameters]) if parameters else DataType(kind)
