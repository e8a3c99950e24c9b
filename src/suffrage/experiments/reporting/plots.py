"""A report's plots, each as the bytes of a PNG."""

from io import BytesIO
from typing import Any

import numpy as np

from suffrage.experiments.reporting.comparison import Comparison
from suffrage.experiments.reporting.statistics import ALPHA, Ranking
from suffrage.experiments.runs import mean_curve
from suffrage.plotting import new_figure, plain_log_ticks

MOST_PANELS, MOST_LINES = 24, 40
CURVES = {
    "train_accuracy": "Training accuracy",
    "loss": "Loss",
    "best_fitness": "Best fitness",
    "classes_represented": "Classes represented",
    "distinct_rules": "Distinct rules",
}


def _style(position: int) -> dict[str, Any]:
    return {"color": f"C{position % 10}", "marker": "os^D"[position // 10 % 4]}


def _legend(figure: Any, handles: dict[str, Any]) -> None:
    columns = 1 if max(map(len, handles)) > 50 else 2
    # matplotlib hides a label that starts with an underscore.
    labels = [f" {label}" for label in handles]
    figure.legend(handles.values(), labels, loc="outside lower center", ncols=columns, frameon=False, fontsize=9)


def _legend_height(n: int) -> float:
    return 0.3 + 0.2 * n


def critical_difference(ranking: Ranking) -> bytes:
    from scikit_posthocs import critical_difference_diagram

    picture = BytesIO()
    with new_figure(picture, (6 + 0.13 * max(map(len, ranking.ranks.index)), 1.4 + 0.2 * len(ranking.ranks))) as figure:
        axes = figure.subplots()
        critical_difference_diagram(ranking.ranks, ranking.pairs, ax=axes, alpha=ALPHA)
        axes.set_title(
            f"Mean rank; a bar joins those within the critical difference, {ranking.critical_difference:.2f}"
        )
    return picture.getvalue()


def accuracy_against_size(comparison: Comparison) -> bytes | None:
    """Means over the tables that every competitor ran on. A black box has no size, so it is a line."""
    accuracy = comparison.means("accuracy").dropna()
    sizes = comparison.means("n_conditions").loc[accuracy.index].mean()
    if sizes.isna().all() or len(sizes) > MOST_LINES:
        return None
    picture, handles = BytesIO(), {}
    with new_figure(picture, (9, 4 + _legend_height(len(sizes)) / 2)) as figure:
        axes = figure.subplots()
        for position, (name, share) in enumerate(accuracy.mean().items()):
            if np.isnan(sizes[name]):
                handles[name] = axes.axhline(100 * share, color=_style(position)["color"], linestyle="--")
            else:
                (handles[name],) = axes.plot(sizes[name], 100 * share, linestyle="", markersize=9, **_style(position))
        axes.set(
            xlabel="conditions", ylabel="accuracy %", title=f"Accuracy against size, mean of {len(accuracy)} tables"
        )
        if sizes.max() > 20 * sizes.min() > 0:
            axes.set_xscale("log")
            plain_log_ticks(axes.xaxis)
        axes.grid(alpha=0.3)
        _legend(figure, handles)
    return picture.getvalue()


def convergence(comparison: Comparison) -> list[tuple[str, bytes]]:
    """A plot for each method and curve, since two methods' fitness is not on one scale."""
    plots: dict[tuple[str, str], dict[str, dict[str, list[float]]]] = {}
    for (table, competitor), runs in comparison.cells.items():
        for curve in (name for name in CURVES if name in runs[0].result.curves):
            if curve == "best_fitness" and "loss" in runs[0].result.curves:
                continue  # the loss says the same, in its own unit
            panels = plots.setdefault((runs[0].params["method"], curve), {})
            panels.setdefault(table, {})[competitor] = mean_curve([run.result.curves[curve] for run in runs])
    return [
        (title := f"{method}: {CURVES[curve].lower()} by generation", _panels(title, panels))
        for (method, curve), panels in plots.items()
    ]


def _panels(title: str, panels: dict[str, dict[str, list[float]]]) -> bytes:
    names = sorted({name for lines in panels.values() for name in lines})
    if len(panels) > MOST_PANELS or len(names) > MOST_LINES:
        title += f" (at most {MOST_PANELS} tables and {MOST_LINES} competitors)"
    shown, names = list(panels.items())[:MOST_PANELS], names[:MOST_LINES]
    picture, handles, columns = BytesIO(), {}, min(4, len(shown))
    rows = -(-len(shown) // columns)
    with new_figure(picture, (10, 2.4 * rows + _legend_height(len(names)))) as figure:
        figure.suptitle(title)
        for number, (table, lines) in enumerate(shown, start=1):
            axes = figure.add_subplot(rows, columns, number, title=table, xlabel="generation")
            for position, name in enumerate(names):
                if name in lines:
                    (handles[name],) = axes.plot(lines[name], markevery=[-1], **_style(position))
        _legend(figure, handles)
    return picture.getvalue()
