"""What is put off or cut short by default is whole when it is asked for."""

import numpy as np
import pytest
from sklearn.datasets import load_wine

from suffrage import FuzzyRulesClassifier
from suffrage.experiments.methods.competitors import Competitor

X, Y = load_wine(return_X_y=True, as_frame=True)


@pytest.mark.parametrize("params", [{"generations": 150}, {"population_size": 10}, {"mutate": "vary-rules"}])
def test_a_default_that_a_study_names_runs_in_full(params):
    quick, named = (Competitor("fuzzy-rules", own).build(0).fit(X, Y) for own in ({"penalty": 1.0}, params))
    assert len(quick.logbook_) < 8
    assert named.logbook_ == FuzzyRulesClassifier(full_search=True, random_state=0).fit(X, Y).logbook_
    assert named.evaluations_ > 2 * quick.evaluations_


def test_a_model_of_a_larger_structure_treats_gaps_as_the_fronts_does():
    alarm = FuzzyRulesClassifier(random_state=0, formulas=False, max_size=2, positive_class=0, cost=5).fit(X, Y)
    largest = alarm.front_[-1]
    rebuilt, rows = alarm.model_of(largest.structure), X.assign(alcohol=np.nan)
    assert rebuilt.worst_case == largest.worst_case != alarm.model_.worst_case
    assert list(rebuilt.predict(rows)) == list(largest.predict(rows))
