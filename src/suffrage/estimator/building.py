"""The last step of a fit, which makes a Model of what the search found."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from suffrage.estimator.training import Training
from suffrage.model.fuzzy_rules import AddsPoints
from suffrage.model.kinds import Structure
from suffrage.model.model import Model
from suffrage.model.plain_conditions import marked_if_binary, plainer, telling_values, with_rising_ramps
from suffrage.model.signatures import Signature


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
        blank = blank.trained_on(training.matrix, tested, training.weighing, is_alarm=bool(training.positive))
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
        if training is not None and hasattr(structure, "supported_by"):
            originals = slice(training.n_originals)
            # A user's own kind of structure need take weights only if its learner does.
            weights = [training.weighing.weights] if training.weighing.is_weighted else []
            structure = structure.supported_by(training.matrix[originals], training.y[originals], *weights)
        model = replace(self.blank, structure=structure)
        if training is not None:
            model = model.with_answers(training.matrix[: training.n_originals], training.weighing)
        return model.without_unused(self.own_names)
