"""A report's plots."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from io import BytesIO
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.transforms import ScaledTranslation

from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.metrics import METRICS
from suffrage.experiments.reporting.comparison import Comparison
from suffrage.experiments.reporting.panels import Gallery, Panel, Plot, style_of
from suffrage.experiments.reporting.progress import COSTS, aligned, reaching_curve, run_curve
from suffrage.experiments.reporting.scoring import Scoring
from suffrage.experiments.reporting.statistics import ALPHA, Ranking
from suffrage.experiments.sorting import NUMBER
from suffrage.experiments.tracking.records import Record
from suffrage.plotting import new_figure, paper_forms, plain_log_ticks

AXES = ("generation", "evaluations")
MOST_STEPS = 400  # of a drawn curve; a large study has one for each stage of each fold
_TITLES = {"train_accuracy": "training accuracy", "best_fitness": "best fitness"}
_DASHES = ("-", (0, (4, 3)), (0, (1, 2)), (0, (5, 3, 1, 3)))


def _draw_ruler(axes: Any, n_ranks: int, critical: float) -> None:
    """Draw the scale of ranks, and above it a bar as long as the critical difference."""
    axes.spines["top"].set(visible=True, bounds=(1, n_ranks))
    axes.set_xticks(range(1, n_ranks + 1))
    left, right = axes.get_xlim()
    axes.set(xlim=(min(left, 1), max(right, n_ranks, 1 + critical)), ylim=axes.get_ylim())
    above = axes.transData + ScaledTranslation(0, 26 / 72, axes.figure.dpi_scale_trans)
    axes.plot([1, 1 + critical], [0, 0], "k|-", transform=above, clip_on=False)
    axes.annotate(f"critical difference, {critical:.2f}", (1, 0), (0, 33), textcoords="offset points")


def critical_difference(ranking: Ranking, order: Sequence[str]) -> Plot:
    from scikit_posthocs import critical_difference_diagram

    picture = BytesIO()
    with new_figure(picture, (6 + 0.13 * max(map(len, ranking.ranks.index)), 1.8 + 0.2 * len(ranking.ranks))) as figure:
        axes = figure.subplots()
        colours = {name: style_of(order.index(name))["color"] for name in ranking.ranks.index}
        critical_difference_diagram(ranking.ranks, ranking.pairs, ax=axes, alpha=ALPHA, color_palette=colours)
        _draw_ruler(axes, len(ranking.ranks), ranking.critical_difference)
        figure.supxlabel("Mean rank, with 1 the best. A bar joins those that do not differ significantly.", size=10)
    forms = partial(paper_forms, figure, [("competitor", "rank"), *ranking.ranks.items()])
    return Plot("critical difference", picture.getvalue(), forms)


def rank_intervals(ranking: Ranking, order: Sequence[str]) -> bytes:
    """What the critical-difference diagram says, in a phone's width."""
    names = [fill(name, 44) for name in ranking.ranks.index]
    heights = np.cumsum([name.count("\n") + 2.4 for name in names])
    with new_figure(picture := BytesIO(), (3.6, 1 + 0.16 * heights[-1])) as figure:
        axes = figure.subplots()
        for (name, rank), height in zip(ranking.ranks.items(), heights, strict=True):
            axes.errorbar(rank, height, xerr=ranking.critical_difference / 2, capsize=3, **style_of(order.index(name)))
        for name, height in zip(names, heights, strict=True):
            axes.text(0, height - 0.6, name, transform=axes.get_yaxis_transform(), size=9, va="bottom")
        axes.set(ylim=(heights[-1] + 1, 0), yticks=[], xlabel="mean rank")
        axes.set_title("Bars that do not overlap differ", size=10)
        axes.spines["left"].set_visible(False)
    return picture.getvalue()


def _with_mean(gallery: Gallery, figures: pd.DataFrame, complete: pd.Index) -> Iterator[tuple[str, pd.Series]]:
    """The rows that get a panel: the mean of the `complete` tables, if there are several, and then each table."""
    if len(complete) > 1:
        gallery.has_mean = True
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
    gallery = Gallery("Accuracy against size", comparison.competitors, comparison.order, note)
    both = pd.concat({"accuracy": 100 * accuracy, "size": sizes}, axis=1)
    for title, row in _with_mean(gallery, both, accuracy.dropna().index):
        share, size = row["accuracy"][gallery.names].dropna(), row["size"][gallery.names].dropna()
        with gallery.panel(title, "conditions", "accuracy %") as panel:
            axes, front = panel.axes, front_of(size, share)
            panel.points += [(name, size.get(name, ""), share[name]) for name in share.index]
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
            operator = re.search(r"(\w+)=[\w-]+\([^()]*$", label[: setting.start()])
            key = f"{operator[1]}__{setting[1]}" if operator else setting[1]  # as in load_runs
            found.setdefault(key, {}).setdefault(line, {})[float(setting[2])] = label
    lines = {key: {name: line for name, line in own.items() if len(line) > 1} for key, own in found.items()}
    return {key: own for key, own in lines.items() if own}


def sensitivity(comparison: Comparison) -> Iterator[Gallery]:
    means, title = comparison.shown.scale * comparison.means(), comparison.scoring.title
    for key, lines in numeric_axes(comparison.competitors).items():
        # A line joins several competitors, so it takes the style of none of them.
        gallery = Gallery(f"{title} against {key}", list(lines), [*comparison.order, *lines])
        values = sorted({value for line in lines.values() for value in line})
        own = means[[label for line in lines.values() for label in line.values()]].dropna(how="all")
        for table, row in _with_mean(gallery, own, own.dropna().index):
            with gallery.panel(table, key, title) as panel:
                axes = panel.axes
                for name in gallery.names:
                    points = [(value, row[label]) for value, label in sorted(lines[name].items())]
                    axes.plot(*zip(*points, strict=True), **gallery.style(name))
                    panel.points += [(name, *point) for point in points]
                _log_if_wide(axes, values)
                if len(values) <= 5 and axes.get_xscale() == "log":
                    axes.set_xticks(values)
        yield gallery


def _draw_steps(panel: Panel, gallery: Gallery, lines: dict[str, pd.DataFrame], has_band: bool) -> None:
    """Draw the mean of each line's columns. A mark shows where it ended, and dots carry its level on from there."""
    axes = panel.axes
    costs = [cost for line in lines.values() for cost in line.index if cost > 0] or [1]
    is_wide = max(costs) >= 16 * min(costs)
    left, right = (min(costs) / 1.5, 1.5 * max(costs)) if is_wide else (0, 1.08 * max(costs))
    for at, (name, whole) in enumerate(lines.items()):
        line = whole.iloc[np.linspace(0, len(whole) - 1, min(len(whole), MOST_STEPS)).round().astype(int)]
        style, x = gallery.style(name), np.maximum(line.index, left)
        mean, *band = (100 * figure(axis=1).to_numpy() for figure in (line.mean, line.min, line.max))
        # Levels often coincide, so each one's dots fall at their own places.
        axes.plot([x[-1], right], [mean[-1]] * 2, color=style["color"], linestyle=(1.3 * at, (1, 3)))
        if line.index[-1]:
            axes.plot(x, mean, drawstyle="steps-post", markevery=[-1], alpha=0.85, **style)
        else:
            axes.plot(right, mean[-1], mfc="white", clip_on=False, **style)
        if has_band:
            axes.fill_between(x, *band, step="post", color=style["color"], alpha=0.15, lw=0)
        panel.points += [(name, *point) for point in zip(line.index, mean, *band * has_band, strict=True)]
    axes.locator_params("x", nbins=5)
    _log_if_wide(axes, costs)
    axes.set_xlim(left, right)


def _by_cost(
    comparison: Comparison, gallery: Gallery, cost: str, up: str, curve: Callable[[Result, str], pd.Series]
) -> Gallery:
    """Fill a gallery with the mean over the tables that every competitor ran on, and then with each table."""
    guesses = comparison.means(Scoring.of("majority_accuracy")).mean(axis=1)
    tables = {
        table: {
            name: aligned([curve(run.result, cost) for run in comparison.cells[table, name]], guesses[table])
            for name in gallery.names
            if (table, name) in comparison.cells
        }
        for table in comparison.tables
    }
    complete = [table for table, lines in tables.items() if len(lines) == len(gallery.names)]
    if len(complete) > 1:
        gallery.has_mean = True
        means = {
            name: aligned([tables[table][name].mean(axis=1) for table in complete], list(guesses[complete]))
            for name in gallery.names
        }
        with gallery.panel(f"mean of {len(complete)} tables", cost, up) as panel:
            _draw_steps(panel, gallery, means, has_band=False)
    has_band = curve is run_curve and any(len(runs) > 1 for runs in comparison.cells.values())
    gallery.note += " A band spans the lowest seed to the highest." * has_band
    for table in gallery.first(comparison.tables):
        with gallery.panel(table, cost, up) as panel:
            _draw_steps(panel, gallery, tables[table], has_band)
    return gallery


def against_cost(comparison: Comparison, target: float | None) -> Iterator[Gallery]:
    """Draw held-out accuracy, and the share of runs that have reached a target, by evaluations and by seconds."""
    if not comparison.kind.held_out:
        return
    has_search = comparison.means(Scoring.of("evaluations")).notna().any(axis=None)
    names, order = comparison.competitors, comparison.order
    for cost in COSTS if has_search else ["seconds"]:
        note = "A mark shows where a competitor ended, and dots carry its level on."
        note += " One with a hollow mark counts no evaluations." * (cost == "evaluations")
        gallery = Gallery(f"Held-out accuracy by {cost}", names, order, note, stem=f"curves-{cost}")
        yield _by_cost(comparison, gallery, cost, "held-out accuracy %", run_curve)
        if target is not None:
            gallery = Gallery(f"Runs that have reached {100 * target:g}% by {cost}", names, order, note)
            yield _by_cost(comparison, gallery, cost, "runs %", partial(reaching_curve, target=target))


Curve = dict[int, float]
Cells = dict[tuple[str, str], list[Record]]


def across_seeds(runs: list[Record], curve: Callable[[Record], Curve], against: str) -> pd.DataFrame:
    """By generation: `x`, and the seeds' `mean`, `low` and `high`. A search that stopped keeps its last value."""

    def by_seed(curves: list[Curve]) -> pd.DataFrame:
        return pd.DataFrame(curves).T.sort_index().ffill()

    seeds = by_seed([curve(run) for run in runs])
    x = seeds.index
    if against != "generation":
        x = by_seed([run.result.curve(against) for run in runs]).mean(axis=1).reindex(seeds.index)
    return pd.DataFrame({"x": x, "mean": seeds.mean(axis=1), "low": seeds.min(axis=1), "high": seeds.max(axis=1)})


def _curves(
    title: str, up: str, cells: Cells, curve: Callable[[Record], Curve], against: str, order: Sequence[str]
) -> Gallery:
    seeded = any(len(runs) > 1 for runs in cells.values())
    note = "A line is the mean over the seeds, and its band spans the lowest seed to the highest." * seeded
    gallery = Gallery(f"{title} by {against}", sorted({name for _, name in cells}, key=order.index), order, note)
    for table in gallery.first(list(dict.fromkeys(table for table, _ in cells))):
        with gallery.panel(table, against, up) as panel:
            names = [name for name in gallery.names if (table, name) in cells]
            for at, name in enumerate(names):
                line, style = across_seeds(cells[table, name], curve, against), gallery.style(name)
                # Lines often coincide, so each has its own dashes, and its marks at its own places.
                places = (np.arange(3) + (at + 1) / len(names)) / 3 * line["x"].max()
                marked = np.searchsorted(line["x"], places).clip(max=len(line) - 1).tolist()
                dashes = _DASHES[at % len(_DASHES)]
                panel.axes.plot(line["x"], line["mean"], markevery=marked, linestyle=dashes, **style)
                if seeded:
                    panel.axes.fill_between(
                        line["x"], line["low"], line["high"], color=style["color"], alpha=0.15, lw=0
                    )
                panel.points += [(name, *point) for point in line.itertuples(index=False)]
            panel.axes.locator_params("x", nbins=5, integer=True)
    return gallery


def logbook_curves(name: str, cells: Cells, against: str, order: Sequence[str], method: str = "") -> Gallery:
    title, scale = (METRICS[name].title, METRICS[name].scale) if name in METRICS else (_TITLES.get(name, name), 1)
    up = title.lower() if name in METRICS else title

    def curve(run: Record) -> Curve:
        return {generation: scale * value for generation, value in run.result.curve(name).items()}

    return _curves(f"{method}: {up}" if method else title, up, cells, curve, against, order)


def convergence(comparison: Comparison, against: str) -> Iterator[Gallery]:
    """A gallery for each method and curve, since two methods' fitness is not on one scale."""
    groups: dict[tuple[str, str], Cells] = {}
    for cell, runs in comparison.cells.items():
        if against != "generation" and not all(against in run.result.curves for run in runs):
            continue  # a rival's own logbook may not count its evaluations
        names = [name for name in runs[0].result.curves if all(name in run.result.curves for run in runs)]
        # These say little that the others do not, so they are drawn only as the report's own metric.
        minor = {"gen", "evaluations", "mean_fitness", "distinct_rules", *["best_fitness"] * ("loss" in names)}
        for name in names:
            if name != against and (name not in minor or name == comparison.scoring.name):
                groups.setdefault((runs[0].params["method"], name), {})[cell] = runs
    for (method, name), cells in groups.items():
        yield logbook_curves(name, cells, against, comparison.order, method)
