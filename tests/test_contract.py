"""What every classifier promises."""

import inspect
import os
import pickle
import subprocess
import sys

import griffe
import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import has_fit_parameter

from helpers import ROOT, mixed_table
from suffrage import UserError, load_model
from suffrage.learners import METHODS, find_learner

READABLE = [method for method in METHODS if method != "forest"]


def quick(method, **params):
    estimator = find_learner(method)().set_params(random_state=0, **params)
    smaller = {
        "threshold-tree": {"population_size": 40, "generations": 20},
        "evolved-tree": {"population_size": 3, "generations": 3},
        "suffrage-ga": {"population_size": 60, "generations": 20},
        "fuzzy-rules": {"generations": 3},
        "forest": {"n_estimators": 10},
    }
    return estimator.set_params(**smaller.get(method, {}))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", METHODS)
def test_passes_scikit_learns_checks(method):
    results = check_estimator(quick(method), on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("method", METHODS)
def test_takes_text_columns_and_gaps_as_they_are(method):
    X, y = mixed_table()
    before = X.copy()
    model = quick(method).fit(X, y)
    new_X, new_y = mixed_table(seed=1)
    assert model.score(new_X, new_y) > 0.85
    pd.testing.assert_frame_equal(X, before)
    new_X.loc[:20, "colour"], new_X.loc[10:30, "heat"] = "unseen", np.nan
    shares = model.predict_proba(new_X)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert list(model.classes_[shares.argmax(axis=1)]) == list(model.predict(new_X[new_X.columns[::-1]]))


@pytest.mark.parametrize("labels", [(3, -7), (True, False), ("01", "1"), (2.0, 5.0)])
@pytest.mark.parametrize("method", READABLE)
def test_returns_labels_as_given_before_and_after_saving(method, labels, tmp_path):
    X, y = mixed_table()
    y = y.map({"faulty": labels[0], "fine": labels[1]})
    model = quick(method).fit(X, y)
    model.save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert loaded == model.model_
    for predictions in (model.predict(X), loaded.predict(X), pickle.loads(pickle.dumps(model)).predict(X)):
        assert {(type(label), label) for label in predictions.tolist()} == {(type(label), label) for label in labels}


@pytest.mark.parametrize("method", METHODS)
def test_copes_with_hundreds_of_categories(method, rng):
    numbers = np.r_[rng.integers(10, size=1700), np.arange(300)]
    X = pd.DataFrame({"part": [f"p{number}" for number in numbers]})
    assert find_learner(method)().set_params(random_state=0).fit(X, numbers % 2).score(X, numbers % 2) > 0.85


@pytest.mark.parametrize("method", METHODS)
def test_copes_with_columns_that_say_nothing(method):
    X = pd.DataFrame({"same": [1.0] * 9, "empty": np.nan, "word": "a", "none": None})
    assert list(quick(method).fit(X, list("aaaaaaabb")).predict(X)) == ["a"] * 9


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([[1], [2]], ["a", "a"], "one class"),
        ([[1], [2]], ["a", None], "no label"),
        ([[1], [2]], [0.5, 1.7], "continuous"),
        ([[1], [np.inf]], ["a", "b"], "infinity"),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["x", "x"]), ["a", "b"], "more than one column"),
    ],
)
def test_bad_tables_get_a_clear_error(X, y, cause):
    with pytest.raises(UserError, match=cause):
        quick("cart").fit(X, y)


def test_one_seed_gives_one_result_in_any_process_without_mlflow():
    script = """
import sys
from helpers import mixed_table
from suffrage.experiments.methods.competitors import Competitor
from suffrage.learners import METHODS
X, y = mixed_table()
y[::7] = "fine"
for method in METHODS:
    model = Competitor(method).build(0).fit(X, y)
    print(model.predict_proba(X).tolist(), getattr(model, "model_", None))
assert "mlflow" not in sys.modules
"""
    command, environments = [sys.executable, "-c", script], (os.environ | {"PYTHONHASHSEED": salt} for salt in "12")
    outputs = {subprocess.check_output(command, cwd=ROOT / "tests", env=one) for one in environments}
    assert len(outputs) == 1


@pytest.mark.parametrize("method", METHODS)
def test_sample_weight_is_used_or_plainly_refused(method):
    X, y = mixed_table()
    if has_fit_parameter(quick(method), "sample_weight"):
        assert (quick(method).fit(X, y, sample_weight=np.where(y == "fine", 1, 1e-6)).predict(X) == "fine").all()
    else:
        with pytest.raises(UserError, match="does not take sample_weight"):
            quick(method).fit(X, y, sample_weight=np.ones(len(y)))


@pytest.mark.parametrize("method", METHODS)
def test_the_reference_gives_each_parameter_with_its_default(method, reference):
    learner = find_learner(method)
    sections = reference[learner.__module__.removeprefix("suffrage.")][learner.__name__].docstring.parse("numpy")
    (entries,) = (section.value for section in sections if section.kind.value == "parameters")
    defaults = {name: repr(parameter.default) for name, parameter in inspect.signature(learner).parameters.items()}
    assert {entry.name: str(entry.default) for entry in entries} == defaults
    assert all(entry.description.endswith(".") for entry in entries)


@pytest.fixture(scope="module")
def reference():
    """The package as mkdocstrings sees it."""
    extensions = griffe.load_extensions(str(ROOT / "scripts" / "reference_docstrings.py"))
    return griffe.load("suffrage", search_paths=[ROOT / "src"], extensions=extensions)
