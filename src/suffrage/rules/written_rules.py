"""A classifier whose rules a person wrote."""

from dataclasses import replace
from typing import Any

import numpy as np

from suffrage.data.columns import Array, category_text, marked_if_binary
from suffrage.data.labels import excluded_by, joined_in
from suffrage.errors import UserError
from suffrage.estimator.aiming import WeighingClassifier
from suffrage.estimator.building import without_unused
from suffrage.estimator.sides import alarm_classes
from suffrage.estimator.training import Training, positive_positions
from suffrage.estimator.wrappers import refuse_recoded_labels
from suffrage.model.formulas import with_formulas
from suffrage.model.fuzzy_rules import AddsPoints
from suffrage.model.purpose import Purpose
from suffrage.model.scorecard import Scorecard
from suffrage.model.scorecard_lines import for_other_class
from suffrage.monitoring.summary import with_answers, with_seen
from suffrage.public_model import Model
from suffrage.syntax.rules import scorecard_label, written_labels, written_text
from suffrage.syntax.structure import written_structure


def _named_by_alarm(labels: set[str], classes: Array) -> list[int]:
    """The positive classes that a label such as `not screws` or `brass or steel` spells out."""
    names = list(map(category_text, classes))
    for label in sorted(labels - set(names)):
        parts = excluded_by(label, names) or joined_in(label, names)
        if 0 < len(parts) < len(names):
            return sorted(map(names.index, parts))
    return []


def _with_points_for(card: Scorecard, label: int) -> Scorecard:
    if card.label == label:
        return card
    return replace(card, label=label, start=0.0 - card.start, lines=tuple(map(for_other_class, card.lines)))


class WrittenRulesClassifier(WeighingClassifier):
    """Takes a rule list, a crisp tree, a scorecard or fuzzy rules exactly as written. Fitting only counts support.

    Parameters
    ----------
    rules : str
        The text, in the form that `describe` prints.
    positive_class : class or list of classes, optional
        What must not be missed. It is needed where a missing value counts as the worst case, unless the text names it.

    Attributes
    ----------
    model_ : Model
        The rules, with their support on the rows that `fit` was given.
    """

    is_written = True  # its author may have seen every row, so no split of them is held out

    def __init__(self, rules: str = "", *, positive_class: Any = None) -> None:
        self.rules = rules
        self.positive_class = positive_class

    def check_parameters(self) -> None:
        if not isinstance(self.rules, str):
            raise UserError("rules must be the text itself, as in rules=Path('rules.txt').read_text()")

    def check_against(self, columns: list[str], classes: Array) -> None:
        if self.positive_class is not None:
            refuse_recoded_labels(classes.tolist(), self.positive_class)

    def _positive(self, classes: Array) -> list[int]:
        if self.positive_class is None:
            labels = set(written_labels(self.rules))
            if len(classes) > 2 and (label := scorecard_label(self.rules)):
                labels.add(f"not {label}")  # its points set that class against the rest
            return _named_by_alarm(labels, classes)
        return positive_positions(self.positive_class, classes)

    def predicted_classes(self, classes: Array) -> tuple[Array, Array]:
        """The classes that the text predicts, and the position among them of each of the given ones."""
        labels, positive = set(written_labels(self.rules)), self._positive(classes)
        for apart in (True, False) if positive else ():
            merged, positions = alarm_classes(classes, positive, positives_apart=apart)
            if labels <= set(map(category_text, merged)):
                return merged, positions
        return classes, np.arange(len(classes))

    def positive_positions(self, classes: Array) -> tuple[int, ...]:
        """Find which of the predicted classes must not be missed, where the rules or `positive_class` say so."""
        return tuple(sorted(set(self.predicted_classes(classes)[1][self._positive(classes)].tolist())))

    def _fit(self, training: Training) -> None:
        self.classes_, positions = self.predicted_classes(training.classes)
        merged = training.with_merged_classes(self.classes_, positions)
        classes, originals = merged.labels, slice(training.n_originals)
        columns = tuple(map(marked_if_binary, training.columns, training.matrix.T))
        written = written_text(self.rules, columns, classes, training.matrix[originals], training.target)
        matrix = with_formulas(training.matrix[originals], written.formulas)
        structure = written_structure(written, matrix, positions[training.y[originals]], len(classes))
        positive = self.positive_positions(training.classes)
        if written.threshold and positive not in ((), (written.threshold.label,)):
            raise UserError(
                f"the positive class is {classes[positive[0]]}, but the PREDICT line flags "
                f"{classes[written.threshold.label]}; change one of them"
            )
        positive = (written.threshold.label,) if written.threshold else positive
        focus = replace(merged, purpose=Purpose(positive)).usual_focus()
        if isinstance(structure, Scorecard):
            focus = positive[0] if positive else structure.label
            structure = _with_points_for(structure, focus)
        structure = structure.supported_by(matrix, positions[training.y[originals]], training.weighing.weights)
        if isinstance(structure, AddsPoints):
            structure = structure.speaking_of(focus)
        if written.worst_case and not positive:
            raise UserError(
                "a missing value counts as the worst case, but the text does not say which class that is; "
                "name it with --positive or positive_class"
            )
        model = Model(
            columns,
            classes,
            structure,
            named=training.named,
            purpose=Purpose(positive),
            target=training.target,
            merged=merged.merged,
            formulas=written.formulas,
            is_written=True,
            focus=focus,
        )
        model = replace(with_seen(model, matrix, model.tested, training.weighing), worst_case=written.worst_case)
        own_names = [formula.name for formula in written.formulas]
        self.model_ = without_unused(with_answers(model, matrix, training.weighing), own_names)
