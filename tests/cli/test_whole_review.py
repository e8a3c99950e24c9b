"""A whole review of a model of machine failures, by the commands that an expert would type."""

from pathlib import Path

import numpy as np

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
