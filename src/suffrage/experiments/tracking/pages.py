"""The page of means, and the warning on a report that its experiment has moved on from."""

from collections.abc import Sequence
from html import escape

import pandas as pd

from suffrage.experiments.metrics import METRICS
from suffrage.experiments.sorting import natural
from suffrage.experiments.tracking.records import Record, in_order

# Not `method`, which would pool a method's variants.
COORDINATES = ("dataset", "protocol", "competitor")
MEANS = ("accuracy", "balanced_accuracy", "n_rules", "n_conditions", "fit_seconds")
MEANS_STYLE = "body { font: 14px sans-serif } th, td { padding: .2rem .6rem; text-align: left }"
OUT_OF_DATE = (
    b'<style>html { padding-top: 4rem }</style><p role="alert" style="position: fixed; inset: 0 0 auto; margin: 0; '
    b'max-width: none; padding: .8rem; background: #fde68a; color: #000; font: bold 14px sans-serif">'
    b"This report may be out of date, since its experiment has been run again. Write the report again.</p>"
)


def means_page(name: str, records: Sequence[Record]) -> str:
    """Average over the seeds. MLflow's own groups would average only the first 100 runs, which it loads at once."""
    # Runs that differ only in the class that they scored are the same fit, and none of these means is of one class.
    runs = {(r.dataset, r.protocol, r.competitor, r.seed): r.metrics for r in in_order(records) if r.finished}
    groups: dict[tuple[str, ...], list[dict[str, float]]] = {}
    for (dataset, protocol, competitor, _), metrics in runs.items():
        groups.setdefault((dataset, protocol, competitor), []).append(metrics)
    rows = []
    for labels in sorted(groups, key=lambda labels: [natural(label) for label in labels]):
        means = pd.DataFrame(groups[labels], columns=list(MEANS), dtype=float).mean()
        rows.append([*labels, len(groups[labels]), *(METRICS[metric].text(means[metric]) for metric in MEANS)])
    header = [*COORDINATES, "Seeds", *(METRICS[metric].title for metric in MEANS)]
    table = pd.DataFrame(rows, columns=header).to_html(index=False, border=0)
    heading = f"<h2>{escape(name)}</h2><p>Means over the seeds, renewed whenever a grid of this experiment ends.</p>"
    return f'<!doctype html><meta charset="utf-8"><style>{MEANS_STYLE}</style>{heading}{table}'


def marked(page: bytes, *, is_current: bool) -> bytes:
    """Put the warning on a report that is out of date, or take it off one that is current again."""
    plain = page.removesuffix(OUT_OF_DATE)
    return plain if is_current else plain + OUT_OF_DATE
