"""The step of a fit that adds formulas to the training rows, as further columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from suffrage.data.columns import Array, Column
from suffrage.estimator.formulas.search import Settings, find_formulas
from suffrage.estimator.formulas.signatures import learn_signatures, spectrum_bands
from suffrage.estimator.formulas.tuning import FORMULA
from suffrage.estimator.training import Training
from suffrage.model.formulas import Formula, Term, fresh_names, operands_of, values_of
from suffrage.randomness import seed_from
from suffrage.syntax.formulas import parse_formula
from suffrage.syntax.rules import written_formulas


def _say_the_same(first: Term, second: Term, matrix: Array) -> bool:
    """Say whether two terms read the same columns and order the rows alike, as do `a * b` and `0.1 * b * a`."""
    if {*operands_of(first)} != {*operands_of(second)}:
        return False
    values = pd.DataFrame({"first": values_of(first, matrix), "second": values_of(second, matrix)})
    return bool(abs(values.corr("spearman").to_numpy()[0, 1]) > FORMULA.least_correlation)


@dataclass(frozen=True)
class FormulaFinder:
    """`derive` and `require` hold the user's own formulas. With `settings`, it searches for more."""

    derive: Mapping[str, str] | None = None
    require: str | None = None
    settings: Settings | None = None
    random_state: Any = None

    def given(self, columns: Sequence[Column]) -> list[Formula]:
        formulas = list(written_formulas(self.require, columns)) if self.require else []
        for name, text in (self.derive or {}).items():
            formulas.append(parse_formula(name, text, columns, formulas))
        return formulas

    def added_to(self, training: Training) -> Training:
        given, bands = self.given(training.columns), spectrum_bands(training.columns)
        if bands:  # signatures are a recording's formulas
            training = training.with_formulas(given)
            if self.settings is None:
                return training.with_signatures(list(bands), [], np.empty((len(training.y), 0)))
            with threadpool_limits(1):  # the number of threads would change the sums, and so the seeded result
                signatures, scores = learn_signatures(training, bands, seed_from(self.random_state))
            return training.with_signatures(list(bands), signatures, scores)
        own = [formula.term for formula in given]
        new: list[Term] = []
        for term in find_formulas(training, self.settings) if self.settings else ():
            if not any(_say_the_same(term, known, training.matrix) for known in own + new):
                new.append(term)
        taken = {column.name for column in training.columns} | {formula.name for formula in given}
        return training.with_formulas([*given, *map(Formula, fresh_names(taken), new)])
