"""A crisp model as a standard SQL CASE expression."""

from suffrage.data.columns import Column
from suffrage.errors import UserError
from suffrage.model.conditions import INF, Condition, OneOf
from suffrage.model.fuzzy_tree import FuzzyTree
from suffrage.model.rule_list import RuleList
from suffrage.model.thresholds import threshold_text
from suffrage.model.tree import Tree


def _literal(value: object) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return str(value).upper()


def _bound(value: float, column: Column) -> str:
    text = threshold_text(value, column)
    if column.kind != "date":
        return text
    # With its time of day, it compares rightly with dates that are stored as text, with a time or without.
    return _literal(text if " " in text else f"{text} 00:00:00")


def _test(condition: Condition, column: Column) -> str:
    name = '"' + column.name.replace('"', '""') + '"'
    if isinstance(condition, OneOf):
        values = [column.values[position] for position in condition.values]
        if sorted(map(str.lower, column.values)) == ["false", "true"]:  # stored as booleans, as numbers or as text
            name = f"LOWER(CAST({name} AS VARCHAR(32)))"
            values = [form for value in values for form in (value.lower(), "1" if value.lower() == "true" else "0")]
        parts = [f"{name} IN ({', '.join(map(_literal, values))})"] if values else []
    else:
        if column.kind == "date":
            name = f"REPLACE(CAST({name} AS VARCHAR(32)), 'T', ' ')"
        parts = []
        for low, high in condition.spans:
            bounds = [f"{name} {sign} {_bound(at, column)}" for sign, at in ((">", low), ("<=", high)) if abs(at) < INF]
            parts.append(" AND ".join(bounds) or f"{name} IS NOT NULL")
    parts += [f"{name} IS NULL"] * condition.missing
    return f"({' OR '.join(parts)})" if len(parts) > 1 else "".join(parts) or "1 = 0"


def case_expression(
    structure: RuleList | Tree | FuzzyTree, columns: tuple[Column, ...], classes: tuple[object, ...]
) -> str:
    if isinstance(structure, FuzzyTree):
        raise UserError("a fuzzy tree blends its leaves, so it has no SQL form; fit rule-list or evolved-tree")
    # Flat, since databases limit how deeply expressions may nest.
    rules = structure.as_rule_list() if isinstance(structure, Tree) else structure
    *labels, default = (_literal(classes[outcome.label]) for outcome in rules.outcomes)
    tests = (" AND ".join(_test(c, columns[c.column]) for c in rule) for rule in rules.rules)
    lines = [f"  WHEN {test} THEN {label}" for test, label in zip(tests, labels, strict=True)]
    return "\n".join(["CASE", *(lines or [f"  WHEN 1 = 1 THEN {default}"]), f"  ELSE {default}", "END"])
