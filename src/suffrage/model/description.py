"""A whole model as text: its formulas, its rules, and how they treat gaps."""

from collections.abc import Collection

from suffrage.model.conditions import DAY_LEGEND, HALF, ListingColumn, quoted
from suffrage.model.data import ModelData
from suffrage.model.fuzzy_rules import AddsPoints
from suffrage.model.kinds import Exportable
from suffrage.model.rule_list import RuleList
from suffrage.model.thresholds import threshold_text
from suffrage.model.tree import Tree
from suffrage.model.wrapping import list_definition


def _needs_day_legend(model: ModelData, usual_values: Collection[int]) -> bool:
    """Say whether it tests a date that is on no ramp and no curve."""
    dates = {at for at in model.tested if model.all_columns[at].kind == "date" and at not in usual_values}
    if dates and model.has_rules:
        dates -= {rule.tested[0] for rule in model.records if rule.is_column_line}
    return bool(dates) and isinstance(model.structure, Exportable)


def description_of(model: ModelData) -> str:
    lists: dict[tuple[str, ...], str] = {}
    columns = [
        ListingColumn(c.name, c.kind, c.values, ordered=c.ordered, lists=lists) if c.nominal else c
        for c in model.all_columns
    ]
    names = [quoted(column.name) for column in columns]
    usual_values = model.structure.usual_values() if isinstance(model.structure, AddsPoints) else {}
    lines = [formula.text(model.columns) for formula in model.formulas]
    lines.append(model.structure.text(columns, model.class_names))
    binary = [names[at] for at in sorted(model.tested) if columns[at].binary]
    if binary and isinstance(model.structure, RuleList | Tree):
        lines.append(f"A value above {HALF} counts as 1, and any other as 0, in: {', '.join(binary)}")
    if _needs_day_legend(model, usual_values):
        lines.append(DAY_LEGEND)
    if on_ramps := [at for at in usual_values if at not in model.worst_case]:
        opening = "A" if model.signed_for is None else "After IF, a"
        usual = (f"{names[at]} {threshold_text(usual_values[at], columns[at])}" for at in on_ramps)
        lines.append(f"{opening} missing value counts as: {', '.join(usual)}")
    if model.worst_case:
        lines.append(f"A missing value counts as the worst case in: {', '.join(names[at] for at in model.worst_case)}")
    lines += [list_definition(name, values) for values, name in lists.items()]
    return "\n".join(lines)
