"""The histograms that a model keeps, and a scorecard's picture of them."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from scorecards import random_model, table

from suffrage import UserError, WrittenRulesClassifier, load_model
from suffrage.data.columns import UNSEEN, Column
from suffrage.data.weighing import Weighing
from suffrage.model.histograms import histogram_of
from suffrage.monitoring.summary import with_seen

NUMBER = Column("x", "numeric")


def written(text):
    return WrittenRulesClassifier(text).fit(*table()).model_


def picture(model, folder):
    model.draw(folder / "m.svg")
    return ElementTree.parse(folder / "m.svg").getroot()


def texts_in(svg):
    return [text.text for text in svg.iterfind("{*}text")]


@pytest.mark.parametrize("seed", range(8))
def test_bins_hold_about_equal_shares_between_round_edges(seed):
    histogram = histogram_of(np.random.default_rng(seed).lognormal(7, 1, 2000), NUMBER)
    assert len(histogram.counts) == 10
    assert histogram.shares[:-1].min() > 0.04
    assert histogram.shares.max() < 0.16
    assert all(edge == float(f"{edge:.2g}") for edge in histogram.edges)


@pytest.mark.parametrize("common", [-5, 999])
def test_a_common_value_leaves_the_other_values_their_own_bins(common):
    histogram = histogram_of(np.append(np.full(800, common), np.arange(200.0)), NUMBER)
    assert max(histogram.counts) == 800
    assert min(histogram.counts) >= 20


def test_each_of_a_few_values_has_a_bin():
    histogram = histogram_of(np.array([0.0] * 98 + [1, np.nan]), NUMBER)
    assert histogram.shares.tolist() == [0.98, 0.01, 0.01]
    assert histogram.n_rows == 100


@pytest.mark.parametrize("values", [[np.nan] * 3, [7.0] * 3, [-1.7e308, 0, 1.7e308], [-np.inf, 1, np.inf]])
def test_any_column_has_a_histogram(values):
    assert histogram_of(np.array(values), NUMBER).n_rows == 3


def test_new_rows_are_counted_in_the_same_bins():
    numbers = histogram_of(np.array([0.0, 1.0]), NUMBER)
    categories = histogram_of(np.array([0.0, 1.0]), Column("x", "nominal", ("a", "b")))
    assert numbers.of(np.array([-9, 0.5, 9, np.nan])).shares.tolist() == [0.5, 0.25, 0.25]
    assert categories.of(np.array([1, 1, UNSEEN, np.nan])).shares.tolist() == [0, 0.5, 0.25, 0.25]


def test_a_formula_keeps_its_histogram_and_raises_no_doubts(tmp_path):
    text = "LET unused = owner * income\nLET both = income + owner\nPOINTS FOR bad\nboth 0: -1  100: +1"
    written(text).save(tmp_path / "m.json")
    model, X = load_model(tmp_path / "m.json"), table()[0]
    assert [model.all_columns[seen.column].name for seen in model.seen] == ["income", "owner", "both"]
    assert (
        model.seen[-1].histogram.n_gaps == (X.income.mask(X.income == 9999) + X.owner).isna().sum()
    )  # a code is a gap
    assert model.doubts(X.head(1).assign(income=1e12, owner=1))[0] == "a value far out of range in column 'income'"


def test_augmented_rows_are_left_out():
    model, X, _ = random_model(0)
    assert with_seen(model, model.encode(X), model.tested, Weighing.of(50)).seen[0].histogram.n_rows == 50


def test_a_histogram_that_does_not_fit_its_column_is_refused(tmp_path):
    document = json.loads(written("POINTS FOR bad\njob fixed: +1").to_json())
    document["model"]["seen"][0]["histogram"]["counts"].pop()
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(UserError, match="is damaged"):
        load_model(tmp_path / "m.json")


def test_the_picture_has_each_knot_group_and_rule(tmp_path):
    rule = "IF owner = 1 AND income > 5 THEN +2.4 ELSE -0.1"
    model = written(f'POINTS FOR bad\nincome 10: +1.6  160: -0.6\njob "<5": +0.7  any other: -0.2\n{rule}')
    assert {"income", "160", "+1.6", "missing", "<5", "any other", "+0.7", rule} <= {
        *texts_in(picture(model, tmp_path))
    }


def test_all_bars_are_on_one_scale(tmp_path):
    svg = picture(written("POINTS FOR bad\njob fixed: +0.5\nowner 0: 0  1: +2"), tmp_path)
    bars = [shape.get("points").replace(",", " ").split()[1::2] for shape in svg.iterfind("{*}polygon")]
    assert sorted({np.ptp(np.array(bar, dtype=float)) for bar in bars}) == [0, 22, 88]


@pytest.mark.parametrize("seed", range(8))
def test_every_scorecard_is_drawn_within_the_page_with_or_without_histograms(seed, tmp_path):
    model = random_model(seed)[0]
    for one in (model, replace(model, seen=tuple(replace(seen, histogram=None) for seen in model.seen))):
        svg = picture(one, tmp_path)
        corners = [point.split(",") for shape in svg for point in shape.get("points", "").split()]
        assert np.min(np.array(corners, dtype=float)) >= 0
        assert (np.array(corners, dtype=float) <= np.array(svg.get("viewBox").split()[2:], dtype=float)).all()


def test_a_scorecard_without_lines_is_drawn(tmp_path):
    assert texts_in(picture(written("POINTS FOR bad"), tmp_path)) == ["POINTS FOR bad, starting from 0"]
