"""Whole reviews of a model, by the commands that an expert would type."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import SHARED, needs_shared
from suffrage import load_model, read_table

WEAR = "Tool wear [min]"
WORN = f'IF "{WEAR}" > 235 THEN "Machine failure" = 1'


def test_an_expert_edits_requires_and_constrains(cli):
    X = read_table("ai4i").X
    assert cli("fit", "ai4i", "--method", "rule-list", "--no-validate", "--out", "first.json").status == 0
    lines = cli("show", "first.json").out.splitlines()
    formulas = [line for line in lines if line.startswith("LET")]
    rules = [line for line in lines if line.startswith(("IF", "ELSE"))]
    Path("same.txt").write_text("\n".join(lines))
    assert cli("fit", "ai4i", "--rules", "same.txt", "--out", "same.json").status == 0
    first = load_model("first.json")
    assert (load_model("same.json").predict(X) == first.predict(X)).all()

    # Add a rule for worn tools, move the heat rule up and change its threshold, and drop another rule.
    heat = next(rule for rule in rules if "<= 1380" in rule)
    others = [rule for rule in rules if rule != heat]
    edited = [WORN, "ELSE " + heat.removeprefix("ELSE ").replace("<= 1380", "<= 1400"), *others[1:]]
    Path("edited.txt").write_text("\n".join([*formulas, *edited]))
    done = cli("fit", "ai4i", "--rules", "edited.txt", "--against", "first.json", "--out", "edited.json")
    second = load_model("edited.json")
    assert "not held out" in done.out
    assert second.n_rules_ == first.n_rules_
    assert "<= 1400" in second.rules_["rule"][2]
    assert second.rules_["support"][1] == (X[WEAR] > 235).sum()

    Path("required.txt").write_text(WORN)
    asked = ("--require", "required.txt", "--increasing", WEAR, "--positive", "1", "--cost", "5")
    done = cli("fit", "ai4i", *asked, "--no-validate", "--set", "max_evaluations=400", "--out", "final.json")
    assert done.status == 0, done.err
    final = load_model("final.json")
    assert final.rules_["rule"][1].startswith(WORN)
    assert final.score(X, read_table("ai4i").y) > 0.98
    rows = X.sample(1000, random_state=0)
    risks = np.array([final.predict_proba(rows.assign(**{WEAR: wear}))[:, 1] for wear in range(0, 254, 3)])
    assert np.diff(risks, axis=0).min() >= 0
    assert (risks[-1] - risks[0]).mean() > 0.1


def made_up_credit():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"Income": rng.gamma(4, 35, 4500).round(), "Seniority": rng.integers(25, size=4500)})
    table["Records"] = rng.choice(["no", "yes"], 4500, p=[0.8, 0.2])
    odds = 1 - table.Income / 90 - table.Seniority / 12 + 1.6 * (table.Records == "yes")
    return table.assign(Status=np.where(rng.logistic(size=4500) < odds, "bad", "good"))


def real_credit():
    return pd.read_csv(SHARED / "risk" / "credit.csv.gz").sample(frac=1, random_state=0)


@pytest.mark.parametrize("credit", [made_up_credit, pytest.param(real_credit, marks=needs_shared)])
def test_a_lender_fits_edits_refits_and_tests_on_new_rows(cli, credit):
    known, new = credit()[:3000], credit()[3000:]
    known.to_csv("known.csv", index=False)
    new.to_csv("new.csv", index=False)
    purpose = "--positive", "bad", "--cost", "5"
    cli("fit", "known.csv", *purpose, "--no-validate", "--out", "old.json")
    Path("rules.txt").write_text(re.sub(r"^Records .*\n", "", cli("show", "old.json").out, flags=re.MULTILINE))
    assert cli("fit", "known.csv", "--rules", "rules.txt", "--refit", *purpose, "--out", "edited.json").status == 0
    printed = cli("score", "edited.json", "new.csv", "--against", "old.json", "--page", "edited.html").out

    def cost(model):
        is_flagged, is_bad = model.predict(new) == "bad", new.Status == "bad"
        return np.mean(5 * (is_bad & ~is_flagged) + (is_flagged & ~is_bad))

    old, edited = load_model("old.json"), load_model("edited.json")
    assert "\nRecords " in old.describe()
    assert "\nRecords " not in edited.describe()
    assert f"the cost a row rose from {cost(old):.3f} to {cost(edited):.3f}" in printed
    assert f"its cost was {cost(edited):.3f} a row" in Path("edited.html").read_text()
    assert edited.predict_proba(known)[:, 0].mean() == pytest.approx(np.mean(known.Status == "bad"), abs=0.01)
