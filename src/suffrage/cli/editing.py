"""What `fit --rules` and `score` do for a person who edits a model's text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from suffrage.applying.review import compared, rule_scores
from suffrage.cli.options import rules_text
from suffrage.data.columns import category_text
from suffrage.data.dataset import Dataset
from suffrage.errors import UserError
from suffrage.experiments.methods.competitors import Competitor
from suffrage.model.loading import load_model
from suffrage.model.model import Model
from suffrage.progress import say_notes
from suffrage.rules.written_rules import WrittenRulesClassifier
from suffrage.tables import Table

METHOD = "written-rules"
FOR_LEARNING = "method", "front", "settings", "derive", "weight", "cost", "flag", "require", "increasing", "decreasing"
ROWS_SHOWN = 20
NOT_HELD_OUT = "Whoever wrote the rules may have seen these rows. To test them, run `suffrage score` on new rows."


def written_competitor(path: Path, arguments: Mapping[str, Any]) -> Competitor:
    """`arguments` are the command's, of which none may ask for learning."""
    for name in filter(arguments.get, FOR_LEARNING):
        option = "set" if name == "settings" else name
        raise UserError(f"--rules takes the rules as they are written, so leave out --{option}")
    if arguments.get("max_interactions") is not None:
        raise UserError("--rules takes the rules as they are written, so leave out --max-interactions")
    return Competitor(METHOD, {"rules": rules_text(path)}, name=METHOD, learner=WrittenRulesClassifier)


def earlier_model(against: Path | None, out: Path | None, data: Dataset) -> Model | None:
    """The model to compare with: the one that was named, or else the one that `out` would replace."""
    if not (path := against or (out if out and out.is_file() else None)):
        return None
    try:
        (model := load_model(path)).encode(data.X)
        if set(map(category_text, model.as_predicted(data.classes))).isdisjoint(map(category_text, model.classes)):
            raise UserError(f"{path} predicts other classes")
    except UserError as error:
        if against:
            raise
        say_notes([f"cannot compare with the model that --out replaces: {error}"])
        return None
    return model


def positive_labels(model: Model | None, data: Dataset) -> list[str]:
    """The data's classes that the model must not miss."""
    if model is None:
        return []
    positive = {category_text(model.classes[position]) for position in model.positive}
    pairs = zip(data.classes, model.as_predicted(data.classes), strict=True)
    return [category_text(label) for label, predicted in pairs if category_text(predicted) in positive]


def rule_scores_text(model: Model, data: Dataset) -> str:
    rows = [
        [rule, str(support), f"{precision:.1%}" if support else "no row reaches it"]
        for rule, support, precision in rule_scores(model, data.X, data.y).itertuples(index=False)
    ]
    lines = [model.class_names[rule.label] for rule in model.records if rule.is_column_line]
    note = f"A column's line counts the rows that it gives points above 0, and is right on {lines[0]}." if lines else ""
    return Table("Each rule on these rows", ["rule", "support", "precision"], rows, note=note).text()


def changes_text(old: Model, new: Model, data: Dataset, old_X: pd.DataFrame, *, with_rows: bool = False) -> str:
    table = compared(old, new, data.X, data.y, old_X)
    changed = table[table["before"] != table["after"]]
    accuracy = f"Accuracy on these rows: {table['was right'].mean():.1%} before, {table['is right'].mean():.1%} after."
    if changed.empty:
        return f"{accuracy} No prediction changed."
    better, worse = (
        (changed["is right"] > changed["was right"]).sum(),
        (changed["is right"] < changed["was right"]).sum(),
    )
    summary = f"{accuracy} The prediction changed in {len(changed)} of {len(table)} rows: "
    summary += f"{better} became right, and {worse} became wrong."
    return f"{summary}\n\n{_changed_rows_text(changed)}" if with_rows else summary


def _changed_rows_text(changed: pd.DataFrame) -> str:
    shown = changed[["actual", "before", "after"]].head(ROWS_SHOWN)
    rows = [[str(row), *labels] for row, *labels in shown.itertuples()]
    more = len(changed) - len(shown)
    note = f"... and {more} more. `suffrage predict` gives each model's answer for every row." if more else ""
    return Table(
        "Rows that changed, by their place in the file", ["row", *shown.columns], rows, n_labels=4, note=note
    ).text()
