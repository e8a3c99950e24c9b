"""The sentences that open a report: who is best, which differences are significant, and at what budget."""

from suffrage.errors import listed
from suffrage.experiments.protocols import OVERLAP
from suffrage.experiments.reporting.comparison import Comparison
from suffrage.experiments.reporting.scoring import Scoring
from suffrage.experiments.reporting.significance import NOT_HELD_OUT, Outcomes, too_few_to_tell, verdict_words
from suffrage.experiments.reporting.spending import budget_warnings

MOST_NAMED = 4  # competitors or tables in one sentence; more are counted


def _named(names: list[str], plural: str) -> str:
    return listed(names) if len(names) <= MOST_NAMED else f"{len(names)} {plural}"


def _best(comparison: Comparison) -> list[str]:
    """Name the best on the tables that all ran on. Figures that are printed alike count as equal."""
    shown, title = comparison.shown, comparison.scoring.title
    complete = comparison.means().dropna(axis=1, how="all").dropna()
    if complete.empty:
        return [f"No table has a figure of {title} for every competitor, so none is called the best."]
    means = complete.mean().sort_values(ascending=shown.sign < 0, kind="stable")
    figures = {name: shown.text(mean) for name, mean in means.items()}
    top = figures[means.index[0]]
    where = f"on {complete.index[0]}" if len(complete) == 1 else f"as a mean over {len(complete)} tables"
    best, rest = [name for name in figures if figures[name] == top], [name for name in figures if figures[name] != top]
    if not rest:
        return [f"{title} {where} is {top} for {_named(best, 'competitors')}."]
    extreme = "highest" if shown.sign > 0 else "lowest"
    following = [name for name in rest if figures[name] == figures[rest[0]]]
    return [
        f"{title} {where} is {extreme if shown.of_search else 'best'} for {_named(best, 'competitors')}, at {top}.",
        f"The next figure is {figures[rest[0]]}, for {_named(following, 'competitors')}.",
    ]


def _differences(comparison: Comparison, baseline: str, outcomes: Outcomes) -> list[str]:
    if not comparison.kind.held_out:
        return [NOT_HELD_OUT]
    if len(comparison.competitors) < 2:
        return []
    if not any(outcomes.values()):
        return [f"There are too few runs to test any difference from {baseline}."]
    sentences = []
    for verdict, word in zip(("win", "loss"), verdict_words(comparison), strict=True):
        tables: dict[str, list[str]] = {}
        for table, tests in outcomes.items():
            for name in (name for name, test in tests.items() if test.verdict == verdict):
                tables.setdefault(name, []).append(table)
        if tables:
            each = [f"{name} on {_named(own, 'tables')}" for name, own in tables.items()]
            who = "; ".join(each) if len(each) <= 2 * MOST_NAMED else f"{len(each)} competitors, on one table or more"
            sentences.append(f"Significantly {word} than {baseline}: {who}.")
    if hopeless := too_few_to_tell(outcomes):
        return [*sentences, f"On {_named(hopeless, 'tables')}, there are too few runs to show any difference."]
    return sentences or [f"No competitor was found to differ significantly from {baseline} on any one table."]


def _budget(comparison: Comparison, baseline: str) -> list[str]:
    def span(metric: str, form: str) -> str:
        spent = comparison.means(Scoring.of(metric)).mean().dropna()
        return " to ".join(dict.fromkeys(format(end, form) for end in (spent.min(), spent.max()))) if len(spent) else ""

    seconds, evaluations = span("fit_seconds", ",.3f"), span("evaluations", ",.0f")
    sentences = [f"On average, a fit took {seconds} seconds."] if seconds else []
    if evaluations:
        unequal = ", so the budgets are unequal" if budget_warnings(comparison, baseline) else ""
        sentences.append(f"A search used {evaluations} evaluations{unequal}.")
    return sentences


def opening(comparison: Comparison, baseline: str, outcomes: Outcomes) -> str:
    sentences = _best(comparison)
    if overlapping := sorted({table for (table, _), runs in comparison.cells.items() if OVERLAP in runs[0].validation}):
        sentences.append(f"On {listed(overlapping)}, the test set {OVERLAP}.")
    return " ".join([*sentences, *_differences(comparison, baseline, outcomes), *_budget(comparison, baseline)])
