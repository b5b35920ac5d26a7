"""Adds the in-memory transformations to a `Flow`, as the designer saves them."""

import re

from tests.support.flows import FAIL


def with_references(expression, source):
    """Turn {name} into a reference to that column; return the expression and the names."""
    names = re.findall(r"\{(\w+)\}", expression)
    return expression.format(**{name: source[name].reference for name in names}), names


def derive(flow, source, columns=(), replace=(), on_error=FAIL, on_truncation=FAIL):
    """`columns` maps a new name to (type, expression), and `replace` an old name to an expression."""
    columns, replace = dict(columns), dict(replace)
    dispositions = {"on_error": on_error, "on_truncation": on_truncation}
    component = flow.component("DerivedColumn", "Derive")
    texts = [*replace.values(), *(text for _, text in columns.values())]
    input = component.input(
        source, {name for text in texts for name in with_references(text, source)[1]} - set(replace)
    )
    for name, text in replace.items():
        input.column(name, writable=True, Expression=with_references(text, source)[0], **dispositions)
    output = component.output(synchronous=input)
    for name, (type, text) in columns.items():
        output.column(name, type, Expression=with_references(text, source)[0], **dispositions)
    output.errors = component.error_output(input)
    return output


def split(flow, source, conditions, on_error=FAIL):
    """Return the outputs by name, with "default" and "errors". They are saved in reverse order."""
    component = flow.component("ConditionalSplit", "Split")
    input = component.input(source, {name for text in conditions.values() for name in with_references(text, source)[1]})
    outputs = {"default": component.output("default", synchronous=input, IsDefaultOut=True)}
    for order, (name, text) in reversed(list(enumerate(conditions.items()))):
        expression = with_references(text, source)[0]
        outputs[name] = component.output(
            name, synchronous=input, Expression=expression, EvaluationOrder=order, on_error=on_error
        )
    return outputs | {"errors": component.error_output(input)}


def sort(flow, source, keys, flags=0, distinct=False):
    """A key written "-name" is descending."""
    positions = {key.lstrip("-"): -at if key[0] == "-" else at for at, key in enumerate(keys, 1)}
    component = flow.component("Sort", EliminateDuplicates=distinct)
    input, output = component.input(source), component.output(isSorted=True)
    for name, column in source.columns.items():
        input.column(name, NewSortKeyPosition=positions.get(name, 0), NewComparisonFlags=flags)
        output.column(
            name, column.type, SortColumnId=column, sortKeyPosition=positions.get(name), comparisonFlags=flags
        )
    return output


def merge_join(flow, left, right, join_type, keys=1, nulls_equal=True):
    """The output has every column of both sides."""
    component = flow.component(
        "MergeJoin", "Join", JoinType=join_type, NumKeyColumns=keys, TreatNullsAsEqual=nulls_equal
    )
    inputs = [component.input(side, name=name) for name, side in (("Left", left), ("Right", right))]
    output = component.output(isSorted=True)
    for input in inputs:
        for name, column in input.source.columns.items():
            output.column(f"{input.id[-6:]} {name}", column.type, InputColumnID=f"#{{{input.column(name).id}}}")
    return output


def merge(flow, first, second):
    component = flow.component("Merge")
    output = component.output(isSorted=True)
    for name, column in (first.columns | second.columns).items():
        output.column(name, column.type)
    for side in (first, second):
        input = component.input(side)
        for name in side.columns:
            input.column(name, OutputColumnLineageID=output[name])
    return output


OPERATIONS = ["group", "count", "count all", "distinct", "sum", "average", "minimum", "maximum"]


def aggregate(flow, source, measures, flags=0):
    """Each measure is (operation, column, result type); the type may be left out where it is the column's."""
    component = flow.component("Aggregate")
    component.input(source, source.columns)
    output = component.output()
    for operation, name, *type in measures:
        output.column(
            " ".join([operation, name or "", *type]),
            type[0] if type else source[name].type,
            AggregationType=OPERATIONS.index(operation),
            AggregationColumnId=source[name] if name else None,
            AggregationComparisonFlags=flags,
        )
    return output


def multicast(flow, source, count=2):
    component = flow.component("Multicast")
    input = component.input(source)
    return [component.output(synchronous=input) for _ in range(count)]


def union(flow, sources, columns):
    component = flow.component("UnionAll")
    output = component.output()
    targets = {name: output.column(name, type) for name, type in columns.items()}
    for source in sources:
        input = component.input(source)
        for name in targets.keys() & source.columns.keys():
            input.column(name, OutputColumnLineageID=targets[name])
    return output


def counted(flow, source, name="count"):
    component = flow.component("RowCount", VariableName=f"User::{name}")
    return component.output(synchronous=component.input(source))
