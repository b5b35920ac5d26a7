"""The ways in which a value can fail to convert."""

from enum import IntEnum


class Problem(IntEnum):
    INVALID = 1
    TRUNCATED = 2
    OVERFLOW = 3


PROBLEM_TEXTS = {
    Problem.INVALID: "it is no value of that type",
    Problem.TRUNCATED: "it would be truncated",
    Problem.OVERFLOW: "it is out of range",
}


class ConversionError(Exception):
    """One value did not convert. After a truncation, `value` is what is left of it."""

    def __init__(self, problem: Problem, value: object = None, cause: str = "") -> None:
        self.problem = problem
        self.value = value
        self.cause = cause  # a likelier one than a plain bad value, without quoting it

    def __str__(self) -> str:
        return self.cause or PROBLEM_TEXTS[self.problem]
