"""Formulas: a user's own, evolved ones, their price, and their way through files and exports."""

import sqlite3
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deap import gp
from made_up import shops

from exported import by_c, by_javascript, by_python
from suffrage import CartClassifier, FuzzyRulesClassifier, RuleListClassifier, UserError, load_model, read_table
from suffrage.data.columns import Column
from suffrage.estimator.formulas import search
from suffrage.estimator.formulas.finder import FormulaFinder
from suffrage.estimator.formulas.quantities import Quantities, is_amount
from suffrage.estimator.formulas.search import Settings
from suffrage.estimator.formulas.trees import tidied
from suffrage.estimator.training import Training
from suffrage.experiments.methods.competitors import Competitor
from suffrage.learners import METHODS
from suffrage.model.directions import EITHER_WAY, _slope
from suffrage.model.formulas import Operand, Operation, term_text
from suffrage.syntax.formulas import parse_formula


def machines(seed=0, n=2500):
    """A machine fails if its power is too high."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"Torque [Nm]": rng.uniform(5, 80, n), "speed": rng.uniform(300, 3000, n), "heat": rng.normal(300, 2, n)}
    ).round(1)
    return X, np.where(X["Torque [Nm]"] * X.speed > 60_000, "fails", "runs")


@pytest.mark.parametrize("method", [method for method in METHODS if method != "forest"])
def test_every_readable_learner_takes_a_users_formula(method, tmp_path):
    (X, y), (new_X, new_y) = machines(n=300), machines(1)
    Competitor(method, {"derive": {"power": "Torque [Nm] * speed"}}).build(0).fit(X, y).save(tmp_path / "m.json")
    model = load_model(tmp_path / "m.json")
    assert model.describe().startswith('LET power = "Torque [Nm]" * speed\n')
    assert np.mean(model.predict(new_X) == new_y) > 0.95


@pytest.mark.parametrize("learner", [RuleListClassifier, FuzzyRulesClassifier])
def test_a_product_is_found_and_paid_for(learner):
    X, y = machines()
    model = learner(random_state=0).fit(X, y)
    assert model.describe().startswith('LET f1 = "Torque [Nm]" * speed\n')
    assert model.n_conditions_ == model.model_.structure.n_conditions + 1
    assert model.n_conditions_ <= 4
    assert "LET" not in learner(formulas=False, random_state=0).fit(X, y).describe()


def test_no_formula_stands_where_a_threshold_does_as_well():
    X, _ = machines()
    assert RuleListClassifier(random_state=0).fit(X, X.speed > 1000).model_.formulas == ()


def test_evolution_finds_what_no_pair_can(rng):
    X = pd.DataFrame(rng.lognormal(0, 0.6, (4000, 5)) * [1, 10, 100, 1e3, 1e4], columns=list("abcde"))
    y = X.a * X.b / X.c > 0.1
    evolved, screened = (
        RuleListClassifier(formulas={"generations": n, "sums": False, "mate": gp.cxOnePoint}, random_state=0).fit(X, y)
        for n in (6, 0)
    )
    assert evolved.n_conditions_ == 3 < screened.n_conditions_


def test_only_one_quantity_is_subtracted_as_it_is(rng):
    X = pd.DataFrame({"in [K]": rng.normal(300, 5, 1500), "out [K]": rng.normal(310, 5, 1500)})
    y = X["out [K]"] - X["in [K]"] > 9
    assert '"out [K]" - "in [K]"' in RuleListClassifier(random_state=0).fit(X, y).describe()
    assert (
        '" - "' not in RuleListClassifier(random_state=0).fit(X.set_axis(["in [K]", "out [rpm]"], axis=1), y).describe()
    )


def found_in(X, y, seed=0):
    training = FormulaFinder(settings=Settings(), random_state=seed).added_to(Training.of(X, y))
    return [term_text(formula.term, training.columns) for formula in training.formulas]


def test_the_three_true_formulas_of_ai4i_whatever_the_seed_or_the_order_of_rows():
    data = read_table("ai4i")
    true = {
        '"Process temperature [K]" - "Air temperature [K]"',
        '"Rotational speed [rpm]" * "Torque [Nm]"',
        '"Torque [Nm]" * "Tool wear [min]"',
    }
    assert set(found_in(data.X, data.y)) == true
    assert set(found_in(data.X[::-1], data.y[::-1], seed=1)) == true


@pytest.mark.parametrize("seed", range(5))
def test_no_formula_stands_where_one_curve_for_each_column_does_as_well(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(1, 10, (3000, 6)), columns=list("abcdef"))
    assert found_in(X, 1.5 * np.log(X.a * X.b) - 0.3 * X.c + rng.logistic(size=3000) > 3) == []


@pytest.mark.parametrize(
    ("names", "is_summed"),
    [
        (["wear [min]", "torque [Nm]"], False),
        (["wear", "torque"], False),
        (["day_minutes", "night_minutes"], True),
        (["a [kg]", "b [kg]"], True),
    ],
)
def test_only_one_quantity_is_summed_even_with_weights(names, is_summed, rng):
    first, second = rng.normal(200, 40, 3000), rng.normal(30, 5, 3000)
    found = found_in(pd.DataFrame(dict(zip(names, [first, second], strict=True))), first + 6 * second > 380)
    assert any("+" in text for text in found) == is_summed


def test_evolved_formulas_are_the_same_whatever_the_seed(rng):
    X = pd.DataFrame(rng.lognormal(0, 0.6, (1500, 8)) * 10.0 ** np.arange(8), columns=list("abcdefgh"))
    y = (X.a * X.b / X.c > 0.1) + 2 * (X.d * X.e / (X.f * X.g) > 1e-4)
    assert "a * b / c" in found_in(X, y)
    assert found_in(X, y, seed=1) == found_in(X, y, seed=2) == found_in(X, y)


def test_the_law_of_the_lever_is_found_on_a_small_table_of_three_classes():
    X = pd.DataFrame(product(range(1, 6), repeat=4), columns=["left", "left_arm", "right", "right_arm"])
    y = np.sign(X.left * X.left_arm - X.right * X.right_arm)
    model = RuleListClassifier(random_state=0).fit(X, y)
    assert model.score(X, y) == 1
    assert model.n_conditions_ == 5


@pytest.mark.parametrize("seed", range(3))
def test_no_formula_stands_in_for_a_rule_on_its_columns(seed):
    X = pd.DataFrame(np.random.default_rng(seed).random((6000, 4)), columns=list("abcd"))
    assert found_in(X, ((X.a > 0.7) & (X.b < 0.3)) | (X.c.between(0.4, 0.6) & (X.d < 0.3))) == []


@pytest.mark.parametrize(("formulas", "evolves"), [(True, False), ({"sums": False}, False), ({"generations": 8}, True)])
def test_trees_evolve_where_a_pair_is_enough_only_if_they_are_asked_for(formulas, evolves, monkeypatch):
    searches, evolve = [], search.evolve
    monkeypatch.setattr(search, "evolve", lambda *given, **named: searches.append(1) or evolve(*given, **named))
    found = search.find_formulas(Training.of(*machines()), Settings.of(formulas))
    assert found == [Operation("*", Operand(0), Operand(1))]
    assert bool(searches) == evolves


def test_the_pairs_are_those_that_make_sense(rng):
    kinds = ["numeric"] * 6 + ["date", "date", "time", "time"]
    matrix = rng.random((200, 10)) * [1, 1, 50, 50, 1, 9, 1, 1, 1, 1] - [0, 0, 0, 5, 0.1, 0, 0, 0, 0, 0]
    matrix[:20, 5] = 0
    quantities = Quantities(matrix, [Column(f"x{at}", kind) for at, kind in enumerate(kinds)], range(10))
    expected = []
    for (first, second), sign in product(combinations(map(Operand, range(10)), 2), "+-*/"):
        terms = [Operation(sign, first, second), Operation(sign, second, first)]
        expected += list(filter(quantities.makes_sense, terms))[:1]
    assert quantities.pairs(range(10)) == expected


def test_no_formula_is_offered_where_almost_no_loss_is_left():
    data = read_table("iris")
    assert found_in(data.X, data.y) == []


def test_a_column_joins_no_sum_only_to_break_ties(rng):
    X = pd.DataFrame(rng.normal(50, 10, (3000, 2)), columns=list("ab"))
    assert found_in(X, X.a > 52) == []
    assert found_in(X, X.a + 0.5 * X.b > 75)


@pytest.mark.parametrize(
    ("evolved", "tidy"),
    [
        ("a / (b / c) / d", "a * c / (b * d)"),
        ("c * (b * a)", "a * b * c"),
        ("d - c / (b / a)", "d - a * c / b"),
        ("c - (b - a)", "a + c - b"),
    ],
)
def test_an_evolved_tree_is_written_plainly(evolved, tidy):
    columns = [Column(name, "numeric") for name in "abcd"]
    assert term_text(tidied(parse_formula("f", evolved, columns).term), columns) == tidy


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("speed * Torque [Nm]", ["mine"]),
        ("0.10472 * speed * Torque [Nm]", ["mine"]),
        ("-log(speed * Torque [Nm])", ["mine"]),
        ("speed / Torque [Nm]", ["mine", "f1"]),
    ],
)
def test_a_users_formula_is_not_found_again_in_another_spelling(text, names):
    training = FormulaFinder({"mine": text}, settings=Settings()).added_to(Training.of(*machines()))
    assert [formula.name for formula in training.formulas] == names


def test_numbered_categories_are_no_amounts(rng):
    numbers = rng.integers(1, 11, 3000)
    by_category, by_amount = (
        rng.random(3000) < shares[numbers - 1] for shares in (np.tile([0.2, 0.7], 5), np.linspace(0.2, 0.7, 10))
    )
    assert not is_amount(Column("browser", "numeric"), numbers * 1.0, by_category)
    assert not is_amount(Column("TrafficType", "numeric"), numbers * 1.0, by_amount)
    assert is_amount(Column("visits", "numeric"), numbers * 1.0, by_amount)


def test_a_column_with_a_code_enters_no_formula():
    X, y = machines()
    assert found_in(X, y)
    assert not any("speed" in text for text in found_in(X.assign(speed=X.speed.mask(X.index < 20, 99999999)), y))


def test_a_difference_of_dates_is_a_duration(rng):
    ordered = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(700, size=600), "D")
    X = pd.DataFrame({"ordered": ordered, "shipped": ordered + pd.to_timedelta(rng.integers(30, size=600), "D")})
    text = RuleListClassifier(random_state=0).fit(X, X.shipped - X.ordered > pd.Timedelta(days=14)).describe()
    assert text.startswith("LET f1 = shipped - ordered\n")
    assert " 14d" in text


@pytest.mark.parametrize("method", ["cart", "fuzzy-rules"])
def test_a_gap_or_a_division_by_zero_is_a_gap_in_every_export(method, rng):
    X = pd.DataFrame({"a": rng.integers(1, 50, 400), "b": rng.integers(0, 6, 400)}).mask(rng.random((400, 2)) < 0.1)
    ratio = (X.a / X.b).replace(np.inf, np.nan)
    y = np.where(ratio.isna(), "unknown", np.where(ratio > 8, "high", "low"))
    model = Competitor(method, {"derive": {"ratio": "-(a / (b - 0)) / -1"}}).build(0).fit(X, y).model_
    X.to_sql("t", database := sqlite3.connect(":memory:"))
    assert "ratio" in model.explain(X)[0] + model.describe()
    assert list(model.predict(X)) == list(y)
    assert [row[0] for row in database.execute(model.to_sql(table="t"))] == list(y)
    assert [row[0] for row in database.execute(f"SELECT {model.to_sql()} FROM t")] == list(y)
    assert by_python(model, X)[0] == list(y)
    assert by_c(model, X)[0] == list(y)


FUNCTIONS = {
    "log(a) + sqrt(b)": lambda a, b: np.log(a) + np.sqrt(b),
    "abs(a - b)^3 * (1 / 2)": lambda a, b: abs(a - b) ** 3 / 2,
    "max(a, b, 3) / 2 - min(a, b, 1)": lambda a, b: np.maximum(a, b).clip(3) / 2 - np.minimum(a, b).clip(None, 1),
    "(-2)^2 * a^-2 + b": lambda a, b: 4 / a**2 + b,
}


@pytest.mark.parametrize("text", FUNCTIONS)
def test_functions_and_their_gaps_are_the_same_in_text_files_and_exports(text, rng, tmp_path):
    X = pd.DataFrame(rng.integers(-2, 9, (400, 2)), columns=["a", "b"]).mask(rng.random((400, 2)) < 0.1)
    with np.errstate(all="ignore"):
        values = FUNCTIONS[text](X.a, X.b).replace([np.inf, -np.inf], np.nan)
    y = list(np.where(values.isna(), "unknown", np.where(values > values.median() + 1e-6, "high", "low")))
    CartClassifier(derive={"f": text}).fit(X, y).save(tmp_path / "m.json")
    model = load_model(tmp_path / "m.json")
    X.to_sql("t", database := sqlite3.connect(":memory:"))
    assert model.describe().startswith(f"LET f = {text}\n")
    assert list(model.predict(X)) == y
    assert [row[0] for row in database.execute(model.to_sql(table="t"))] == y
    assert by_python(model, X)[0] == y
    assert by_c(model, X)[0] == y
    assert by_javascript(model, X)[0] == y


@pytest.mark.parametrize(
    ("typed", "printed"),
    [("a ** 2", "a^2"), ("-a^2", "-1 * a^2"), ("LOG (max)", "log(max)"), ("max(max,1)", "max(max, 1)")],
)
def test_other_spellings_of_powers_and_functions(typed, printed):
    columns = [Column("a", "numeric"), Column("max", "numeric")]
    assert parse_formula("f", typed, columns).text(columns) == f"LET f = {printed}"


@pytest.mark.parametrize(
    ("slope", "texts"),
    [
        (1, ["log(a + 1)", "sqrt(a)", "a^2", "(a - 5)^3", "max(a, b)", "a * abs(b)", "a * b^2", "a * max(b, 0)"]),
        (-1, ["min(-a, 3)", "a * min(b, 0)", "-abs(a)"]),
        (0, ["log(b)", "b^-1"]),
        (EITHER_WAY, ["log(a)", "sqrt(a - 5)", "abs(a - 5)", "(a - 5)^2", "a^-1", "max(a, -a)", "a * log(a + 0.5)"]),
    ],
)
def test_which_way_a_function_moves(slope, texts):
    columns, matrix = [Column("a", "numeric"), Column("b", "numeric")], np.array([[0.0, -1], [9, 1]])
    slopes = {text: _slope(parse_formula("f", text, columns).term, 0, matrix) for text in texts}
    assert slopes == dict.fromkeys(texts, slope)


def test_a_dead_sensor_inside_a_formula_raises_the_alarm():
    X, y = machines(n=600)
    model = RuleListClassifier(positive_class="fails", random_state=0).fit(X, y)
    assert "LET" in model.describe()
    assert set(model.predict(X.assign(speed=np.nan))[X["Torque [Nm]"] > 30]) == {"fails"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sped * 2", "Did you mean 'speed'"),
        ("__import__('os').system('touch run')", "unknown function"),
        ("speed ** 0.5", "a power must be a whole number"),
        ("speed ^ heat", "a power must be a whole number"),
        ("(((speed^12)^12)^12)^12", "too many powers"),
        ("sqr(speed)", "Did you mean 'sqrt'"),
        ("log(speed, 2)", "log takes one value"),
        ("max(speed)", "max takes two values or more"),
        ("max(speed, 1,000)", "one number or two"),
        ("speed * log(0)", r"log\(0\) has no value"),
        ("speed(heat)", "write it with columns"),
        ("speed +", "write it with columns"),
        ("2 * 3", "must read from 1"),
        ("speed * site", "holds categories"),
    ],
)
def test_a_bad_formula_is_refused_and_never_run(text, cause, store):
    X, y = machines(n=60)
    with pytest.raises(UserError, match=cause):
        CartClassifier(derive={"mine": text}).fit(X.assign(site="a"), y)
    assert not Path("run").exists()


@pytest.mark.parametrize("learner", [RuleListClassifier, FuzzyRulesClassifier])
def test_a_category_with_hundreds_of_values(learner):
    known, new = shops(), shops(1)
    assert learner(random_state=0).fit(known[["shop", "b"]], known.y).score(new, new.y) > 0.92
    noise = known.shop.sample(frac=1, random_state=0).to_numpy()
    structure = learner(random_state=0).fit(known[["b"]].assign(shop=noise), known.y).model_.structure
    if learner is FuzzyRulesClassifier:
        assert structure.columns_used() <= {0}
        return
    sets = [test.values for rule in structure.rules for test in getattr(rule, "conditions", rule) if test.column == 1]
    assert [values for values in sets if 10 < len(values) < 190] == []  # which could only have been picked by chance


def test_gaps_that_training_had_raise_no_alarm(rng):
    X = pd.DataFrame({"a": rng.uniform(1, 10, 400), "b": rng.uniform(1, 10, 400)})
    X.loc[:150, "a"] = np.nan
    model = RuleListClassifier(positive_class=True, derive={"p": "a * b"}, random_state=0).fit(X, X.a * X.b > 50)
    assert not model.predict(X[:150]).any()


def test_only_rounding_error_is_taken_out_of_a_formula(rng):
    X = pd.DataFrame({"a": 1.7e12 + rng.integers(1000, size=400), "b": rng.integers(1000, size=400)})
    assert CartClassifier(derive={"p": "a + b"}).fit(X, X.a + X.b > 1.7e12 + 1000).n_conditions_ == 2
    X = pd.DataFrame({"a": rng.integers(3000, 3100, 400) / 10})
    X["b"] = (X.a + 8.6).round(1)
    assert "LET" not in CartClassifier(derive={"p": "b - a"}).fit(X, X.b - X.a > 8.6).describe()
