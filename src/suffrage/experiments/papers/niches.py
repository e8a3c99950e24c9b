"""The thesis's claim, tested: universal suffrage keeps niches where roulette collapses."""

from collections.abc import Sequence
from typing import Any

from suffrage.data.dataset import Dataset
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.methods.competitors import Competitor
from suffrage.experiments.protocols import find_protocol

BUDGET, N_SEEDS, N_FOLDS = 5000, 3, 3
# An elite for each class, and mating within a class, are niching too. Only the budget stops a search.
_PLAIN = {"class_elites": False, "class_mating": False, "max_evaluations": BUDGET, "generations": 1000}
_SELECTIONS: dict[str, dict[str, Any]] = {
    "suffrage": {"select": "suffrage"},
    "roulette": {"select": "roulette"},
    "tournament": {"select": "tournament"},
    "sharing": {"niching": "sharing"},
}
COMPETITORS = [Competitor("suffrage-ga", _PLAIN | params, name=name) for name, params in _SELECTIONS.items()]
NOTE = (
    f"Each search has a budget of {BUDGET:,} evaluations, no elite for each class and no mating within a class.\n"
    f"Figures are means over {N_SEEDS} seeds of {N_FOLDS} plain folds. Accuracy is held out, and the others are of the "
    "last generation."
)


def niche_runs(datasets: Sequence[Dataset], seed: int) -> list[Run]:
    protocol = find_protocol("cv", folds=N_FOLDS)
    return [Run(data, c, protocol, seed + n) for data in datasets[::-1] for c in COMPETITORS for n in range(N_SEEDS)]
