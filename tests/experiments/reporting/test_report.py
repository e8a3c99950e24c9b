import csv
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from suffrage import Grid, read_table
from suffrage.experiments.reporting.plots import front_of, numeric_axes
from suffrage.experiments.reporting.significance import ranking_table
from suffrage.experiments.reporting.statistics import corrected_t_test, holm, rank_competitors, wilcoxon
from suffrage.experiments.sorting import natural
from suffrage.tables import Table

ODD = r"<b>&_%"


def test_the_corrected_t_test():
    # Mean 2 and variance 1, so t = 2 / sqrt(1/3 + 1/2). With 2 degrees of freedom, p = 1 - t / sqrt(t^2 + 2).
    assert corrected_t_test(np.array([1.0, 2, 3]), 0.5) == approx(1 - (4.8 / 6.8) ** 0.5)
    differences = np.array([0.1, -0.3, 0.4, 0.2, 0.5])
    assert corrected_t_test(differences, 0) == approx(stats.ttest_1samp(differences, 0).pvalue)
    assert corrected_t_test(np.zeros(5), 0.1) == 1


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_friedman_and_the_critical_difference():
    # Rank sums 5, 8 and 11 give 12 / 48 x 210 - 48. Nemenyi's q for three is 2.343 (Demsar 2006).
    ranking = rank_competitors(pd.DataFrame([[3, 2, 1], [3, 2, 1], [3, 1, 2], [2, 3, 1]], columns=list("abc")))
    assert (ranking.statistic, ranking.p) == approx((4.5, 0.125))  # as in the exact tables
    assert dict(ranking.ranks) == {"a": 1.25, "b": 2, "c": 2.75}
    assert ranking.critical_difference == approx(2.343 * (12 / 24) ** 0.5, abs=1e-3)


def test_wilcoxon():
    # Of the 64 ways to sign six ranks, three have a sum of at most 2.
    assert wilcoxon(np.array([1.0, -2, 3, 4, 5, 6, 0])) == approx((19, 2, 2 * 3 / 64))
    assert wilcoxon(np.array([1e-14, 0])) == (0, 0, 1)


def test_the_pairs_that_differ_are_named():
    ranking = rank_competitors(pd.DataFrame([[3, 2, 1]] * 8, columns=list("abc")))
    assert ranking_table(ranking, "AUC").findings == ["a ranks significantly above c."]


def test_axes_are_numbers():
    labels = [f"m (d={value}, k=a)" for value in (-3, 1e-05, 0.25, 0.5, 1, 2, 16)]
    assert sorted([*labels[3:], *labels[:3]], key=natural) == labels
    assert numeric_axes([*labels[-2:], "m (d=2, k=b)"]) == {"d": {"m (d=…, k=a)": {2: labels[-2], 16: labels[-1]}}}


def test_the_front():
    sizes, merits = (
        pd.Series({"a": 5, "b": 1, "c": 5, "d": 9}),
        pd.Series({"a": 90, "b": 60, "c": 80, "d": 90, "e": 99}),
    )
    assert front_of(sizes, merits) == ["b", "a"]


def test_the_report(cli, client):
    iris = read_table("iris")
    frame = iris.X.assign(kind=iris.y.replace("Iris-setosa", "<script>"))
    datasets = [{"data": frame[start::3], "name": name} for start, name in enumerate(["=1+1", "$a_{", "c"])]
    methods = [
        {"method": "cart", "max_depth": 1, "label": ODD},
        {"method": "threshold-tree", "generations": 2, "population_size": [5, 10]},
    ]
    records = Grid("study", datasets, methods, ["cv", "train", "split"]).run(jobs=1)
    page = Path(cli("report", "study").out.strip()).read_text()
    assert "<b>" not in page and "<script>" not in page and "&lt;b&gt;&amp;_%" in page and "http" not in page[:3000]
    for part in (
        "Critical-difference",
        "Accuracy against size",
        "by generation",
        "Accuracy % against population_size",
        "Held-out accuracy by evaluations",
        "Held-out accuracy by seconds",
        "are not tested",
        "Too few folds",
        "there are 3, and even a win on each is significant only from 7",
    ):
        assert part in page
    header, first, *_ = csv.reader(Path("results/study/cv-accuracy.csv").read_text().splitlines())
    assert header[2] == "'=1+1" and first[0] == ODD
    assert float(first[2]) == approx(100 * records[0].metrics["accuracy"])
    assert f"<td>{100 * records[0].metrics['accuracy']:.1f} ± {float(first[6]):.1f}</td>" in page
    ours, theirs = (np.array([fold["accuracy"] for fold in records[i].result.fold_metrics()]) for i in (1, 0))
    tests = pd.read_csv("results/study/cv-tests.csv")
    assert tests["'=1+1 difference"][0] == approx(100 * np.mean(ours - theirs))
    assert tests.losses.sum() == 0 < tests.wins.sum() and "(generations=2, population_size=5) is better than" in page
    assert all(f'id="{target}"' in page for target in re.findall('href="#(.*?)"', page)) and 'href="#' in page
    assert not Path("results/study/train-tests.csv").exists() and not Path("results/study/train-ranks.csv").exists()
    (report,) = client.search_runs(["1"], "run_name = 'report'")
    assert "report.html" in {file.path for file in client.list_artifacts(report.info.run_id)}
    for mistake, cause in (("--baseline=threshold-tree", "population_size=5"), ("--metric=recall", "no finished run")):
        assert cause in cli("report", "study", mistake).err
    assert "Did you mean 'study'" in cli("report", "studdy").err


def test_too_few_tables_is_said_and_the_metric_can_be_chosen(cli):
    Grid("study", ["iris"], [{"method": "cart", "max_depth": [2, 9]}]).run(jobs=1)
    done = cli("report", "study", "--metric", "n_rules", "--baseline", "cart (max_depth=9)")
    assert "Too few tables" in Path(done.out.strip()).read_text()
    assert pd.read_csv("results/study/cv-tests-n_rules.csv").wins[0] == 1


def test_latex_keeps_text_as_text(tmp_path):
    rows = [[ODD, "1 ± 2"], [r"[x]\input{y}~^#$|", "é"]]
    table = Table(ODD, ["a", "b"], rows, note=ODD, best={(0, 1)}, marks={(0, 1): "+", (1, 1): "-"}, legend=ODD)
    assert r"\textless{}b\textgreater{}\&\_\%" in table.latex() and r"\input" not in table.latex()
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    (tmp_path / "t.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{table.latex()}\end{{document}}")
    assert subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True).returncode == 0
