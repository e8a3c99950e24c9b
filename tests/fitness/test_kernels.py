"""Each compiled kernel against a plain NumPy version."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import entropy

from helpers import bit_space, mixed_table, rule
from suffrage.fitness import compiled
from suffrage.fitness.bitsets import Rows, pack
from suffrage.fitness.entropy import best_cut
from suffrage.fitness.intervals import quantile_cuts, supervised_cuts
from suffrage.fitness.rule_scores import precision_recall
from suffrage.rules.assembly import rank_rules


@pytest.mark.parametrize("totals", [(1, 1), (63, 64, 65), (700, 3, 129)])
def test_counts_by_class(totals, rng):
    y = rng.permutation(np.repeat(range(len(totals)), totals))
    rows = Rows.of(y, len(totals))
    flags = rng.random((5, len(y))) < 0.4
    bitsets = np.array([pack(rows.arrange(row, False)) for row in flags])
    assert rows.count(bitsets).tolist() == [np.bincount(y[row], minlength=len(totals)).tolist() for row in flags]
    assert np.array_equal(rows.unpack(bitsets[0]), flags[0])


def test_a_rule_covers_the_rows_whose_bits_are_all_set(rng):
    space = bit_space(*mixed_table())
    strings = rng.random((50, space.length)) < 0.85
    covers = space.cover([rule(bits.tobytes()) for bits in strings])
    expected = strings[:, space.boundaries[:-1] + space.bin_of_cell].all(axis=2)
    assert np.array_equal([space.rows.unpack(cover) for cover in covers], expected)


def test_ranking_takes_new_rows_as_numpy_does(rng):
    space = bit_space(*mixed_table())
    y, rules = space.rows.y, [space.seed(row, rng) for row in range(40)]
    labels, covers = np.array([r.label for r in rules]), space.cover(rules)
    flags = np.array([space.rows.unpack(cover) for cover in covers])
    laplace = ((flags & (y == labels[:, None])).sum(axis=1) + 1) / (flags.sum(axis=1) + 2)
    left, kept = np.ones(len(y), dtype=bool), []
    for i in np.argsort(-laplace, kind="stable"):
        if 2 * np.sum(y[flags[i] & left] == labels[i]) > np.sum(flags[i] & left):
            kept.append(i)
            left &= ~flags[i]
    assert rank_rules(covers, labels, space.rows).kept == kept


def test_best_cut_is_the_best_of_all(rng):
    values, y, weights = np.sort(rng.integers(20, size=80)).astype(float), rng.integers(3, size=80), rng.random(80)

    def spread(part):
        return weights[part].sum() * entropy(np.bincount(y[part], weights[part]))

    gaps = np.flatnonzero(np.diff(values)) + 1
    savings = [spread(slice(None)) - spread(slice(gap)) - spread(slice(gap, None)) for gap in gaps]
    assert best_cut(values, y, weights, 3, 0) == (gaps[np.argmax(savings)], pytest.approx(max(savings)))


def test_cuts_follow_the_classes_or_else_the_quantiles():
    values = np.arange(120.0)
    assert sorted(supervised_cuts(values, np.repeat([0, 1, 2], [20, 70, 30]), 3, 8)) == [20, 90]
    assert supervised_cuts(values, np.arange(120) % 2, 2, 8) == []
    assert quantile_cuts(values, 4) == [30, 60, 90]


def test_precision_times_recall():
    assert precision_recall(30, 10, 20, 40) == pytest.approx(0.75 * 0.6)
    assert precision_recall(0, 0, 20, 40) == 0


def test_a_cached_kernel_is_compiled_again_when_a_helper_in_another_file_changes(tmp_path):
    folder = tmp_path / "package" / "fitness"
    folder.mkdir(parents=True)
    shutil.copy(compiled.__file__, folder)
    (folder / "outer.py").write_text(
        "from compiled import kernel\nfrom inner import inner\n"
        "@kernel\ndef outer():\n    return inner()\nprint(outer())"
    )
    for value in (1, 22):
        (folder / "inner.py").write_text(f"from compiled import helper\n@helper\ndef inner():\n    return {value}")
        assert int(subprocess.check_output([sys.executable, folder / "outer.py"])) == value
    assert list(folder.rglob("*.nbi"))
