"""The last step of a fit, which makes a Model of what the search found."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from suffrage.data.columns import marked_if_binary
from suffrage.estimator.plain_conditions import plainer, telling_values, with_rising_ramps
from suffrage.estimator.renumbering import renumbered
from suffrage.estimator.training import Training
from suffrage.model.formulas import fresh_names
from suffrage.model.fuzzy_rules import AddsPoints
from suffrage.model.kinds import CountsSupport, Structure
from suffrage.model.signatures import Signature
from suffrage.monitoring.summary import with_answers, with_seen
from suffrage.public_model import Model


def without_unused(model: Model, own_names: Collection[str] = ()) -> Model:
    """Drop the formulas, ranges and categories of untested columns. Evolved formulas count from f1 again."""
    n, tested = len(model.columns), model.tested
    kept = [at for at in sorted(tested) if at >= n]
    positions = {at: at for at in range(n)} | {at: position for position, at in enumerate(kept, n)}
    names = fresh_names({*own_names, *(column.name for column in model.columns)})
    formulas, are_in_place = (model.formulas[at - n] for at in kept), kept == list(range(n, n + len(kept)))
    return replace(
        model,
        columns=tuple(one if at in model.used else replace(one, values=()) for at, one in enumerate(model.columns)),
        structure=model.structure if are_in_place else renumbered(model.structure, positions),
        formulas=tuple(
            one if one.name in own_names or isinstance(one, Signature) else replace(one, name=next(names))
            for one in formulas
        ),
        seen=tuple(
            replace(one, column=positions[one.column]) for one in model.seen if one.column in {*model.used, *kept}
        ),
        worst_case=tuple(positions[at] for at in model.worst_case if at in tested),
    )


@dataclass(frozen=True)
class ModelBuilder:
    """`blank` has all that the models of one fit share. The user's own formulas keep their `own_names`."""

    blank: Model
    telling_values: list[Any]
    own_names: Collection[str]

    @classmethod
    def of(
        cls, training: Training, structures: Sequence[Structure], own_names: Collection[str], provenance: dict[str, Any]
    ) -> "ModelBuilder":
        blank = Model(
            columns=tuple(map(marked_if_binary, training.columns[: training.n_inputs], training.matrix.T)),
            classes=training.labels,
            structure=structures[0],
            named=training.named,
            purpose=training.purpose,
            target=training.target,
            merged=training.merged,
            formulas=training.formulas,
            provenance=provenance,
            n_required=len(training.required),
            focus=training.focus,
            monotonic=training.monotonic,
        )
        tested = set[int]().union(*(replace(blank, structure=structure).tested for structure in structures))
        blank = with_seen(blank, training.matrix, tested, training.weighing, is_alarm=bool(training.positive))
        telling = list(map(telling_values, training.columns, training.matrix.T))
        return cls(blank, telling, own_names)

    def model_of(self, structure: Any, training: Training | None = None) -> Model:
        """Make a model of any structure from this fit, with only the formulas that it uses.

        With the `training` rows, its rules get their support. That counts the rows by their weights, and
        no augmented row.
        """
        formulas = enumerate(self.blank.formulas, len(self.blank.columns))
        structure = with_rising_ramps(structure, [at for at, formula in formulas if isinstance(formula, Signature)])
        structure = plainer(structure, self.blank.all_columns, self.telling_values, self.blank.n_required)
        if isinstance(structure, AddsPoints):
            structure = structure.speaking_of(self.blank.focus)
        if training is not None and isinstance(structure, CountsSupport):
            originals = slice(training.n_originals)
            # A user's own kind of structure need take weights only if its learner does.
            weights = [training.weighing.weights] if training.weighing.is_weighted else []
            structure = structure.supported_by(training.matrix[originals], training.y[originals], *weights)
        model = replace(self.blank, structure=structure)
        if training is not None:
            model = with_answers(model, training.matrix[: training.n_originals], training.weighing)
        return without_unused(model, self.own_names)
