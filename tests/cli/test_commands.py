import json
from pathlib import Path

import pytest

from helpers import mixed_table


@pytest.fixture
def plant(store):
    X, y = mixed_table()
    X.assign(state=y).to_csv("plant.csv", index=False)
    return y


def test_fit_show_and_predict(cli, plant):
    fitted = cli("fit", "plant.csv", "--method", "rule-list", "--out", "model.json")
    assert fitted.status == 0 and fitted.out.startswith("IF ")
    for part in ("Held-out accuracy", "name the commonest class", "recall %", "precision %"):
        assert part in fitted.out
    assert json.loads(Path("model.json").read_text())["format_version"] == 5
    assert fitted.out.startswith(cli("show", "model.json").out)
    assert cli("predict", "model.json", "plant.csv").out.split() == ["prediction", *plant]


def test_compare_gives_a_setting_to_the_methods_that_have_it(cli, plant):
    methods = ("--method", "suffrage-ga", "--method", "cart")
    done = cli("compare", "plant.csv", *methods, "--set", "generations=3", "--protocol", "split", "--json")
    records = json.loads(done.out)
    assert [(r["method"], r["params"]) for r in records] == [("suffrage-ga", {"generations": 3}), ("cart", {})]
    assert records[1]["accuracy"] > 0.95 and records[1]["n_rules"] == records[1]["n_conditions"] + 1


@pytest.mark.parametrize("command", ["fit", "compare"])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.csv", "no such file"),
        ("plant.csv --target stat", "Did you mean 'state'"),
        ("one.csv", "two classes"),
        ("empty.csv", "rows"),
        ("plant.csv --method kart", "Did you mean 'cart'"),
        ("plant.csv --set generation=3", "Did you mean 'generations'"),
        ("plant.csv --set mutation_rate=2", "mutation_rate must be"),
        ("plant.csv --set generations", "KEY=VALUE"),
        ("plant.csv --set min_recall=0.9", "needs a positive class"),
        ("plant.csv --seed -1", "seed must be"),
        ("plant.csv --nonsense", "--nonsense"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_store(cli, plant, command, arguments, cause):
    Path("one.csv").write_text("x,y\n1,a\n2,a\n")
    Path("empty.csv").write_text("x,y\n")
    done = cli(command, *arguments.split(), "--store", "new")
    assert (done.status, done.out) == (2, "")
    assert len(done.err.splitlines()) == 1 and cause in done.err
    assert not Path("new").exists()


def test_fit_says_when_a_class_is_never_predicted(cli, plant):
    assert "never predicts faulty" in cli("fit", "plant.csv", "--set", "max_rules=1", "--no-validate").err


def test_fit_does_not_overwrite_its_data(cli, plant):
    before = Path("plant.csv").read_bytes()
    assert cli("fit", "plant.csv", "--out", "plant.csv").status == 2
    assert Path("plant.csv").read_bytes() == before
