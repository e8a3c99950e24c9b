"""A comparison's tests as tables, with their findings in words. Where there is no test, a sentence says why."""

from dataclasses import dataclass, replace
from itertools import combinations
from math import comb
from typing import Any

import numpy as np

from suffrage.errors import listed
from suffrage.experiments.reporting.comparison import Comparison
from suffrage.experiments.reporting.spending import budget_warnings
from suffrage.experiments.reporting.statistics import (
    ALPHA,
    FEWEST_COMPETITORS,
    FEWEST_FOLDS,
    FEWEST_SEEDS,
    FEWEST_TABLES,
    Ranking,
    corrected_t_test,
    holm,
    mann_whitney,
    rank_competitors,
    wilcoxon,
)
from suffrage.tables import Table

NOT_HELD_OUT = "These are training-set figures, so they are not tested."


@dataclass(frozen=True)
class Outcome:
    """A competitor against the baseline on one table. `lead` is positive if it did better."""

    difference: float
    p: float
    lead: float
    a12: float = np.nan
    lowest_p: float = 0.0  # that so few runs could give

    @property
    def verdict(self) -> str:
        if self.p >= ALPHA:
            return "tie"
        return "win" if self.lead > 0 else "loss"


Outcomes = dict[str, dict[str, Outcome]]  # by table, and then by competitor


def verdict_words(comparison: Comparison) -> tuple[str, str]:
    """Give the words for a win and for a loss. Only the reader can say whether more of a logbook's figure is better."""
    if not comparison.shown.of_search:
        return "better", "worse"
    return ("higher", "lower") if comparison.shown.sign > 0 else ("lower", "higher")


def _test(comparison: Comparison, table: str, competitor: str, baseline: str) -> Outcome | None:
    """Test independent runs by their ranks, and folds in pairs. Give None if there are too few."""
    own, theirs = comparison.samples(table, competitor), comparison.samples(table, baseline)
    sign = comparison.shown.sign
    if comparison.has_independent_runs(table):
        if min(len(own), len(theirs)) < FEWEST_SEEDS:
            return None
        first, second = np.array(list(own.values())), np.array(list(theirs.values()))
        p, a12 = mann_whitney(sign * first, sign * second)
        return Outcome(first.mean() - second.mean(), p, a12 - 0.5, a12, 2 / comb(len(own) + len(theirs), len(own)))
    differences = np.array([value - theirs[fold] for fold, value in own.items() if fold in theirs])
    if len(differences) < FEWEST_FOLDS:
        return None
    folds = [fold for run in comparison.cells[table, competitor] for fold in run.result.folds]
    ratio = sum(np.sum(fold.confusion) for fold in folds) / sum(fold.n_train for fold in folds)
    return Outcome(differences.mean(), corrected_t_test(differences, ratio), sign * differences.mean())


def against_baseline(comparison: Comparison, baseline: str) -> Outcomes:
    """Test each competitor on each table, with Holm's correction over the competitors."""
    baselines = comparison.baselines(baseline)
    outcomes: Outcomes = {}
    for table in comparison.tables if comparison.kind.held_out else ():
        theirs = baselines.get(table, baseline)
        tests = {name: _test(comparison, table, name, theirs) for name in comparison.competitors if name != theirs}
        found = {name: test for name, test in tests.items() if test}
        adjusted = holm([test.p for test in found.values()])
        outcomes[table] = {name: replace(found[name], p=p) for name, p in zip(found, adjusted, strict=True)}
    return outcomes


def too_few_to_tell(outcomes: Outcomes) -> list[str]:
    """List the tables on which even a win in every run would not be significant."""
    return [t for t, own in outcomes.items() if own and len(own) * min(o.lowest_p for o in own.values()) >= ALPHA]


def _test_names(comparison: Comparison) -> str:
    by_seed = [table for table in comparison.tables if comparison.has_independent_runs(table)]
    paired, ranked = "the corrected resampled t-test", "Mann-Whitney's test over independent runs"
    names = ranked if by_seed else paired
    if 0 < len(by_seed) < len(comparison.tables):
        names = f"{ranked} on {listed(by_seed)}, and elsewhere {paired}"
    return f"{names}, at {ALPHA} with Holm's correction over the competitors"


def marked_summary(comparison: Comparison, baseline: str, outcomes: Outcomes) -> Table:
    """Give the table of means, with a mark on each that differs significantly from the baseline's."""
    if not any(outcomes.values()):
        return comparison.summary()
    marks = {
        (comparison.competitors.index(name), 1 + comparison.tables.index(table)): "+" if outcome.lead > 0 else "-"
        for table, tests in outcomes.items()
        for name, outcome in tests.items()
        if outcome.verdict != "tie"
    }
    better, worse = verdict_words(comparison)
    legend = f"A plus marks a figure significantly {better} than that of {baseline}, and a minus one that is {worse}"
    legend = legend if marks else f"No figure was found to differ from that of {baseline}"
    return replace(comparison.summary(), marks=marks, legend=f"{legend}, by {_test_names(comparison)}.")


def wins(comparison: Comparison, baseline: str, outcomes: Outcomes) -> Table | str:
    """Count wins, ties and losses against the baseline, table by table."""
    shown, tables, baselines = comparison.shown, comparison.tables, comparison.baselines(baseline)
    if not comparison.kind.held_out:
        return NOT_HELD_OUT
    if not baselines or len(comparison.competitors) < 2:
        return f"A test needs runs of the baseline, {baseline}, and of another competitor."
    by_seed = [table for table in tables if comparison.has_independent_runs(table)]
    # Each draw of a problem counts once, so more seeds of the search would not help there.
    units = {table: "draws" if comparison.is_redrawn(table) else "seeds" for table in by_seed}
    if not any(outcomes.values()):
        more = " or ".join(sorted(set(units.values()))) or "seeds"
        lack = f"Too few folds for a t-test, which needs {FEWEST_FOLDS} in common with the baseline"
        if by_seed:
            lack = f"Too few {more} for Mann-Whitney's test, which needs {FEWEST_SEEDS} for each competitor"
        return f"{lack}; add {more}, or check that both competitors have this metric."
    header, rows, findings = ["competitor", "wins", "ties", "losses"], [], []
    columns = [(t, what) for t in tables for what in ("difference", "p", "A12") if what != "A12" or t in by_seed]
    numbers: list[list[Any]] = [[*header, *map(" ".join, columns)]]
    for competitor in (name for name in comparison.competitors if name not in baselines.values()):
        cells: list[str] = []
        figures: dict[tuple[str, str], float] = {}
        verdicts: dict[str, list[str]] = {"win": [], "tie": [], "loss": []}
        for table in tables:
            if not (test := outcomes[table].get(competitor)):
                cells.append(f"too few {units.get(table, 'folds')}" if (table, competitor) in comparison.cells else "-")
                continue
            verdicts[test.verdict].append(table)
            difference, effect = shown.scale * test.difference, f", A12={test.a12:.2f}" if table in by_seed else ""
            figures |= {(table, "difference"): difference, (table, "p"): test.p, (table, "A12"): test.a12}
            cells.append(f"{test.verdict} ({difference:+.{shown.digits}f}, p={test.p:.2g}{effect})")
        rows.append([competitor, *(str(len(names)) for names in verdicts.values()), *cells])
        numbers.append([competitor, *map(len, verdicts.values()), *(figures.get(at, np.nan) for at in columns)])
        for verdict, word in zip(("win", "loss"), verdict_words(comparison), strict=True):
            if verdicts[verdict]:
                findings.append(f"{competitor} is {word} than {baseline} on {', '.join(verdicts[verdict])}.")
    if hopeless := too_few_to_tell(outcomes):
        more = " or ".join(sorted({units[table] for table in hopeless}))
        findings.append(f"Too few {more} to tell on {listed(hopeless)}: even a win in every run is not significant.")
    findings = findings or [f"No competitor differs significantly from {baseline} on any one table."]
    note = f"By {_test_names(comparison)} on each table."
    if by_seed:
        better = verdict_words(comparison)[0]
        note += f" A12 is the chance that a run is {better} than a run of the baseline, with ties as half."
    if "seeds" in units.values():
        note += " Where seeds vary only the search, their test holds for these training and test rows."
    title = f"{comparison.scoring.title} against {baseline}, table by table"
    findings += budget_warnings(comparison, baseline)
    header += tables
    return Table(title, header, rows, 1, note, findings, numbers, tables_across=True)


def signed_ranks(comparison: Comparison, baseline: str, ranks: Ranking | str) -> Table | str:
    """Test each competitor against the baseline by Wilcoxon's test, on one mean a table."""
    if not comparison.kind.held_out:
        return NOT_HELD_OUT
    means, baselines = comparison.shown.sign * comparison.means(), comparison.baselines(baseline)
    theirs = [means.at[table, baselines[table]] if table in baselines else np.nan for table in means.index]
    gains = {name: (own - theirs).dropna().to_numpy() for name, own in means.items() if name not in baselines.values()}
    tests = {name: wilcoxon(own) for name, own in gains.items() if len(own) > 1}
    if not tests:
        return "Wilcoxon's test needs several tables on which the baseline and another competitor both ran."
    header, rows, findings = ["competitor", "tables", "R+", "R-", "p", "Holm's p"], [], []
    numbers: list[list[Any]] = [header]
    better, worse = verdict_words(comparison)
    for (name, (plus, minus, p)), adjusted in zip(tests.items(), holm([p for *_, p in tests.values()]), strict=True):
        rows.append([name, str(len(gains[name])), f"{plus:g}", f"{minus:g}", f"{p:.3g}", f"{adjusted:.3g}"])
        numbers.append([name, len(gains[name]), plus, minus, p, adjusted])
        if adjusted < ALPHA:
            findings.append(f"{name} is {better if plus > minus else worse} than {baseline} over the tables.")
    note = "Wilcoxon's signed-rank test, two-sided, without ties. R+ sums the ranks of the competitor's wins."
    # A win on each of n tables has a p of 2 / 2^n, which Holm's correction multiplies by the number of tests.
    needed, n_tables = int(np.log2(2 * len(tests) / ALPHA)) + 1, max(len(gains[name]) for name in tests)
    if not findings:
        findings = [f"No competitor differs significantly from {baseline} over the tables."]
        if n_tables < needed:
            findings = [
                f"Too few tables for Wilcoxon's test to tell whether any competitor differs from {baseline}: "
                f"there are {n_tables}, and even a win on each is significant only from {needed}."
            ]
        if isinstance(ranks, Ranking) and _apart(ranks):
            findings.append(
                "The ranks below do differ. Their test takes every pair, and also counts the competitors that lie "
                "between the two, so it can need fewer tables; but its verdict depends on who else competes."
            )
    title = f"{comparison.scoring.title} against {baseline}, over the tables"
    findings += budget_warnings(comparison, baseline)
    return Table(title, header, rows, note=note, numbers=numbers, findings=findings)


def ranking(comparison: Comparison) -> Ranking | str:
    """Friedman's test on one mean a table."""
    if not comparison.kind.held_out:
        return NOT_HELD_OUT
    scores = comparison.means().dropna(axis=1, how="all").dropna()
    if len(scores) < FEWEST_TABLES or scores.shape[1] < FEWEST_COMPETITORS:
        return (
            f"Too few tables or competitors for Friedman's test, which needs {FEWEST_COMPETITORS} competitors "
            f"that all ran on {FEWEST_TABLES} tables; here there are {scores.shape[1]} on {len(scores)}."
        )
    return rank_competitors(comparison.shown.sign * scores)


def _apart(ranks: Ranking) -> dict[str, list[str]]:
    """List for each competitor those that rank significantly below it, if the ranks differ as a whole."""
    apart: dict[str, list[str]] = {}
    for better, worse in combinations(ranks.ranks.index, 2):
        if ranks.p < ALPHA and ranks.pairs.at[better, worse] < ALPHA:
            apart.setdefault(better, []).append(worse)
    return apart


def ranking_table(ranks: Ranking, title: str) -> Table:
    note = (
        f"Friedman's test over {ranks.n_tables} tables: chi-squared {ranks.statistic:.2f}, p={ranks.p:.2g}. "
        f"Nemenyi's critical difference at {ALPHA} is {ranks.critical_difference:.2f}."
    )
    findings = [f"{name} ranks significantly above {' and '.join(below)}." for name, below in _apart(ranks).items()]
    if ranks.p >= ALPHA:
        findings = ["The ranks do not differ significantly."]
        if ranks.critical_difference >= len(ranks.ranks) - 1:
            findings = ["Too few tables to tell whether the ranks differ: no pair could reach the critical difference."]
    findings = findings or ["The ranks differ as a whole, but no pair differs significantly."]
    rows = [[name, f"{rank:.2f}"] for name, rank in ranks.ranks.items()]
    return Table(f"Mean ranks by {title}", ["competitor", "rank"], rows, note=note, findings=findings)
