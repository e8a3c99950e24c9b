"""The three claims of Santos's thesis, each beside what the runs show and a test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from suffrage.data.columns import Array
from suffrage.data.readers.formats import THESIS_TABLES
from suffrage.data.table import read_table
from suffrage.errors import listed
from suffrage.experiments.reporting.comparison import Comparison
from suffrage.experiments.reporting.scoring import Scoring
from suffrage.experiments.reporting.significance import against_baseline
from suffrage.experiments.reporting.statistics import ALPHA, holm
from suffrage.experiments.tracking.records import Record
from suffrage.tables import Table, percent

AS_WRITTEN, OUR_READING = "GA as written", "GA as we read it"
GAS, FUZZY_TREES = (AS_WRITTEN, OUR_READING, "suffrage-ga"), ("soft-tree", "fuzzy-id3")
VERDICTS = {"win": "better", "tie": "level", "loss": "worse"}
T_TEST = f"The test is the corrected resampled t-test on paired folds, at {ALPHA}"


@dataclass(frozen=True)
class Claim:
    """What the thesis says, and the table of our tests, whose `findings` answer it."""

    stem: str
    text: str
    evidence: Table


def _p_text(p: float) -> str:
    return f"{p:.2g}" if p >= 0.001 else "<0.001"


def _by_verdict(verdicts: dict[str, str]) -> str:
    """Join the tables that have one verdict, as in "level on iris; worse on segment-test, spambase"."""
    kinds = dict.fromkeys(verdicts.values())
    return "; ".join(f"{kind} on {listed([t for t, own in verdicts.items() if own == kind])}" for kind in kinds)


def _against(
    records: Sequence[Record], metric: str, names: Sequence[str], rival: str
) -> tuple[list[list[str]], dict[str, str]]:
    """Test `names` against a rival. Give rows of table, name, both figures, p and verdict, and each name's verdicts."""
    if not any(record.competitor == rival for record in records):
        return [], {}
    comparison = Comparison([r for r in records if r.competitor in (*names, rival)], Scoring.of(metric), names)
    means, rows = comparison.means(), []
    verdicts: dict[str, dict[str, str]] = {}
    for table, tests in against_baseline(comparison, rival).items():
        for name, test in tests.items():
            figures = [comparison.shown.text(means.at[table, one]) for one in (name, rival)]
            rows.append([table, name, *figures, _p_text(test.p), VERDICTS[test.verdict]])
            verdicts.setdefault(name, {})[table] = VERDICTS[test.verdict]
    return rows, {name: _by_verdict(own) for name, own in verdicts.items()}


def _level_with_trees(records: Sequence[Record]) -> Claim:
    rows, findings = [], []
    for tree in FUZZY_TREES:
        own, verdicts = _against(records, "accuracy", GAS, tree)
        rows += [[f"{table}, against {tree}", *rest] for table, *rest in own]
        findings += [f"Against {tree}, {name} is {verdict}." for name, verdict in verdicts.items()]
    note = (
        f"Accuracy by cross-validation. {T_TEST}, with Holm's correction over the versions of the GA. "
        "Level means that the test found no difference, which does not prove that there is none."
    )
    header = ["comparison", "version", "GA %", "tree %", "p", "finding"]
    table = Table("The GA against the fuzzy trees", header, rows, 2, note, findings, grouped=True)
    return Claim("level", "The GA is level with the fuzzy trees.", table)


def _keeps_niches(records: Sequence[Record]) -> Claim:
    rows, findings = [], []
    for metric, what in {"classes_represented": "classes with a rule", "share_covered": "rows covered"}.items():
        own, verdicts = _against(records, metric, ["suffrage"], "roulette")
        rows += [[table, what + " %" * (metric == "share_covered"), *rest] for table, _, *rest in own]
        findings += [f"Against roulette, in {what}, suffrage is {verdict}." for verdict in verdicts.values()]
    note = f"Figures are of the last generation, at one budget. {T_TEST}."
    header = ["table", "figure", "suffrage", "roulette", "p", "finding"]
    table = Table("Suffrage against roulette", header, sorted(rows), 2, note, findings, grouped=True)
    return Claim("niches", "Universal suffrage keeps niches, where roulette loses them (section 4.4).", table)


def rule_counts(record: Record) -> Array:
    """Give a row for each rule of each fold: its right and its decided rows in training, and then in testing."""
    data, predictions, counts = read_table(record.dataset, group="none"), record.predictions(), []
    for (_, tested), model in zip(predictions.groupby("fold"), record.models(), strict=True):
        fired = model.structure.fire(model.encode(data.X.iloc[tested["row"]]))
        is_right = tested["actual"].to_numpy(object) == tested["prediction"].to_numpy(object)
        for rule, outcome in enumerate(model.structure.outcomes[:-1]):  # the default is no rule
            decided = fired == rule
            counts.append([outcome.counts[outcome.label], sum(outcome.counts), is_right[decided].sum(), decided.sum()])
    return np.array(counts, dtype=int).reshape(-1, 4)


def perfect_against_others(counts: Array) -> tuple[int, float, float, float] | None:
    """Count the rules of 100% precision, and give their held-out precision, the other rules', and Fisher's p."""
    is_perfect = (counts[:, 0] == counts[:, 1]) & (counts[:, 1] > 0)
    (right, decided), (others_right, others) = (counts[kind, 2:].sum(axis=0) for kind in (is_perfect, ~is_perfect))
    if not decided or not others:
        return None
    p = stats.fisher_exact([[right, decided - right], [others_right, others - others_right]]).pvalue
    return int(is_perfect.sum()), right / decided, others_right / others, float(p)


def _perfect_rules(records: Sequence[Record]) -> Claim:
    rows = []
    verdicts: dict[str, dict[str, str]] = {}
    for table in sorted({record.dataset for record in records} & set(THESIS_TABLES)):
        # One seed only, since another would test the same rows again.
        runs = [r for r in records if r.dataset == table and r.keeps_evidence]
        first = {r.competitor: r for r in sorted(runs, key=lambda r: -r.seed)}
        found = {name: perfect_against_others(rule_counts(first[name])) for name in GAS if name in first}
        tests = {name: test for name, test in found.items() if test}
        adjusted = dict(zip(tests, holm([p for *_, p in tests.values()]), strict=True))
        for name in found:
            verdict, figures = "untested", ["-"] * 4
            if name in tests:
                count, perfect, others, _ = tests[name]
                verdict = "better" if perfect > others else "worse"
                verdict = verdict if adjusted[name] < ALPHA else "level"
                figures = [str(count), percent(perfect), percent(others), _p_text(adjusted[name])]
            rows.append([table, name, *figures, verdict])
            verdicts.setdefault(name, {})[table] = verdict
    findings = [f"Against the other rules of {name}, they are {_by_verdict(own)}." for name, own in verdicts.items()]
    if findings:
        findings.insert(0, "If so, they should be less precise than the other rules on held-out rows.")
    note = (
        "A perfect rule of a fold's final list is right on every training row that it decides. The shares are of the "
        f"held-out rows that such rules, and the others, decide rightly. "
        f"The test is Fisher's exact test, at {ALPHA}, with Holm's "
        "correction over the versions of the GA. It takes rows as independent, so its p is rather too small."
    )
    header = ["table", "version", "perfect rules", "perfect %", "others %", "p", "finding"]
    evidence = Table("Rules of 100% precision, on held-out rows", header, rows, 2, note, findings, grouped=True)
    return Claim("quirks", "Rules of 100% precision are quirks of the training rows (section 4.3).", evidence)


def thesis_claims(cross_validated: Sequence[Record], niches: Sequence[Record]) -> list[Claim]:
    """Test each claim for which there are runs."""
    claims = [_level_with_trees(cross_validated), _keeps_niches(niches), _perfect_rules(cross_validated)]
    return [claim for claim in claims if claim.evidence.rows]
