"""A batch that has drifted is named in one line, and one from training's source passes quietly."""

import json
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from suffrage import DriftWarning, FuzzyRulesClassifier, Model, WrittenRulesClassifier, load_model
from suffrage.errors import UserError
from suffrage.model.storage import model_from_json
from suffrage.monitoring.drift import stability_index

RULES = """IF income is missing THEN bad
ELSE IF income <= 80 AND job = temp THEN bad
ELSE IF gain > 5 AND owner > 0.5 AND shop = s1 THEN bad
ELSE good"""


def rows(n, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "income": np.where(rng.random(n) < 0.09, np.nan, rng.normal(100, 20, n).round()),
            "job": rng.choice(["fixed", "temp", "none"], n, p=[0.6, 0.3, 0.1]),
            "gain": np.where(rng.random(n) < 0.9, 0, rng.exponential(10, n)),
            "owner": (rng.random(n) < 0.2).astype(int),
            "shop": ["s1", *(f"s{number}" for number in rng.integers(0, 900, n - 1))],
            "unused": rng.normal(size=n),
        }
    )


def fitted(n=1000):
    return WrittenRulesClassifier(RULES, positive_class="bad").fit(rows(n), np.resize(["bad", "good"], n)).model_


MODEL, NEW = fitted(), rows(500, seed=1)
GAPPY = NEW.assign(income=NEW.income.where(NEW.index < 50, np.nan).fillna(dict.fromkeys(range(50), 100)))


def test_the_index_is_the_usual_one():
    assert stability_index(np.array([50, 50]), np.array([8, 2])) == pytest.approx(0.3 * np.log(1.6) + 0.3 * np.log(2.5))


def test_the_note_names_what_moved_and_the_share_flagged():
    before, after = (np.mean(MODEL.predict(X) == "bad") for X in (rows(1000), GAPPY))
    note = MODEL.drift(GAPPY)
    assert f"'income' (the share that is missing went from {rows(1000).income.isna().mean():.0%} to 90%, PSI" in note
    assert "the score" in note
    assert note.endswith(f"the share flagged went from {before:.0%} to {after:.0%}")
    assert "job" not in note


@pytest.mark.parametrize("n_trained", [60, 1000])
def test_rows_from_the_same_source_pass_in_batches_of_any_size(n_trained):
    model = fitted(n_trained)
    notes = [model.drift(rows(n, seed)) for n in (1, 2, 5, 30, 200, 5000) for seed in range(1, 9)]
    assert not any(notes)
    assert model.drift(NEW[:0]) == ""


@pytest.mark.parametrize("n", [30, 500])
@pytest.mark.parametrize(
    ("column", "cells", "words"),
    [
        ("income", NEW.income + 25, "above"),
        ("gain", NEW.gain - 4, "below 0"),
        ("job", NEW.job.replace("fixed", "none"), "the share that is"),
        ("job", NEW.job.replace("fixed", "retired"), "the share that is"),
        ("owner", 1 - NEW.owner, "is 1 went"),
    ],
    ids=["number", "mostly zeros", "category", "new category", "flag"],
)
def test_a_shift_is_named(column, cells, words, n):
    note = MODEL.drift(NEW.assign(**{column: cells})[:n])
    assert repr(column) in note
    assert words in note


def test_a_slight_shift_or_an_unused_column_is_not_worth_a_note():
    many = rows(20000, seed=2)
    assert MODEL.drift(many.assign(income=many.income + 2, unused=99)) == ""


def test_python_warns_but_a_fit_does_not():
    with pytest.warns(DriftWarning, match="'income'"):
        MODEL.predict(GAPPY)
    X = rows(300)[["income", "gain"]].dropna().sort_values("income")
    with warnings.catch_warnings(action="error"):
        classifier = FuzzyRulesClassifier(positive_class=True, random_state=0).fit(X, X.income > 110)
        classifier.predict(X)
    assert "the share flagged went from" in classifier.drift(X[-60:])


def test_a_saved_model_gives_the_same_note():
    assert model_from_json(MODEL.to_json(), "saved", Model).drift(GAPPY) == MODEL.drift(GAPPY)


def test_damaged_counts_are_refused():
    document = json.loads(MODEL.to_json())
    document["model"]["answers"]["predicted"] = [1]
    with pytest.raises(UserError, match="damaged"):
        model_from_json(json.dumps(document), "saved", Model)


def test_an_older_file_and_a_model_of_recordings_stay_quiet(tmp_path):
    document = json.loads(MODEL.to_json()) | {"format_version": 3}
    content = document["model"]
    content["positive"] = content.pop("purpose")["positive"]
    del content["answers"]
    for seen in content["seen"]:
        del seen["histogram"]
    (tmp_path / "old.json").write_text(json.dumps(document))
    assert load_model(tmp_path / "old.json").drift(GAPPY) == ""
    assert replace(MODEL, recipe={"rate": 1}).drift(GAPPY) == ""


@pytest.mark.parametrize("command", ["predict", "score"])
def test_the_commands_say_it_once_and_keep_their_exit_status(cli, command):
    MODEL.save("model.json")
    for name, X in (("same.csv", NEW), ("moved.csv", GAPPY)):
        X.assign(shop="s1" if name == "moved.csv" else rows(1000).shop, y="bad").to_csv(name, index=False)
    same, moved = (cli(command, "model.json", name) for name in ("same.csv", "moved.csv"))
    assert "drifted" not in same.err
    assert moved.err.count("drifted") == 1
    assert "the share flagged went from" in moved.err
    assert moved.status == same.status == 0
