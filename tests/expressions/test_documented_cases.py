"""Every case of spec/expression-cases.jsonl, as variables and as columns."""

import json
import re
from datetime import datetime, time
from decimal import Decimal

import polars as pl
import pytest

from ssisdb.cli.eval import GivenScope, given_variable, json_value
from ssisdb.datatypes.columns import from_python, polars_type, to_python
from ssisdb.datatypes.families import DECIMALS, FLOATS, TEMPORALS, TIMES
from ssisdb.datatypes.names import type_name
from ssisdb.datatypes.types import Kind
from ssisdb.errors import SsisError
from ssisdb.expressions import compile_expression
from ssisdb.expressions.columns import InputColumn, compile_column_expression
from ssisdb.expressions.parser import parse
from ssisdb.expressions.tokens import number_literal, string_literal, tokenize

ROWS = 200  # enough for every kernel to take part


@pytest.fixture(scope="module")
def cases(shared):
    return [json.loads(line) for line in (shared / "spec/expression-cases.jsonl").read_text("utf-8").splitlines()]


def scope_of(case):
    return GivenScope([given_variable(f"{name}={v['type']}:{v['value']}") for name, v in case["variables"].items()])


def as_variables(case):
    compiled = compile_expression(case["expression"], scope_of(case))
    return compiled.evaluate(), compiled.type


def as_columns(case):
    """Move the variables and literals into columns, but for those that the language needs constant."""
    text, scope = case["expression"], scope_of(case)
    static_type = compile_expression(text, scope).type
    columns, values, parts = [], {}, []
    tokens = tokenize(text)
    for token in tokens:
        before = "".join(parts)
        constant = re.search(r"(?i)\(DT_\w+(,[^()]*)$|DATE(PART|ADD|DIFF)\]?\($", before)
        if constant or token.kind not in ("variable", "string", "number"):
            parts.append(token.text)
            continue
        if token.kind == "variable":
            source = scope.find(parse(token.text)[1].name)
        else:
            source = string_literal(token) if token.kind == "string" else number_literal(token)
        name = f"#{len(columns) + 1}"
        columns.append(InputColumn(len(columns) + 1, name, source.type, name))
        values[name] = from_python([source.value] * ROWS, source.type)
        parts.append(name)
    compiled = compile_column_expression("".join(parts), scope, columns)
    batch = pl.DataFrame(values or {"other": range(ROWS)})
    result = compiled.evaluate(batch)
    if result.errors is not None:
        assert result.errors.null_count() == 0
        raise SsisError(compiled.explain(batch, 0))
    assert result.values.dtype == polars_type(compiled.type)
    assert (len(result.values), result.values.n_unique()) == (ROWS, 1)
    assert compiled.type.kind is static_type.kind
    return to_python(result.values, compiled.type)[0], static_type


def agrees(value, data_type, expected):
    actual = json_value(value, data_type)
    if actual is None or expected is None:
        return actual is expected
    if data_type.kind in DECIMALS:
        return Decimal(actual) == Decimal(expected)
    if data_type.kind in FLOATS:
        return actual == pytest.approx(expected, rel=1e-6 if data_type.kind is Kind.R4 else 1e-13)
    if data_type.kind in TEMPORALS and actual != expected:
        read = time.fromisoformat if data_type.kind in TIMES else datetime.fromisoformat
        return read(actual) == read(expected)
    return actual == expected and type(actual) is type(expected)


def wrong(case, evaluate):
    try:
        value, data_type = evaluate(case)
    except SsisError as error:
        return None if case.get("error") else str(error)
    facts = {"type": type_name(data_type)} | {
        name: getattr(data_type, name) for name in ("length", "precision", "scale")
    }
    if case.get("error") or not agrees(value, data_type, case["expect"]):
        return f"gave {value!r}"
    return None if all(case.get(name, fact) == fact for name, fact in facts.items()) else f"has type {data_type}"


@pytest.mark.parametrize("evaluate", [as_variables, as_columns])
def test_every_documented_case_passes(cases, evaluate):
    assert len(cases) >= 384
    assert {case["expression"]: fault for case in cases if (fault := wrong(case, evaluate))} == {}
