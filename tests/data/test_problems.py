"""The classic problems."""

import io

import numpy as np
import pandas as pd
import pytest

from suffrage import Grid, UserError, read_table
from suffrage.experiments.studies.sources import read_source


def test_a_multiplexers_class_is_the_bit_that_its_address_names():
    data = read_table("multiplexer:20")
    assert (data.X.shape, data.test.X.shape) == ((2000, 20), (10_000, 20))
    for bits, label in zip(data.X.to_numpy(int)[:50], data.y, strict=False):
        assert label == str(bits[4 + int("".join(map(str, bits[:4])), 2)])


@pytest.mark.parametrize(("name", "shape"), [("multiplexer:11", (2048, 11)), ("parity:5of10", (1024, 10))])
def test_a_small_problem_is_its_whole_truth_table(name, shape):
    data = read_table(name)
    assert data.X.drop_duplicates().shape == shape
    assert (data.y == "1").mean() == 0.5
    assert data.test is None


def test_parity_counts_only_the_first_bits():
    data = read_table("parity:3of20")
    assert (data.y.astype(int) == data.X[["b0", "b1", "b2"]].sum(axis=1) % 2).all()


@pytest.mark.parametrize(("number", "rows", "positives"), [(1, 124, 216), (2, 169, 142), (3, 122, 228)])
def test_the_monks_have_their_published_sizes(number, rows, positives):
    data = read_table(f"monk:{number}")
    assert len(data.X.drop_duplicates()) == rows
    assert len(data.test.y) == 432
    assert (data.test.y == "1").sum() == positives


@pytest.mark.parametrize("seed", range(4))
def test_monk_3_has_six_flipped_labels_as_the_published_file_does(seed):
    noisy, clean = read_table(f"monk:3,seed={seed}"), read_table(f"monk:3,seed={seed},noise=0")
    assert noisy.X.equals(clean.X)
    assert (noisy.y != clean.y).sum() == 6


def test_only_the_training_labels_are_noisy():
    def share_wrong(data):
        return np.mean((data.X[["s0", "s1", "s2"]] == "1").sum(axis=1) % 2 != data.y.astype(int))

    assert share_wrong(read_table("epistasis:3of50")) == pytest.approx(0.1, abs=0.03)
    assert share_wrong(read_table("epistasis:3of50,noise=0.3")) == pytest.approx(0.3, abs=0.04)
    assert share_wrong(read_table("epistasis:3of50").test) == 0


def test_a_name_fixes_the_rows_and_takes_settings():
    assert read_table("parity:4of9,rows=100").X.equals(read_table("parity:4of9, rows=100, seed=0").X)
    assert not read_table("parity:4of9,rows=100").X.equals(read_table("parity:4of9,rows=100,seed=1").X)
    assert read_table("monk:1,test").X.equals(read_table("monk:1").test.X)
    assert list(read_source("monk:1", drop=["a3"]).test.X) == ["a1", "a2", "a4", "a5", "a6"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("multiplexer:21", "has 6, 11, 20"),
        ("parity:7of5", "as in parity:5of10"),
        ("monk:4", "monk:1, monk:2 and monk:3"),
        ("epistasis:3of50,size=4", "no setting"),
        ("epistasis:3of50,noise=0.9", "noise"),
        ("parity:2of1000,rows=999999", "past the limit"),
        ("parity:4,test", "whole truth table"),
        ("multiplexer:11,seed=1", "no seed changes"),
        ("multiplexor:20", "such as multiplexer:20, parity:5of10"),
        ("monk", "such as multiplexer:20, parity:5of10"),
    ],
)
def test_a_wrong_name_says_what_would_do(name, message):
    with pytest.raises(UserError, match=message):
        read_table(name)


def test_a_seed_may_choose_the_noise_in_a_truth_table():
    assert not read_table("parity:6,noise=0.2,seed=1").y.equals(read_table("parity:6,noise=0.2").y)


def test_a_mistake_names_the_problem():
    with pytest.raises(UserError, match=r"^monk:1: unknown column 'a7'"):
        read_table("monk:1", drop=["a7"])


def test_the_commands_take_a_problem_and_fit_uses_its_test_set(cli):
    done = cli("fit", "multiplexer:20", "--method", "evolved-tree", "--out", "m.json")
    assert "10,000 held-out rows" in done.out
    assert "100.0%" in cli("score", "m.json", "multiplexer:20,test").out
    assert len(pd.read_csv(io.StringIO(cli("predict", "m.json", "multiplexer:20,rows=30").out))) == 30
    assert "monk:1: it lacks columns" in cli("score", "m.json", "monk:1").err


def test_a_grid_takes_a_problem():
    (run,) = Grid("problems", datasets=["monk:2"], methods=["cart"], protocols=["test"]).runs()
    assert run.data.name == "monk:2"
    assert len(run.data.test.y) == 432
    with pytest.raises(UserError, match="sample it, as multiplexer:6,rows=500"):
        Grid("problems", datasets=["multiplexer:6"], methods=["cart"], protocols=["test"]).runs()


@pytest.mark.parametrize("name", ["multiplexer:11", "parity:3of10", "monk:2,test"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_truth_table_in_order_is_not_dependent(name, step):
    data = read_table(name)
    table = pd.concat([data.X.iloc[:, ::step], data.y], axis=1)[::step]
    assert read_table(table).dependences == []
