from pathlib import Path

import pandas as pd
import pytest
from deap import tools
from pytest import approx
from sklearn.dummy import DummyClassifier

from suffrage import Grid, load_curves, load_runs, write_report
from suffrage.experiments.evaluation.curves import logbook_figures, mean_curves
from suffrage.experiments.evaluation.results import Fold, Result
from suffrage.tables import Table, best_cells


def test_a_users_statistics_become_numbers_with_safe_names():
    logbook = tools.Logbook()
    for gen in range(2):
        logbook.record(gen=gen, size={"max": 3 + gen}, spread=[1, 2], best="a rule", accuracy=0.5, **{">50K": gen})
    assert logbook_figures(logbook) == {
        "size_max": [3, 4],
        "spread_0": [1, 1],
        "spread_1": [2, 2],
        "logbook_accuracy": [0.5, 0.5],
        "_50K": [0, 1],
    }


class LogsEveryTenth(DummyClassifier):
    def fit(self, X, y):
        self.logbook_ = tools.Logbook()
        for gen in (10, 20, 30):
            self.logbook_.record(gen=gen, best=gen / 100)
        return super().fit(X, y)


def test_a_logbooks_own_generations_are_kept(client):
    (record,) = Grid("own", ["iris"], [LogsEveryTenth()], [{"name": "cv", "folds": 2}], seeds=[0]).run(jobs=1)
    assert load_curves("own").set_index("generation").best.to_dict() == approx({10: 0.1, 20: 0.2, 30: 0.3})
    assert [point.step for point in client.get_metric_history(record.run_id, "generation/best")] == [10, 20, 30]
    assert "stop_reason" not in record.tags


def test_folds_that_logged_other_generations_are_aligned():
    folds = [{"gen": [0, 5, 10], "best": [0, 2, 4]}, {"gen": [0, 7], "best": [0, 6]}]
    assert mean_curves(folds) == {"gen": [0, 5, 7, 10], "best": [0, 1, 4, 5]}


def test_a_gen_that_repeats_is_an_ordinary_figure():
    logbook = tools.Logbook()
    for gen in (0, 0, 1):
        logbook.record(gen=gen)
    assert logbook_figures(logbook) == {"logbook_gen": [0, 0, 1]}


def test_hypervolume_ignores_dominated_and_huge_models():
    fold = Fold([[1, 0], [0, 1]], 2, 0.0, front=[[0, 0.5], [10, 0.9], [20, 0.8], [60, 1.0]])
    assert Result(["a", "b"], [fold], 0.5).metrics()["hypervolume"] == approx((10 * 0.5 + 40 * 0.9) / 50)


def test_latex_has_data_sets_as_rows_and_the_best_in_bold():
    rows = [[f"m{n}", f"{90 + n}.0 ± 1.0"] for n in range(7)]
    latex = Table("Accuracy", ["competitor", "iris"], rows, best={(6, 1)}, tables_across=True).latex("cv-accuracy")
    assert r"data set & m0 & m1 & m2 & m3 & m4 & m5 \\" in latex
    assert r"iris & \textbf{96.0 $\pm$ 1.0} \\" in latex
    assert r"\label{tab:cv-accuracy}" in latex
    assert best_cells([["iris", "2.0 ± 1", "-", "2.0", "3.0"]], 1, -1) == {(0, 1), (0, 3)}


@pytest.mark.filterwarnings("ignore::suffrage.errors.DoubtWarning")
def test_the_search_is_reported(cli, client):
    methods = [{"method": "suffrage-ga", "population_size": 20, "generations": [2, 8]}]
    records = Grid("study", ["iris"], methods, [{"name": "cv", "folds": 3}], seeds=[0, 1]).run(jobs=1)
    runs, curves = load_runs("study").set_index("run_id"), load_curves("study")
    spent = [fold.logbook["evaluations"] for fold in records[0].result.folds]
    assert runs.evaluations[records[0].run_id] == approx(sum(spent) / 3)
    assert len(curves) == 2 * (3 + 9)
    assert records[0].tags["stop_reason"] == "generations in 3 of 3"
    assert dict(curves.groupby("run_id").share_covered.last()) == approx(dict(runs.share_covered))

    first = write_report("study", metric="mean_fitness")
    done = cli("report", "study", "--metric", "share_covered", "--against", "evaluations", "--all-plots")
    page = Path(done.out.strip()).read_text()
    assert sorted(file.name for file in Path("results/study/plots-mean_fitness").iterdir()) == [
        "cv-3-accuracy-against-size-iris.pdf",
        "cv-3-mean_fitness-against-generations-iris.pdf",
    ]
    assert first.exists()
    assert Path("results/study/cv-3-tests-mean_fitness.csv").exists()
    assert len(client.search_runs(["1"], "run_name LIKE 'report-%'")) == 2
    assert "The budgets are unequal" in page
    plot = Path("results/study/plots-share_covered/cv-3-suffrage-ga-rows-covered-by-evaluations-iris.csv")
    assert plot.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert b"/Type3" not in plot.with_suffix(".pdf").read_bytes()
    last, longer = pd.read_csv(plot).iloc[-1], runs[runs.generations == 8]
    assert last["evaluations"] == approx(longer.evaluations.mean())
    assert last["lowest seed"] == approx(100 * longer.share_covered.min())
