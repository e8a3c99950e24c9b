"""The front is finished when it is first asked for, and is the same whenever that is."""

import pickle
from typing import ClassVar

import numpy as np
import pytest
from sklearn.base import clone

from suffrage import RuleListClassifier
from suffrage.estimator import base
from suffrage.estimator.search_result import SearchResult


class ListWithFront(RuleListClassifier):
    calls: ClassVar[list] = []

    def _learn(self, training):
        rules = super()._learn(training)
        return SearchResult(rules, lambda: self.calls.append(len(training.y)) or [rules])


@pytest.fixture
def rows(rng):
    ListWithFront.calls.clear()
    X = rng.random((2000, 10))
    return X, X[:, 0] > 0.5


@pytest.mark.parametrize("purpose", [{}, {"positive_class": True, "cost": 3}, {"positive_class": True}])
def test_the_front_is_finished_once_and_only_when_it_is_read(rows, purpose):
    model = ListWithFront(**purpose).fit(*rows)
    assert model.calls == []
    assert np.array_equal(model.front_[0].predict(rows[0]), model.predict(rows[0]))
    assert model.front_ is model.front_
    assert model.calls == [2000]


def test_a_pickle_has_the_front_and_not_the_rows(rows):
    stored = pickle.dumps(ListWithFront().fit(*rows))
    assert len(stored) < rows[0].nbytes / 10
    assert pickle.loads(stored).front_[0].score(*rows) > 0.99


def test_a_clone_has_no_front_and_a_new_fit_has_its_own(rows):
    model = ListWithFront().fit(*rows)
    assert not hasattr(clone(model), "front_")
    assert model.fit(rows[0], ~rows[1]).front_[0].score(*rows) < 0.01


def test_a_large_table_is_not_kept_for_the_front(rows, monkeypatch):
    monkeypatch.setattr(base, "MOST_CELLS_KEPT", 1000)
    assert ListWithFront().fit(*rows).calls == [2000]
