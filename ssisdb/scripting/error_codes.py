"""What GetErrorDescription says of the ErrorCode of a redirected row."""

_CONVERSION = "The value cannot be converted to the column's type."
_TRUNCATION = "The value would be truncated."
_OVERFLOW = "The value is out of the range of the column's type."
_INTEGRITY = "The value violates an integrity constraint of the column."

_DESCRIPTIONS = {
    **dict.fromkeys((-1071607676, -1071607681, -1071607694, -1071607689, -1071607703, -1073442716), _CONVERSION),
    **dict.fromkeys((-1071607675, -1071607680, -1071607693, -1071607688, -1071607701, -1071628257), _TRUNCATION),
    **dict.fromkeys((-1071607673, -1071607678, -1071607691, -1071607686, -1071607699, -1073442765), _OVERFLOW),
    **dict.fromkeys((-1071607683, -1071607696), _INTEGRITY),
    -1071607690: "The value violates the schema's constraint on the column.",
    -1071607685: "The server refused the batch that held this row.",
    -1073704166: "The command failed for this row.",
    -1071607778: "The lookup found no match for this row.",
    -1071607764: "The condition is NULL, where true or false is needed.",
}


def describe_error(code: int) -> str:
    return _DESCRIPTIONS.get(code, f"Error 0x{code % 2**32:08X}.")
