"""Given partitions, scikit-learn's splitters, tuning, and classifiers from outside."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from helpers import ROOT, mixed_table
from suffrage import CartClassifier, Dataset, Grid, UserError, read_table
from suffrage.experiments.evaluation.runs import execute

HEADER = "@relation r\n@attribute x real\n@attribute c {a, b}\n@inputs x\n@outputs c\n@data\n"
X, Y = mixed_table(120)
PLANT = Dataset("plant", X, Y)
LOG = Dataset("log", X, Y, times=np.arange(120)[::-1])
GROUPED = Dataset("grouped", X, Y, groups=np.arange(120) % 12)


def one_run(data, method="cart", protocol="split", seed=0):
    (run,) = Grid("s", [data], [method], [protocol], [seed]).runs()
    return run


def write_folds(folder, folds):
    for number, parts in enumerate(folds, start=1):
        for role, values in zip(("tra", "tst"), parts, strict=True):
            rows = "".join(f"{x}, {'ab'[int(x) % 2]}\n" for x in values)
            (folder / f"t-{len(folds)}-{number}{role}.dat").write_text(HEADER + rows)


def test_given_folds_are_the_files_own_in_the_order_of_their_numbers(tmp_path):
    values = np.arange(22) % 15 + 0.5  # with copies, in different folds
    folds = [(np.delete(values, test)[::-1], values[test]) for test in np.arange(22).reshape(11, 2)]
    write_folds(tmp_path, folds)
    run = one_run(tmp_path, protocol="given")
    splits = run.protocol.splits(run.data, 0)
    assert [[list(run.data.X.x[rows]) for rows in split] for split in splits] == [list(map(list, f)) for f in folds]
    assert list(np.hstack([test for _, test in splits])) == list(range(22))


def test_rows_that_only_training_files_have_are_never_tested(tmp_path):
    write_folds(tmp_path, [([2.5, 3.5, 2.7], [0.5, 1.5]), ([0.5, 1.5, 0.7], [2.5, 3.5])])
    assert [fold.n_train for fold in execute(one_run(tmp_path, protocol="given")).folds] == [3, 3]
    for protocols in (["cv"], ["cv", "given"], ["given", "cv"]):
        with pytest.raises(UserError, match="use the protocol given"):
            Grid("s", [tmp_path], ["cart"], protocols).runs()


def test_a_folder_with_a_file_missing_or_two_partitions_is_refused(tmp_path):
    folder = shutil.copytree(ROOT / "experiments" / "imbalanced" / "ring", tmp_path / "ring.v2")
    assert (read_table(folder).name, len(read_table(folder).y)) == ("ring.v2", 200)
    (folder / "ring-5-2tst.dat").rename(folder / "ring-10-2tst.dat")
    with pytest.raises(UserError, match="mixes the partitions"):
        read_table(folder)
    (folder / "ring-10-2tst.dat").unlink()
    with pytest.raises(UserError, match=r"ring-5-2tra\.dat has no"):
        read_table(folder)


def held_out_rows(run):
    return [list(test) for _, test in run.protocol.splits(run.data, run.seed)]


def test_a_splitter_takes_the_runs_seed_unless_it_has_its_own():
    entry = {"call": "sklearn.model_selection:ShuffleSplit", "n_splits": 3}
    expected = [list(test) for _, test in ShuffleSplit(3, random_state=7).split(X)]
    assert held_out_rows(one_run(PLANT, protocol=entry, seed=7)) == expected
    assert held_out_rows(one_run(PLANT, protocol=entry | {"random_state": 7})) == expected
    assert one_run(PLANT, protocol=entry).protocol.label == "ShuffleSplit(n_splits=3)"


def test_a_splitter_cannot_leak():
    for data, cause in ((LOG, "trains on the future"), (GROUPED, "one group on both sides")):
        with pytest.raises(UserError, match=cause):
            one_run(data, protocol=KFold(3))
    assert held_out_rows(one_run(LOG, protocol=TimeSeriesSplit(3)))[-1] == list(range(29, -1, -1))
    assert len(held_out_rows(one_run(GROUPED, protocol=GroupKFold(4)))) == 4
    run = one_run(pd.concat([X.assign(y=Y)] * 2), protocol=KFold(3))
    assert all(set(train % 120).isdisjoint(test % 120) for train, test in run.protocol.splits(run.data, 0))


class Spy(DummyClassifier):
    seen = []

    def fit(self, X, y):
        self.rows_ = X.index.to_numpy()
        return super().fit(X, y)

    def predict(self, X):
        self.seen.append((self.rows_, X.index.to_numpy()))
        return super().predict(X)


@pytest.mark.parametrize("data", [PLANT, LOG, GROUPED], ids=lambda data: data.name)
def test_tuning_sees_only_training_rows_and_respects_groups_and_time(data):
    Spy.seen.clear()
    data = Dataset("t", X[["heat"]], Y, data.groups, times=data.times)
    execute(one_run(data, {"method": Spy(), "tune": {"strategy": ["prior", "uniform"]}}))
    *inner, (train, _) = Spy.seen
    assert len(inner) == 6
    for fitted, tested in inner:
        assert {*fitted, *tested} <= set(train) and set(fitted).isdisjoint(tested)
        assert data.groups is None or set(data.groups[fitted]).isdisjoint(data.groups[tested])
        assert data.times is None or data.times[fitted].max() < data.times[tested].min()


def test_tuning_records_its_choice_with_the_size_and_the_model():
    plain = execute(one_run(PLANT, {"method": "cart", "max_depth": 2}))
    for method in (
        {"method": "cart", "tune": {"max_depth": [1, 2, 5]}},
        GridSearchCV(CartClassifier(), {"max_depth": [1, 2]}),
    ):
        tuned = execute(one_run(PLANT, method))
        assert tuned.folds[0].tuned == {"max_depth": 2} and tuned.model_text == plain.model_text
        assert tuned.folds[0].n_conditions == plain.folds[0].n_conditions == 2


def test_an_outside_classifier_gets_the_encoder_only_if_it_needs_it():
    assert execute(one_run(PLANT, LogisticRegression(max_iter=500))).metrics()["accuracy"] > 0.85
    steps = make_column_transformer((OneHotEncoder(), ["colour"]), ("passthrough", ["heat"]))
    assert execute(one_run(PLANT, make_pipeline(steps, LogisticRegression()))).metrics()["accuracy"] > 0.85
    one_gap = Dataset("t", X[["heat"]].drop(0).reindex(X.index), Y)
    assert len(execute(one_run(one_gap, LogisticRegression(), "cv")).folds) == 10


def test_required_arguments_come_from_the_parameters(cli):
    method = {"method": "sklearn.multiclass:OneVsRestClassifier", "estimator": {"call": "sklearn.svm:SVC", "C": 2}}
    assert execute(one_run("iris", method)).metrics()["accuracy"] > 0.9
    done = cli("fit", "iris", "--method", method["method"])
    assert done.status == 2 and "'estimator'" in done.err


def test_a_date_does_not_swamp_an_outside_classifier():
    dated = Dataset("t", X.assign(made=pd.Timestamp("2020") + pd.to_timedelta(np.arange(120) * 37 % 120, "D")), Y)
    assert execute(one_run(dated, LogisticRegression(max_iter=500))).metrics()["accuracy"] > 0.85


def test_an_inner_estimator_is_tuned_and_seeded_for_each_run():
    method = {"method": "sklearn.ensemble:BaggingClassifier", "estimator": "sklearn.svm:SVC", "n_estimators": 2}
    runs = Grid("s", ["iris"], [method | {"tune": {"estimator__C": [1e-4, 10]}}], ["split"], [0, 1]).runs()
    assert [run.estimator().estimator.random_state for run in runs] == [0, 1]
    assert execute(runs[0]).folds[0].tuned == {"estimator__C": 10}


def test_partitions_that_leak_or_lack_a_pair_are_refused(tmp_path):
    folder = shutil.copytree(ROOT / "experiments" / "imbalanced" / "ring", tmp_path / "ring")
    train, test = folder / "ring-5-2tra.dat", folder / "ring-5-2tst.dat"
    train.write_text(train.read_text() + test.read_text().splitlines()[-1] + "\n")
    with pytest.raises(UserError, match=r"1 rows of ring-5-2tst\.dat are in ring-5-2tra\.dat"):
        read_table(folder)
    train.unlink()
    test.unlink()
    with pytest.raises(UserError, match="both files of partition 2"):
        read_table(folder)
