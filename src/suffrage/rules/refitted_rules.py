"""A classifier whose conditions a person wrote, and whose points and decision threshold are fitted."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from suffrage.constraints import Limit
from suffrage.data.columns import Array, category_text
from suffrage.errors import UserError
from suffrage.estimator.crisp_tuner import CrispTuner
from suffrage.estimator.evidence import weighed_by_evidence
from suffrage.estimator.formulas.finder import FormulaFinder
from suffrage.estimator.parameters import with_parameters
from suffrage.estimator.training import Training, class_weights
from suffrage.model.conditions import quoted
from suffrage.model.fuzzy_rules import FuzzyRules
from suffrage.model.kinds import Structure
from suffrage.model.outcomes import count_classes, make_outcome
from suffrage.model.purpose import Purpose
from suffrage.model.scorecard import Scorecard
from suffrage.rules.points.monotonic import PointsClassifier
from suffrage.rules.points.refitting import refitted_rules, refitted_scorecard
from suffrage.rules.points.tuner import PointsTuner
from suffrage.rules.written_rules import WrittenRulesClassifier
from suffrage.syntax.rules import Heading, WrittenRule, WrittenText, written_labels, written_text
from suffrage.syntax.structure import written_structure


def _ready_for_points(written: WrittenText, n_classes: int) -> WrittenText:
    """Give a fuzzy rule that only names its class some points, and make a scorecard of rules for two classes."""
    rules = list(written.rules)
    for at, rule in enumerate(rules):
        if rule.points is None and rule.label is not None and not (rule.decides or rule.scored):
            rules[at] = replace(rule, points=tuple(np.eye(n_classes)[rule.label].tolist()))
    heading = written.heading or (Heading(1, 0.0, 0) if n_classes == 2 else None)
    return replace(written, rules=rules, heading=heading)


def _with_best_classes(structure: Any, training: Training) -> Structure:
    """Give each crisp rule the class that costs least on the rows that it decides."""
    worth = class_weights(training)
    worth[list(training.positive)] *= training.purpose.cost or 1
    fired, shape = structure.fire(training.matrix), (len(structure.outcomes), training.n_classes)
    totals = np.zeros(shape)
    np.add.at(totals, (fired, training.y), training.row_weights)
    labels = [
        old.label if own[old.label] == own.max() else int(own.argmax())
        for old, own in zip(structure.outcomes, totals * worth, strict=True)
    ]
    counts = count_classes(fired, training.y, *shape)
    relabelled: Structure = replace(structure, outcomes=tuple(map(make_outcome, labels, counts)))
    return relabelled


@with_parameters
class RefittedRulesClassifier(PointsClassifier):
    """Keep the written conditions, and fit their points and the decision threshold again.

    Without a `positive_class`, a written decision threshold stays. In a rule list or a tree, which have no points,
    each rule gets the class that costs least.

    Attributes
    ----------
    model_ : Model
        The rules, with their new points.
    """

    is_written = True  # its author may have seen every row, so no split of them is held out

    rules: Annotated[
        str, Limit(lambda text: isinstance(text, str), "the text itself"), "The text, as `describe` prints it."
    ] = ""

    def _formula_finder(self) -> FormulaFinder:
        return FormulaFinder(self.derive, self.rules)

    def predicted_classes(self, classes: Array) -> tuple[Array, Array]:
        if self.positive_class is None:
            return WrittenRulesClassifier(self.rules).predicted_classes(classes)
        predicted, positions = super().predicted_classes(classes)
        merged = set(map(category_text, classes)) - set(map(category_text, predicted))
        if named := sorted(merged.intersection(written_labels(self.rules))):
            own = predicted[positions[list(map(category_text, classes)).index(named[0])]]
            raise UserError(
                f"an alarm only tells {' from '.join(map(quoted, predicted))}, "
                f"so write {quoted(own)} in place of {quoted(named[0])} in the rules"
            )
        return predicted, positions

    def _required_rules(self, training: Training) -> tuple[WrittenRule, ...]:
        """Read the text. Among rules with points, those that decide are kept as required rules are."""
        columns = training.columns[: training.n_inputs]
        written = written_text(self.rules, columns, training.labels, training.matrix, training.target)
        has_points = bool(written.heading) or any(rule.is_fuzzy for rule in written.rules)
        if has_points:
            written = _ready_for_points(written, training.n_classes)
        elif self.monotonic_cst is not None or training.purpose.recall or training.purpose.share:
            raise UserError(
                "these rules have no points, so --refit can only choose their classes, for accuracy or for a --cost; "
                "for anything else, give them to --require"
            )
        if written.threshold and not training.positive and written.threshold.label != training.focus:
            raise UserError("the PREDICT line speaks of the class that gets the points, so leave out points_for")
        self._written: Any = written_structure(written, training.matrix, training.y, training.n_classes)
        self._tuner = PointsTuner if has_points else CrispTuner  # type: ignore[misc]
        self._worst_case, self._threshold = written.worst_case, written.threshold
        return tuple(rule for rule in written.rules if rule.decides and has_points)

    def _learn(self, training: Training) -> Structure:
        weights = weighed_by_evidence(training).row_weights / training.n_variants
        if isinstance(self._written, FuzzyRules):
            return refitted_rules(self._written, training.matrix, training.y, weights)
        if not isinstance(self._written, Scorecard):
            return _with_best_classes(self._written, training)
        return refitted_scorecard(self._written, training, weights)

    def _written_positive(self, classes: Array) -> tuple[int, ...]:
        if self._threshold:
            return (self._threshold.label,)
        return WrittenRulesClassifier(self.rules).positive_positions(classes)

    def _fit(self, given: Training) -> None:
        super()._fit(given)
        self.model_ = replace(self.model_, n_required=0, is_written=True)
        if self.positive_class is None and (self._threshold or self.model_.merged):
            model, purpose = self.model_, Purpose(self._written_positive(given.classes))
            names = {column.name for at, column in enumerate(self._builder.blank.all_columns) if at in self._worst_case}
            worst_case = tuple(at for at in sorted(model.tested) if model.all_columns[at].name in names)
            self.model_ = replace(model, purpose=purpose, worst_case=worst_case)
