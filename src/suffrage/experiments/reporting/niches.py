"""The niches that each selection keeps, as a table and as curves."""

from collections.abc import Sequence

import numpy as np

from suffrage.experiments.metrics import METRICS
from suffrage.experiments.reporting.comparison import Comparison
from suffrage.experiments.reporting.panels import Gallery
from suffrage.experiments.reporting.plots import logbook_curves
from suffrage.experiments.reporting.scoring import Scoring
from suffrage.experiments.tracking.records import Record
from suffrage.tables import Table

CURVES = ("classes_represented", "share_covered", "cover_diversity")
FIGURES = (*CURVES, "accuracy", "evaluations")


def niche_table(records: Sequence[Record], note: str) -> Table:
    rows = [
        [*cell, *(METRICS[name].text(float(np.mean([run.metrics[name] for run in runs]))) for name in FIGURES)]
        for cell, runs in Comparison(records, Scoring.of("accuracy")).cells.items()
    ]
    header = ["table", "selection", *(METRICS[name].title.lower() for name in FIGURES)]
    # The note gives the budget, so only the CSV has the evaluations, and the rest fits a phone.
    shown, title = [row[:-1] for row in rows], "Niches that each selection keeps"
    return Table(title, header[:-1], shown, n_labels=2, note=note, numbers=[header, *rows], grouped=True)


def niche_curves(records: Sequence[Record]) -> list[Gallery]:
    comparison = Comparison(records, Scoring.of("accuracy"))
    return [logbook_curves(name, comparison.cells, "evaluations", comparison.order) for name in CURVES]
