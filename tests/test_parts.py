"""Each of the five parts, added from outside the package, as docs/architecture.md shows."""

import json
import re
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

from helpers import ROOT
from suffrage import CartClassifier, Grid, RuleListClassifier, UserError, load_model, read_table
from suffrage.constraints import Limit, whole
from suffrage.estimator import ReadableClassifier
from suffrage.experiments.metrics import METRICS
from suffrage.experiments.protocols import PROTOCOLS
from suffrage.learners import METHODS
from suffrage.model.exports import EXPORTS
from suffrage.model.kinds import KINDS

IRIS = read_table("iris")


@pytest.fixture
def parts(store, monkeypatch):
    page = (ROOT / "docs" / "architecture.md").read_text()
    Path("parts.py").write_text("\n".join(re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)))
    monkeypatch.syspath_prepend(".")
    monkeypatch.delitem(sys.modules, "parts", raising=False)
    import_module("parts")
    assert "one-cut" in METHODS and "Cut" in KINDS and "errors" in METRICS and "halves" in PROTOCOLS
    assert "markdown" in EXPORTS


def test_a_learner_and_its_kind_of_model(cli, parts):
    fitted = cli("fit", "iris", "--method", "one-cut", "--set", "column=3", "--out", "m.json")
    assert fitted.out.startswith("IF petalwidth > 1.3 THEN Iris-virginica")
    assert set(load_model("m.json").predict(IRIS.X)) == {"Iris-setosa", "Iris-virginica"}
    assert "petalwidth > 1.3" in cli("predict", "m.json", "iris", "--explain").out
    assert cli("show", "m.json", "--format", "sql", "--plot", "m.svg").out.startswith("CASE") and Path("m.svg").exists()
    assert "column must be" in cli("fit", "iris", "--method", "one-cut", "--set", "column=-1").err


def test_an_export_format(cli, parts):
    cli("fit", "iris", "--method", "cart", "--no-validate", "--out", "m.json")
    assert cli("show", "m.json", "--format", "markdown").out.startswith("- IF ")


def test_a_metric_and_a_protocol(cli, parts):
    (record,) = Grid("study", ["iris"], ["one-cut"], ["halves"]).run(jobs=1)
    assert record.metrics["errors"] == round(150 * (1 - record.metrics["accuracy"])) and record.metrics["n_folds"] == 2
    assert cli("report", "study", "--metric", "errors").status == 0
    assert pd.read_csv("results/study/halves-errors.csv")["mean"][0] == record.metrics["errors"]


def test_a_subclass_declares_its_own_limits():
    class Lasso(RuleListClassifier):
        limits = {"penalty": Limit(lambda value: value in ("l1", "l2"), "l1 or l2")}

    Lasso(penalty="l1").check_parameters()
    for wrong in ({"penalty": 1}, {"penalty": "l1", "effort": 0}):
        with pytest.raises(UserError, match="must be"):
            Lasso(**wrong).check_parameters()


def test_compare_shares_a_setting_only_where_it_means_the_same(cli):
    def compare(second, setting):
        methods = ("--method", "rule-list", "--method", second)
        return cli("compare", "iris", *methods, "--set", setting, "--protocol", "split", "--jobs", 1, "--json")

    assert "--set rule-list.penalty=" in compare("suffrage-ga", "penalty=1").err
    assert [r["params"] for r in json.loads(compare("suffrage-ga", "rule-list.penalty=2").out)] == [{"penalty": 2}, {}]
    assert [r["params"] for r in json.loads(compare("evolved-tree", "penalty=2").out)] == [{"penalty": 2}] * 2


def test_a_learner_may_have_its_own_constructor():
    class Stump(ReadableClassifier):
        limits = {"depth": whole(1)}

        def __init__(self, depth=1):
            self.depth = depth

        def _learn(self, training):
            return CartClassifier(max_depth=self.depth)._learn(training)

    assert Stump().fit(IRIS.X, IRIS.y).n_rules_ == 2
    with pytest.raises(UserError, match="depth must be"):
        Stump(0).fit(IRIS.X, IRIS.y)
