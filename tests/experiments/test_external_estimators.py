from importlib.metadata import version
from pathlib import Path

import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from suffrage import Grid
from suffrage.errors import UserError
from suffrage.experiments.evaluation.runs import evaluate
from suffrage.experiments.methods.external_estimators import model_size
from suffrage.experiments.tracking.records import run_tags

TREE = DecisionTreeClassifier(max_depth=2)


@pytest.mark.parametrize(
    "rival", [TREE, make_pipeline(StandardScaler(), TREE), GridSearchCV(TREE, {"max_depth": [1, 2]}, cv=2)]
)
def test_a_tree_of_scikit_learns_is_counted_as_cart_is(rival):
    runs = Grid("sizes", ["iris"], [rival, {"method": "cart", "max_depth": 2}], ["train"]).runs()
    assert [(fold.n_rules, fold.n_conditions) for run in runs for fold in evaluate(run).folds] == [(3, 2), (3, 2)]


def test_a_function_gives_the_size_and_a_change_to_it_is_a_new_run(store):
    grid = Grid("sizes", ["iris"], [{"method": "sklearn.naive_bayes:GaussianNB", "size": "sizes:count"}], ["train"])
    Path("sizes.py").write_text("def count(model):\n    return len(model.classes_), model.theta_.size")
    (record,) = grid.run(jobs=1)
    assert (record.metrics["n_rules"], record.metrics["n_conditions"]) == (3, 12)
    Path("sizes.py").write_text("def count(model):\n    return 5")
    (record,) = grid.run(jobs=1)
    assert (record.metrics.get("n_rules"), record.metrics["n_conditions"]) == (None, 5)


def test_a_size_that_is_no_count_is_refused():
    with pytest.raises(UserError, match="size must name a function"):
        Grid("sizes", ["iris"], [{"method": "cart", "size": 3}]).runs()
    with pytest.raises(UserError, match="not 'big'"):
        model_size(TREE, lambda model: "big")


def test_the_version_of_a_rivals_package_is_recorded():
    rival = type("Rival", (DummyClassifier,), {"__module__": "hypothesis"})  # any installed package
    (run,) = Grid("versions", ["iris"], [make_pipeline(StandardScaler(), rival())]).runs()
    assert run_tags(run)["version.hypothesis"] == version("hypothesis")


def test_an_estimator_that_fails_on_text_in_its_own_words_gets_encoded_columns(cli):
    Path("colours.csv").write_text("colour,size,kind\n" + "red,big,a\nblue,small,b\nred,small,a\nblue,big,b\n" * 5)
    done = cli("fit", "colours.csv", "--method", "sklearn.naive_bayes:CategoricalNB", "--no-validate")
    assert "Accuracy 100.0% on " in done.out
    assert "not held out" in done.out
