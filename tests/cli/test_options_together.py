"""Whichever options of `fit` meet, the text, the saved model, the SQL and the report say the same."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from loans import loans, swept

from engines import engine
from suffrage import WrittenRulesClassifier, load_model

GRADES = ["low", "mid", "high", "worst"]
SWEEPS = {"debt": np.arange(-10, 70, 2.5), "income": np.arange(0, 110, 5), "smoker": [0, 1], "grade": GRADES}
PURPOSES = [
    "",
    "--positive RISKY --cost 4",
    "--positive SAFE --cost 2",
    "--positive RISKY --flag 20%",
    "--positive RISKY",
]
CONSTRAINTS = [
    "",
    "--increasing debt",
    "--decreasing debt",
    "--decreasing income --increasing smoker",
    "--increasing grade",
]
REQUIRED = [
    "POINTS FOR RISKY\nincome 10: +0.5  90: -0.5",
    "IF debt > 45 THEN SAFE",
    "IF debt > 45 AND smoker = 1 THEN RISKY",
    "LET load = debt * income\nIF load is high (1000 -> 3000) THEN RISKY",
]
WRITTEN = [
    "POINTS FOR RISKY, starting from -1\ndebt 0: -2  25: 0  50: +2\nsmoker 1: +1.2\ngrade low: -0.5  high: +0.5",
    "POINTS FOR SAFE\ndebt 0: +2  50: -2\nincome 10: -1  90: +2",
    "POINTS FOR SAFE\ndebt 0: +2  50: -2\nincome 10: -1  90: +2\nPREDICT RISKY IF ITS PROBABILITY >= 0.2",
    "IF debt < 2 THEN RISKY\nIF debt is high (10 -> 45) AND income is low (80 -> 20) THEN RISKY +3\nALWAYS SAFE +2",
]
REFUSALS = "breaks a monotonic constraint|the PREDICT line flags|lower min_recall|too many rows have equal scores"
texts = st.one_of(
    st.just(("", "")),
    st.tuples(st.just("--require rules.txt"), st.sampled_from(REQUIRED)),
    st.tuples(st.sampled_from(["--rules rules.txt --refit", "--rules rules.txt"]), st.sampled_from(WRITTEN)),
)


def table_for(seed, risky, safe):
    table, rng = loans(400, seed), np.random.default_rng(seed)
    roles = {"w": rng.uniform(0.5, 4, len(table)).round(2), "branch": rng.integers(40, size=len(table))}
    return table.drop(columns="y").assign(**roles, y=np.where(table.y == "bad", risky, safe))


def fit(cli, table, options, text, names):
    for placeholder, name in zip(("RISKY", "SAFE"), names, strict=True):
        options, text = options.replace(placeholder, name), text.replace(placeholder, name)
    table.to_csv("loans.csv", index=False)
    Path("rules.txt").write_text(text)
    Path("model.json").unlink(missing_ok=True)
    ordered = f"grade={','.join(GRADES)}"
    return cli("fit", "loans.csv", "--no-validate", "--out", "model.json", "--ordered", ordered, *options.split())


def check_one_class(out, model):
    openings = "POINTS FOR|PREDICT|never \\w+ the probability of|ranks every row of|The probability that it gives"
    assert set(re.findall(rf"(?:{openings}) (\w+)", out)) == {model.classes[model.focus]}


def check_same_answers(out, model, table, weights):
    X, predicted = table[list(SWEEPS)], model.predict(table)
    assert out.count(model.describe()) == 1
    graded = X.assign(grade=pd.Categorical(X.grade, GRADES, ordered=True))
    read_back = WrittenRulesClassifier(model.describe()).fit(graded, table.y)
    if not model.is_crisp:  # a sharp rule counts its probabilities from the rows
        assert read_back.predict_proba(X) == pytest.approx(model.predict_proba(table))
    assert list(read_back.predict(X)) == list(predicted)
    with engine("sqlite") as run:
        assert run(model.to_sql(), X) == list(predicted)
    assert re.search(r"Accuracy.*?(\d+\.\d%)", out)[1] == f"{np.average(predicted == table.y, weights=weights):.1%}"


def check_guarantees(out, model, X, n_constraints):
    guarantees = re.findall(r"More (\w+) never (lowers|raises) the probability of (\w+)(.*)", out)
    assert len(guarantees) == n_constraints
    for column, verb, label, rest in guarantees:
        shares = swept(model, X[:40], column, SWEEPS[column], label) * (1 if verb == "lowers" else -1)
        for row in shares:
            if "except through the rule" in rest:  # such a rule makes its class certain
                row = row[~np.isin(np.abs(row), (0, 1))]
            assert np.diff(row).min(initial=0) >= -1e-12


# Shrinking would take minutes, and the failing options are few enough to read.
@settings(max_examples=25, phases=[Phase.generate], suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    seed=st.integers(0, 99),
    purpose=st.sampled_from(PURPOSES),
    constraint=st.sampled_from(CONSTRAINTS),
    is_weighted=st.booleans(),
    is_grouped=st.booleans(),
    written=texts,
)
def test_options_never_contradict_each_other(cli, seed, purpose, constraint, is_weighted, is_grouped, written):
    mode, text = written
    if mode == "--rules rules.txt":  # which fits nothing
        purpose, constraint = " ".join(purpose.split()[:2]), ""
    roles = f"{'--weight' if is_weighted else '--drop'} w {'--group' if is_grouped else '--drop'} branch"
    options, outputs = f"{mode} {purpose} {constraint} {roles}", []
    for names in (("late", "paid"), ("slow", "paid")):  # the risky class sorts first, and then last
        table = table_for(seed, *names)
        done = fit(cli, table, options, text, names)
        if done.status:
            assert re.search(REFUSALS, done.err), done.err
            outputs.append("refused")
            continue
        model = load_model("model.json")
        check_one_class(done.out, model)
        check_same_answers(done.out, model, table, table.w if is_weighted else None)
        check_guarantees(done.out, model, table, constraint.count("--"))
        # The table of classes is sorted by name.
        outputs.append(done.out.replace("slow", "late").partition("\nclass  rows")[0].splitlines())
    assert outputs[0] == outputs[1]
