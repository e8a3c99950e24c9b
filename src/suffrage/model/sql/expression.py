"""A crisp model as a SQL CASE expression."""

from collections.abc import Sequence

from suffrage.data.columns import Column
from suffrage.model.conditions import INF, Condition, OneOf
from suffrage.model.sql.cells import category_tests, ordered_value
from suffrage.model.sql.dialects import Dialect
from suffrage.model.thresholds import threshold_text


def _bound(value: float, column: Column, sql: Dialect) -> str:
    text = threshold_text(value, column)
    if column.kind != "date":
        return repr(value) if column.kind == "time" else text
    return sql.moment_literal.format(sql.literal(text if " " in text else f"{text} 00:00:00"))


def condition_test(condition: Condition, column: Column, sql: Dialect) -> str:
    if isinstance(condition, OneOf):
        parts = category_tests(column, condition.values, condition.missing, sql)
    else:
        value, parts = ordered_value(column, sql), []
        for low, high in condition.spans:
            limits = [(sign, at) for sign, at in ((">", low), ("<=", high)) if abs(at) < INF]
            bounds = [f"{value} {sign} {_bound(at, column, sql)}" for sign, at in limits]
            parts.append(" AND ".join(bounds) or f"{value} IS NOT NULL")
        parts += [f"{value} IS NULL"] * condition.missing
    return f"({' OR '.join(parts)})" if len(parts) > 1 else "".join(parts) or "1 = 0"


def case_expression(
    rules: Sequence[Sequence[Condition]], labels: Sequence[object], columns: Sequence[Column], sql: Dialect
) -> str:
    """The label of the first rule that holds, or else the last label."""
    *results, default = map(sql.literal, labels)
    tests = (" AND ".join(condition_test(c, columns[c.column], sql) for c in rule) for rule in rules)
    lines = [f"  WHEN {test} THEN {result}" for test, result in zip(tests, results, strict=True)]
    return "\n".join(["CASE", *(lines or [f"  WHEN 1 = 1 THEN {default}"]), f"  ELSE {default}", "END"])
