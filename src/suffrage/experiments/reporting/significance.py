"""A comparison's tests as tables, with their findings in words. Where there is no test, a sentence says why."""

from itertools import combinations
from typing import Any

import numpy as np

from suffrage.experiments.reporting.comparison import Comparison
from suffrage.experiments.reporting.scoring import Scoring
from suffrage.experiments.reporting.statistics import (
    ALPHA,
    FEWEST_COMPETITORS,
    FEWEST_FOLDS,
    FEWEST_TABLES,
    Ranking,
    corrected_t_test,
    holm,
    rank_competitors,
    wilcoxon,
)
from suffrage.tables import Table

UNEQUAL_BUDGET = 1.1  # a search stops at the end of a generation, so equal budgets still differ a little


def _words(comparison: Comparison) -> tuple[str, str]:
    """For a win and for a loss. Whether more of a logbook's figure is better is for the reader to say."""
    if not comparison.shown.of_search:
        return "better", "worse"
    return ("higher", "lower") if comparison.shown.sign > 0 else ("lower", "higher")


def budgets(comparison: Comparison, baseline: str) -> tuple[str, list[str]]:
    """A note of the evaluations that the baseline and other variants of its method used, and a warning if unequal."""
    variants = [name for name, method in comparison.methods.items() if method == comparison.methods.get(baseline)]
    spent = comparison.means(Scoring.of("evaluations"))[variants].dropna(axis=1, how="all")
    if baseline not in spent or spent.shape[1] < 2 or comparison.scoring.name == "evaluations":
        return "", []
    note = "; ".join(f"{name} {mean:,.0f}" for name, mean in spent.mean().items())
    ratios = spent.div(spent[baseline], axis=0)
    unequal = [name for name, own in ratios.items() if max(own.max(), 1 / own.min()) > UNEQUAL_BUDGET]
    used = ", ".join(f"{name} used {spent[name].mean():,.0f}" for name in unequal)
    warning = (
        f"The budgets are unequal: {baseline} used {spent[baseline].mean():,.0f} evaluations a fit, and {used}. "
        "Give them one max_evaluations, and generations enough to reach it."
    )
    return f" Mean evaluations a fit: {note}.", [warning] * bool(unequal)


def _against(comparison: Comparison, baseline: str, table: str) -> dict[str, tuple[float, float]]:
    """Each competitor's mean difference from the baseline on the folds that both ran, and Holm's p."""
    theirs, found = comparison.folds(table, baseline), {}
    for competitor in comparison.competitors:
        own = comparison.folds(table, competitor) if competitor != baseline else {}
        differences = np.array([value - theirs[fold] for fold, value in own.items() if fold in theirs])
        if len(differences) >= FEWEST_FOLDS:
            folds = [fold for run in comparison.cells[table, competitor] for fold in run.result.folds]
            ratio = sum(np.sum(fold.confusion) for fold in folds) / sum(fold.n_train for fold in folds)
            found[competitor] = differences.mean(), corrected_t_test(differences, ratio)
    adjusted = holm([p for _, p in found.values()])
    return {name: (difference, p) for (name, (difference, _)), p in zip(found.items(), adjusted, strict=True)}


def wins(comparison: Comparison, baseline: str) -> Table | str:
    """Wins, ties and losses against the baseline, table by table."""
    shown, tables, baselines = comparison.shown, comparison.tables, comparison.baselines(baseline)
    if comparison.kind.untestable:
        return comparison.kind.untestable
    if not baselines or len(comparison.competitors) < 2:
        return f"A t-test needs runs of the baseline, {baseline}, and of another competitor."
    tests = [_against(comparison, baselines.get(table, baseline), table) for table in tables]
    if not any(tests):
        return (
            f"Too few folds for a t-test, which needs {FEWEST_FOLDS} in common with the baseline; add seeds, "
            "or check that both competitors have this metric."
        )
    header, rows, findings = ["competitor", "wins", "ties", "losses"], [], []
    numbers: list[list[Any]] = [[*header, *(f"{table} {what}" for table in tables for what in ("difference", "p"))]]
    for competitor in (name for name in comparison.competitors if name not in baselines.values()):
        cells, figures = [], []
        verdicts: dict[str, list[str]] = {"win": [], "tie": [], "loss": []}
        for table, test in zip(tables, tests, strict=True):
            difference, p = test.get(competitor, (np.nan, np.nan))
            figures += [shown.scale * difference, p]
            if competitor not in test:
                cells.append("too few folds" if (table, competitor) in comparison.cells else "-")
                continue
            direction = "win" if shown.sign * difference > 0 else "loss"
            verdict = "tie" if p >= ALPHA else direction
            verdicts[verdict].append(table)
            cells.append(f"{verdict} ({shown.scale * difference:+.{shown.digits}f}, p={p:.2g})")
        rows.append([competitor, *(str(len(names)) for names in verdicts.values()), *cells])
        numbers.append([competitor, *map(len, verdicts.values()), *figures])
        for verdict, word in zip(("win", "loss"), _words(comparison), strict=True):
            if verdicts[verdict]:
                findings.append(f"{competitor} is {word} than {baseline} on {', '.join(verdicts[verdict])}.")
    note = f"Corrected resampled t-test at {ALPHA}, with Holm's correction over the competitors on each table."
    findings = findings or [f"No competitor differs significantly from {baseline} on any one table."]
    title = f"{comparison.scoring.title} against {baseline}, table by table"
    spent, unequal = budgets(comparison, baseline)
    header += tables
    return Table(title, header, rows, 1, note + spent, [*findings, *unequal], numbers, tables_across=True)


def signed_ranks(comparison: Comparison, baseline: str) -> Table | str:
    """Wilcoxon's test of each competitor against the baseline, on one mean a table."""
    if not comparison.kind.held_out:
        return comparison.kind.untestable
    means, baselines = comparison.shown.sign * comparison.means(), comparison.baselines(baseline)
    theirs = [means.at[table, baselines[table]] if table in baselines else np.nan for table in means.index]
    gains = {name: (own - theirs).dropna().to_numpy() for name, own in means.items() if name not in baselines.values()}
    tests = {name: wilcoxon(own) for name, own in gains.items() if len(own) > 1}
    if not tests:
        return "Too few tables for Wilcoxon's test, which needs two competitors that both ran on several."
    header, rows, findings = ["competitor", "tables", "R+", "R-", "p", "Holm's p"], [], []
    numbers: list[list[Any]] = [header]
    better, worse = _words(comparison)
    for (name, (plus, minus, p)), adjusted in zip(tests.items(), holm([p for *_, p in tests.values()]), strict=True):
        rows.append([name, str(len(gains[name])), f"{plus:g}", f"{minus:g}", f"{p:.3g}", f"{adjusted:.3g}"])
        numbers.append([name, len(gains[name]), plus, minus, p, adjusted])
        if adjusted < ALPHA:
            findings.append(f"{name} is {better if plus > minus else worse} than {baseline} over the tables.")
    note = "Wilcoxon's signed-rank test, two-sided, without ties. R+ sums the ranks of the competitor's wins."
    # A win on each of n tables has a p of 2 / 2^n, which Holm's correction multiplies by the number of tests.
    needed, n_tables = int(np.log2(2 * len(tests) / ALPHA)) + 1, max(len(gains[name]) for name in tests)
    if n_tables < needed and not findings:
        findings = [
            f"Too few tables to tell whether any competitor differs from {baseline}: "
            f"there are {n_tables}, and even a win on each is significant only from {needed}."
        ]
    findings = findings or [f"No competitor differs significantly from {baseline} over the tables."]
    title = f"{comparison.scoring.title} against {baseline}, over the tables"
    spent, unequal = budgets(comparison, baseline)
    return Table(title, header, rows, note=note + spent, numbers=numbers, findings=[*findings, *unequal])


def ranking(comparison: Comparison) -> Ranking | str:
    """Friedman's test on one mean a table."""
    if not comparison.kind.held_out:
        return comparison.kind.untestable
    scores = comparison.means().dropna(axis=1, how="all").dropna()
    if len(scores) < FEWEST_TABLES or scores.shape[1] < FEWEST_COMPETITORS:
        return (
            f"Too few tables or competitors for Friedman's test, which needs {FEWEST_COMPETITORS} competitors "
            f"that all ran on {FEWEST_TABLES} tables; here there are {scores.shape[1]} on {len(scores)}."
        )
    return rank_competitors(comparison.shown.sign * scores)


def ranking_table(ranks: Ranking, title: str) -> Table:
    note = (
        f"Friedman's test over {ranks.n_tables} tables: chi-squared {ranks.statistic:.2f}, p={ranks.p:.2g}. "
        f"Nemenyi's critical difference at {ALPHA} is {ranks.critical_difference:.2f}."
    )
    apart: dict[str, list[str]] = {}
    for better, worse in combinations(ranks.ranks.index, 2):
        if ranks.pairs.at[better, worse] < ALPHA:
            apart.setdefault(better, []).append(worse)
    findings = [f"{better} ranks significantly above {' and '.join(others)}." for better, others in apart.items()]
    if ranks.p >= ALPHA:
        findings = ["The ranks do not differ significantly."]
        if ranks.critical_difference >= len(ranks.ranks) - 1:
            findings = ["Too few tables to tell whether the ranks differ: no pair could reach the critical difference."]
    findings = findings or ["The ranks differ as a whole, but no pair differs significantly."]
    rows = [[name, f"{rank:.2f}"] for name, rank in ranks.ranks.items()]
    return Table(f"Mean ranks by {title}", ["competitor", "rank"], rows, note=note, findings=findings)
