"""A held-out figure is a figure on new rows."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import mixed_table
from suffrage import Dataset, Grid, UserError, read_table
from suffrage.experiments.evaluation.runs import Run, execute
from suffrage.experiments.methods.competitors import Competitor
from suffrage.experiments.protocols import find_protocol


def accuracy(frame, **options):
    return execute(Run(read_table(frame, **options), Competitor("cart"), find_protocol("cv"))).metrics()["accuracy"]


def noise(rng, n=100, values=None, columns=5):
    cells = rng.normal(size=(n, columns)).round(3) if values is None else rng.choice(list(values), (n, columns))
    return pd.DataFrame(cells).add_prefix("x").assign(y=rng.choice(["p", "q"], n))


@pytest.mark.parametrize(("values", "columns"), [(None, 5), (None, 1), ("ab", 10), ("abc", 5), ("ab", 5)])
def test_copies_of_noise_score_as_noise(rng, values, columns):
    repeated = pd.concat([noise(rng, values=values, columns=columns)] * 4)
    assert accuracy(repeated) < 0.65 < accuracy(repeated, group="none")


@pytest.mark.parametrize("form", ["flags", "one-hot", "redundant"])
def test_rows_that_repeat_by_chance_are_independent(rng, form):
    flags = pd.DataFrame(rng.integers(4 if form == "one-hot" else 2, size=(600, 3))).add_prefix("x")
    odd = (flags.sum(axis=1) % 2 == 1) ^ (rng.random(600) < 0.05)
    X = {"flags": flags, "one-hot": pd.get_dummies(flags.astype(str)), "redundant": flags.assign(z=1 - flags.x0)}[form]
    assert read_table(X.assign(y=odd)).groups is None and accuracy(X.assign(y=odd)) > 0.9


def test_copies_in_two_named_groups_do_not_meet(rng):
    data = read_table(pd.concat([noise(rng)] * 2).assign(site=rng.integers(4, size=200)), "y", group="site")
    for train, test in find_protocol("cv").splits(data, 0):
        assert set(train % 100).isdisjoint(test % 100) and set(data.groups[train]).isdisjoint(data.groups[test])


COUNTERS = {
    "from 140": lambda rng: 140 + np.arange(200),
    "down": lambda rng: 9000 - np.arange(200),
    "in tens": lambda rng: 10 * np.arange(200) + 5,
    "with gaps": lambda rng: np.sort(rng.choice(1000, 200, replace=False)),
    "in blocks": lambda rng: np.r_[1000:1100, 5000:5100],
    "shuffled": lambda rng: 140 + rng.permutation(200),
}
MEASUREMENTS = {
    "ages": lambda rng: np.sort(rng.integers(18, 200, 200)),
    "prices": lambda rng: np.sort(rng.integers(10**6, size=200)),
    "lengths": lambda rng: np.sort(rng.normal(size=200)),
    "grams": lambda rng: np.sort(rng.normal(5000, 300, 200).round()),
}


@pytest.mark.parametrize("kind", [*COUNTERS, *MEASUREMENTS])
@pytest.mark.parametrize("times", [1, 3])
def test_a_counter_is_left_out_and_a_sorted_measurement_is_kept(rng, kind, times):
    frame = noise(rng, 200).sort_values("y").assign(n=(COUNTERS | MEASUREMENTS)[kind](rng))
    frame.loc[frame.index[7], "y"] = None
    assert ("n" in read_table(pd.concat([frame] * times), "y").X) == (kind in MEASUREMENTS)


@pytest.fixture
def log(rng):
    return noise(rng, 120).assign(at=pd.date_range("2025", periods=40, freq="D").repeat(3), machine=list("abc") * 40)


@pytest.mark.parametrize("protocol", ["cv", "repeated-cv", "split"])
@pytest.mark.parametrize("order", ["forward", "backward", "by machine", "by class", "named", "counted", "grouped"])
def test_a_log_is_tested_on_its_future(log, order, protocol):
    frame, options = {
        "forward": (log, {}),
        "backward": (log[::-1], {}),
        "by machine": (log.sort_values(["machine", "at"]), {}),
        "by class": (log.sort_values(["y", "at"]), {}),
        "named": (log.sample(frac=1, random_state=0), {"time": "at"}),
        "counted": (log.assign(at=log["at"].dt.day_of_year / 2), {"time": "at"}),
        "grouped": (log, {"group": "machine"}),
    }[order]
    data, at = read_table(frame, "y", **options), frame["at"].to_numpy()
    splits = find_protocol(protocol).splits(data, 0)
    assert "at" not in data.X and all(at[train].max() < at[test].min() for train, test in splits)
    assert len(splits) == len({tuple(test) for _, test in splits}) > (protocol != "split")
    assert order != "grouped" or all(set(data.groups[a]).isdisjoint(data.groups[b]) for a, b in splits)


def test_many_machines_with_a_few_readings_each_are_a_log(rng):
    starts = pd.Timestamp("2025") + pd.to_timedelta(rng.integers(300, size=40).repeat(3) + [0, 1, 2] * 40, "D")
    assert read_table(noise(rng, 120).assign(at=starts, machine=np.arange(120) // 3), "y").times is not None


def test_an_unordered_date_is_a_feature_and_a_log_can_be_turned_off(log):
    for data in (read_table(log.sample(frac=1, random_state=0), "y"), read_table(log, "y", time="none")):
        assert "at" in data.X and data.times is None
    with pytest.raises(UserError, match="dates, times or numbers"):
        read_table(log, "y", time="machine")


def test_the_output_says_which_validation_it_used(cli, log):
    log.to_csv("log.csv", index=False)
    assert "forward validation" in cli("fit", "log.csv", "--target", "y", "--method", "cart").out
    assert "forward validation" in cli("compare", "log.csv", "--target", "y", "--method", "cart", "--jobs", 1).out


def test_a_grouped_split_is_as_near_as_the_groups_allow():
    data = Dataset("t", pd.DataFrame({"x": range(120)}), pd.Series(["a"] * 60 + ["b"] * 60), np.arange(120) // 30)
    result = execute(Run(data, Competitor("cart"), find_protocol("split")))
    assert (result.metrics()["n_train"], result.metrics()["n_test"]) == (90, 30) and "90 rows" in result.validation


def test_the_share_can_be_set(cli):
    (record,) = json.loads(cli("compare", "iris", "--method", "cart", "--share", 0.8, "--jobs", 1, "--json").out)
    assert (record["protocol"], record["n_train"], record["n_test"], record["n_folds"]) == ("split-80", 120, 30, 1)


def test_a_report_never_tests_one_classs_recall_against_anothers(cli):
    X, y = mixed_table()
    for positive, methods in (("faulty", ["cart", "threshold-tree"]), ("fine", ["cart", "soft-tree"])):
        table = {"data": X.assign(y=y), "name": "plant", "positive": positive}
        Grid("study", [table], methods, [{"name": "cv", "folds": 3}]).run(jobs=1)
    cli("report", "study")
    assert cli("report", "study", "--metric", "recall").status == 0
    tests = pd.read_csv("results/study/cv-3-tests-recall.csv", index_col="competitor")
    assert list(tests.loc["soft-tree", ["plant [positive: faulty] p", "plant [positive: fine] p"]].isna()) == [
        True,
        False,
    ]
    assert pd.isna(tests.loc["threshold-tree [positive: faulty]", "plant [positive: fine] p"])
    assert Path("results/study/cv-3-accuracy.csv").exists()


@pytest.mark.parametrize("none", [None, "none"])
def test_an_explicit_positive_class_of_none_wins(none):
    methods = ["rule-list", {"method": "rule-list", "positive_class": none}]
    aiming, plain = Grid("study", [{"path": "iris", "positive": "Iris-setosa"}], methods).runs()
    assert (aiming.label, aiming.estimator().positive_class) == ("rule-list [positive: Iris-setosa]", ["Iris-setosa"])
    assert plain.estimator().positive_class is None and plain.positive_names == ["Iris-setosa"]
