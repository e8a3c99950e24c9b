"""What `fit --rules` and `score` do for a person who edits a model's text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from suffrage.applying.review import rule_scores
from suffrage.cli.options import rules_text
from suffrage.data.columns import category_text
from suffrage.data.dataset import Dataset
from suffrage.errors import UserError
from suffrage.experiments.methods.competitors import Competitor
from suffrage.model.labelled import Labelled
from suffrage.model.loading import load_model
from suffrage.model.model import Model
from suffrage.model.report.changes import predicted_names
from suffrage.model.report.figures import bias
from suffrage.progress import say_notes
from suffrage.rules.written_rules import WrittenRulesClassifier
from suffrage.tables import Table

METHOD = "written-rules"
FOR_SEARCHING = "method", "front", "derive", "require", "max_interactions"
FOR_FITTING = "settings", "weight", "cost", "flag", "increasing", "decreasing"
ROWS_SHOWN = 20
NOT_HELD_OUT = "Whoever wrote the rules may have seen these rows. To test them, run `suffrage score` on new rows."


def first_given(arguments: Mapping[str, Any], names: Sequence[str]) -> str:
    """Spell the first of these options that the command was given, or return an empty text."""
    for name in names:
        if arguments[name] is not None and arguments[name] is not False and arguments[name] not in ((), []):
            return "--set" if name == "settings" else f"--{name.replace('_', '-')}"
    return ""


def written_competitor(path: Path, arguments: Mapping[str, Any]) -> Competitor:
    """Check that none of the command's `arguments` asks for learning."""
    if option := first_given(arguments, FOR_SEARCHING):
        raise UserError(f"--rules takes the rules as they are written, so leave out {option}")
    if option := first_given(arguments, FOR_FITTING):
        raise UserError(f"--rules takes the rules as they are written, so leave out {option}, or add --refit")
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
    scores = rule_scores(model, data.X, data.y)
    if not model.is_crisp:
        scores = scores[:-1]  # every row gets the starting points, so they are neither right nor wrong
    rows = [
        [rule, str(support), f"{precision:.1%}" if support else "no row reaches it"]
        for rule, support, precision in scores.itertuples(index=False)
    ]
    if not rows:
        return ""
    lines = [model.class_names[rule.label] for rule in model.records if rule.is_column_line]
    note = f"A column's line counts the rows that it gives points above 0, and is right on {lines[0]}." if lines else ""
    return Table("Each rule on these rows", ["rule", "support", "precision"], rows, note=note).text()


def changed_rows_text(before: Labelled, after: Labelled, data: Dataset) -> str:
    """Tabulate the first rows whose prediction changed. It is empty if none did."""
    old, new = predicted_names(before), predicted_names(after)
    changed = np.flatnonzero(old != new)
    rows = [[str(data.X.index[at]), category_text(data.y.iloc[at]), old[at], new[at]] for at in changed[:ROWS_SHOWN]]
    more = len(changed) - len(rows)
    note = f"... and {more} more. `suffrage predict` gives each model's answer for every row." if more else ""
    title, header = "Rows that changed, by their place in the file", ["row", "actual", "before", "after"]
    return Table(title, header, rows, n_labels=4, note=note).text() if rows else ""


def refit_notes(model: Model, labelled: Labelled) -> list[str]:
    """Point to --refit if written points give probabilities that are off. Crisp rules count theirs from the rows."""
    if model.is_crisp or not (off := bias(model.purpose, labelled)):
        return []
    return [f"as written, the rules give probabilities that are {off}; add --refit to fit their points again"]
