"""A crisp model as a SQL CASE expression."""

from suffrage.data.columns import Column
from suffrage.errors import UserError
from suffrage.model.conditions import INF, Condition, OneOf
from suffrage.model.fuzzy_tree import FuzzyTree
from suffrage.model.rule_list import RuleList
from suffrage.model.sql.cells import category_tests, ordered_value
from suffrage.model.sql.dialects import Dialect, find_dialect
from suffrage.model.thresholds import threshold_text
from suffrage.model.tree import Tree


def _bound(value: float, column: Column, sql: Dialect) -> str:
    text = threshold_text(value, column)
    if column.kind != "date":
        return text
    return sql.moment_literal.format(sql.literal(text if " " in text else f"{text} 00:00:00"))


def _test(condition: Condition, column: Column, sql: Dialect) -> str:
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
    structure: RuleList | Tree | FuzzyTree, columns: tuple[Column, ...], classes: tuple[object, ...], dialect: str
) -> str:
    sql = find_dialect(dialect)
    if isinstance(structure, FuzzyTree):
        raise UserError("a fuzzy tree blends its leaves, so it has no SQL form; fit rule-list or evolved-tree")
    # Flat, since databases limit how deeply expressions may nest.
    rules = structure.as_rule_list() if isinstance(structure, Tree) else structure
    *labels, default = (sql.literal(classes[outcome.label]) for outcome in rules.outcomes)
    tests = (" AND ".join(_test(c, columns[c.column], sql) for c in rule) for rule in rules.rules)
    lines = [f"  WHEN {test} THEN {label}" for test, label in zip(tests, labels, strict=True)]
    return "\n".join(["CASE", *(lines or [f"  WHEN 1 = 1 THEN {default}"]), f"  ELSE {default}", "END"])
