"""A report's plots."""

import re
from collections.abc import Callable, Iterator
from io import BytesIO
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from suffrage.experiments.curves import mean_curve, summed_stages
from suffrage.experiments.reporting.comparison import NUMBER, Comparison, natural
from suffrage.experiments.reporting.panels import Gallery
from suffrage.experiments.reporting.scoring import Scoring
from suffrage.experiments.reporting.statistics import ALPHA, Ranking
from suffrage.experiments.tracking.records import Record
from suffrage.plotting import new_figure, plain_log_ticks

CURVES = {
    "train_accuracy": "training accuracy",
    "loss": "loss",
    "best_fitness": "best fitness",
    "classes_represented": "classes represented",
    "distinct_rules": "distinct rules",
}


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


def rank_intervals(ranking: Ranking) -> bytes:
    """What the critical-difference diagram says, in a phone's width."""
    names = [fill(name, 44) for name in ranking.ranks.index]
    heights = np.cumsum([name.count("\n") + 2.4 for name in names])
    with new_figure(picture := BytesIO(), (3.6, 1 + 0.16 * heights[-1])) as figure:
        axes = figure.subplots()
        axes.errorbar(ranking.ranks, heights, xerr=ranking.critical_difference / 2, fmt="o", capsize=3)
        for name, height in zip(names, heights, strict=True):
            axes.text(0, height - 0.6, name, transform=axes.get_yaxis_transform(), size=9, va="bottom")
        axes.set(ylim=(heights[-1] + 1, 0), yticks=[], xlabel="mean rank")
        axes.set_title("Bars that do not overlap differ", size=10)
        axes.spines["left"].set_visible(False)
    return picture.getvalue()


def _with_mean(gallery: Gallery, figures: pd.DataFrame, complete: pd.Index) -> Iterator[tuple[str, pd.Series]]:
    """The rows that get a panel: the mean of the `complete` tables, if there are several, and then each table."""
    if len(complete) > 1:
        yield f"mean of {len(complete)} tables", figures.loc[complete].mean()
    yield from ((table, figures.loc[table]) for table in gallery.first(list(figures.index)))


def _log_if_wide(axes: Any, values: Any) -> None:
    if max(values) >= 16 * min(values) > 0:
        axes.set_xscale("log")
        plain_log_ticks(axes.xaxis, (1, 3) if max(values) < 1000 * min(values) else (1,))


def front_of(sizes: pd.Series, merits: pd.Series) -> list[str]:
    """The competitors that none beats in both size and merit, smallest first."""
    points = pd.DataFrame({"size": sizes, "merit": merits}).dropna().round(10)
    beaten = [
        ((points["size"] <= size) & (points["merit"] >= merit) & points.ne([size, merit]).any(axis=1)).any()
        for size, merit in points.to_numpy()
    ]
    return list(points[~np.array(beaten, dtype=bool)].sort_values("size").index)


def against_size(comparison: Comparison) -> Gallery | None:
    """A black box has no size, so it is a dashed line."""
    accuracy, sizes = (comparison.means(Scoring.of(name)) for name in ("accuracy", "n_conditions"))
    if sizes.isna().all(axis=None):
        return None
    note = "A ring marks the front: those that no other beats in both. A dashed line is a black box."
    gallery = Gallery("Accuracy against size", comparison.competitors, note)
    both = pd.concat({"accuracy": 100 * accuracy, "size": sizes}, axis=1)
    for title, row in _with_mean(gallery, both, accuracy.dropna().index):
        share, size = row["accuracy"][gallery.names].dropna(), row["size"][gallery.names].dropna()
        with gallery.panel(title, "conditions", "accuracy %") as axes:
            front = front_of(size, share)
            axes.plot(size[front], share[front], "o-", color="0.3", lw=0.8, ms=12, mfc="none", drawstyle="steps-post")
            for name in share.index:
                if name in size:
                    axes.plot(size[name], share[name], **gallery.style(name))
                else:
                    axes.axhline(share[name], color=gallery.style(name)["color"], linestyle="--")
            axes.margins(0.1)
            if len(size):
                _log_if_wide(axes, size)
    return gallery


def numeric_axes(labels: list[str]) -> dict[str, dict[str, dict[float, str]]]:
    """By parameter, and then by line: the competitors whose labels differ only in that parameter's number."""
    found: dict[str, dict[str, dict[float, str]]] = {}
    for label in labels:
        for setting in re.finditer(rf"(\w+)=({NUMBER})(?=[,)])", label):
            line = f"{label[: setting.start(2)]}…{label[setting.end(2) :]}"
            found.setdefault(setting[1], {}).setdefault(line, {})[float(setting[2])] = label
    lines = {key: {name: line for name, line in own.items() if len(line) > 1} for key, own in found.items()}
    return {key: own for key, own in lines.items() if own}


def sensitivity(comparison: Comparison) -> Iterator[Gallery]:
    means, title = comparison.shown.scale * comparison.means(), comparison.scoring.title
    for key, lines in numeric_axes(comparison.competitors).items():
        gallery, values = Gallery(f"{title} against {key}", list(lines)), sorted({v for x in lines.values() for v in x})
        own = means[[label for line in lines.values() for label in line.values()]].dropna(how="all")
        for table, row in _with_mean(gallery, own, own.dropna().index):
            with gallery.panel(table, key, title) as axes:
                for name in gallery.names:
                    points = sorted(lines[name].items())
                    axes.plot(
                        [value for value, _ in points], [row[label] for _, label in points], **gallery.style(name)
                    )
                _log_if_wide(axes, values)
                if len(values) <= 5 and axes.get_xscale() == "log":
                    axes.set_xticks(values)
        yield gallery


Curve = dict[int, float]


def _by_generation(
    title: str, up: str, cells: dict[tuple[str, str], list[Record]], curve: Callable[[list[Record]], Curve]
) -> Gallery:
    gallery = Gallery(title, sorted({name for _, name in cells}, key=natural))
    for table in gallery.first(list(dict.fromkeys(table for table, _ in cells))):
        with gallery.panel(table, "generation", up) as axes:
            for name in (name for name in gallery.names if (table, name) in cells):
                points = curve(cells[table, name])
                axes.plot(list(points), list(points.values()), markevery=[-1], **gallery.style(name))
    return gallery


def held_out_by_generation(comparison: Comparison) -> Gallery | None:
    def curve(runs: list[Record]) -> Curve:
        parts = [{int(generation): share for generation, share in run.result.staged} for run in runs]
        return {generation: 100 * total / len(runs) for generation, total in summed_stages(parts).items()}

    cells = {cell: runs for cell, runs in comparison.cells.items() if all(run.result.staged for run in runs)}
    return _by_generation("Held-out accuracy by generation", "accuracy %", cells, curve) if cells else None


def convergence(comparison: Comparison) -> Iterator[Gallery]:
    """A gallery for each method and curve, since two methods' fitness is not on one scale."""
    groups: dict[tuple[str, str], dict[tuple[str, str], list[Record]]] = {}
    for cell, runs in comparison.cells.items():
        curves = set.intersection(*(set(run.result.curves) for run in runs))
        # The loss says the same as the fitness, in its own unit.
        for name in (name for name in CURVES if name in curves and not (name == "best_fitness" and "loss" in curves)):
            groups.setdefault((runs[0].params["method"], name), {})[cell] = runs
    for (method, name), cells in groups.items():

        def curve(runs: list[Record], name: str = name) -> Curve:
            return dict(enumerate(mean_curve([run.result.curves[name] for run in runs])))

        yield _by_generation(f"{method}: {CURVES[name]} by generation", CURVES[name], cells, curve)
