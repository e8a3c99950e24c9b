import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from suffrage import CartClassifier, FuzzyID3Classifier, SoftTreeClassifier, read_table
from suffrage.model.fuzzy_tree import FuzzySplit

LINE = np.arange(100.0)[:, None]
HALVES = LINE[:, 0] >= 50


def test_a_soft_cut_ramps_and_a_band_of_zero_does_not():
    soft = SoftTreeClassifier(max_depth=1).fit(LINE, HALVES).predict_proba(LINE)[:, 1]
    assert np.all(np.diff(soft) >= 0) and len(set(soft)) > 10
    crisp = SoftTreeClassifier(band=0).fit(LINE, HALVES)
    assert len(set(crisp.predict_proba(LINE)[:, 1])) == 2 and crisp.score(LINE, HALVES) == 1


def test_a_missing_value_goes_down_every_branch_by_its_share():
    model = SoftTreeClassifier(band=0).fit(LINE, LINE[:, 0] >= 70)
    assert model.predict_proba([[np.nan]])[0] == pytest.approx([0.7, 0.3], abs=1e-3)


def test_triangular_sets_sum_to_one():
    memberships = FuzzySplit(0, peaks=(0.0, 2.0, 10.0)).known_memberships(np.array([-5, 1, 2, 4, 99.0]))
    assert memberships.tolist() == [[1, 0, 0], [0.5, 0.5, 0], [0, 1, 0], [0, 0.75, 0.25], [0, 0, 1]]


def test_fuzzy_id3_reads_in_words():
    text = FuzzyID3Classifier(max_sets=3).fit(LINE, abs(LINE[:, 0] - 50) < 25).describe()
    assert "IF x0 is medium THEN True" in text and "WHERE x0 is low at 0, medium at " in text


def test_cart_splits_the_training_rows_as_scikit_learn_does(rng):
    data = read_table("segment-test")
    X = data.X.mask(rng.random(data.X.shape) < 0.05)
    theirs = DecisionTreeClassifier(max_depth=6, random_state=0).fit(X, data.y)
    ours = CartClassifier(max_depth=6, random_state=0).fit(X, data.y)
    assert ours.n_rules_ == theirs.get_n_leaves()
    assert list(ours.predict(X)) == list(theirs.predict(X))
