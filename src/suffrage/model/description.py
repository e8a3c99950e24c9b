"""A whole model as text: its formulas, its rules, and how they treat gaps."""

from typing import TYPE_CHECKING

from suffrage.model.conditions import DAY_LEGEND, HALF, ListingColumn, quoted
from suffrage.model.scorecard import Scorecard
from suffrage.model.thresholds import threshold_text
from suffrage.model.wrapping import list_definition

if TYPE_CHECKING:
    from suffrage.model.model import Model


def description_of(model: "Model") -> str:
    lists: dict[tuple[str, ...], str] = {}
    columns = [
        ListingColumn(c.name, c.kind, c.values, ordered=c.ordered, lists=lists) if c.nominal else c
        for c in model.all_columns
    ]
    lines = [formula.text(model.columns) for formula in model.formulas]
    lines.append(model.structure.text(columns, model.class_names))
    binary = [quoted(columns[at].name) for at in sorted(model.tested) if columns[at].binary]
    if binary and hasattr(model.structure, "with_conditions"):
        lines.append(f"A value above {HALF} counts as 1, and any other as 0, in: {', '.join(binary)}")
    curves = model.structure.curves() if isinstance(model.structure, Scorecard) else []
    dates = {at for at in model.tested if columns[at].kind == "date"} - {curve.column for curve in curves}
    if hasattr(model.structure, "lower") and dates - set(getattr(model.structure, "usual_values", dict)()):
        lines.append(DAY_LEGEND)
    usual = []
    for at, value in getattr(model.structure, "usual_values", dict)().items():
        if at not in model.worst_case:
            usual.append(f"{quoted(model.all_columns[at].name)} {threshold_text(value, model.all_columns[at])}")
    if usual:
        opening = "After IF, a" if isinstance(model.structure, Scorecard) else "A"
        lines.append(f"{opening} missing value counts as: {', '.join(usual)}")
    if model.worst_case:
        names = ", ".join(quoted(model.all_columns[at].name) for at in model.worst_case)
        lines.append(f"A missing value counts as the worst case in: {names}")
    lines += [list_definition(name, values) for values, name in lists.items()]
    return "\n".join(lines)
