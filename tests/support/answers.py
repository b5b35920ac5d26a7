"""Tables of T-SQL expressions and their answers, one `expression => answer` to a line.

An answer is the value as text, `NULL`, `Msg NUMBER`, or a type and the value, as in `numeric(3,1): 2.5`.
"""

import re

import pytds
import pytest


def cases(table):
    pairs = [line.strip().rsplit(" => ", 1) for line in table.splitlines() if line.strip()]
    return pytest.mark.parametrize(("expression", "expected"), pairs, ids=[expression for expression, _ in pairs])


def answer(connection, expression, like):
    """The server's answer in the form that `like` has. Quotes around it show spaces at its ends."""
    typed = re.match(r"[a-z2]+(\(.*?\))?: ", like)
    facets = [f"SQL_VARIANT_PROPERTY({expression}, '{name}')" for name in ("BaseType", "Precision", "Scale")]
    with connection.cursor() as cursor:
        try:
            cursor.execute(f"SELECT {', '.join([f'CAST({expression} AS nvarchar(max))', *facets * bool(typed)])}")
            value, *described = cursor.fetchall()[0]
        except pytds.DatabaseError as error:
            return f"Msg {error.number}"
    text = "NULL" if value is None else f"'{value}'" if like.startswith("'") else value
    if not typed:
        return text
    name, precision, scale = described
    return f"{name}({precision},{scale}): {text}" if typed[1] else f"{name}: {text}"
