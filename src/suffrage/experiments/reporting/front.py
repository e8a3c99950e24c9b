"""Held-out figures against size, for a user to choose a model from a front."""

from pathlib import Path

import numpy as np

from suffrage.experiments.evaluation.results import Result
from suffrage.public_model import Model
from suffrage.tables import Table, percent


def _held_out(front: list[Model], result: Result) -> dict[str, list[float]]:
    """Give each model its held-out accuracy, or for an alarm its recall and its share of false alarms."""
    sizes = [min(model.n_conditions_, len(result.front) - 1) for model in front]
    accuracy = np.array(result.front)[sizes]
    if not result.front_recall:
        return {"accuracy": accuracy.tolist()}
    recall, share = np.array(result.front_recall)[sizes], _positive_share(result)
    false_alarms = (1 - (accuracy - share * recall) / (1 - share)).clip(0, 1)
    return {"recall": recall.tolist(), "false alarms": false_alarms.tolist()}


def _positive_share(result: Result) -> float:
    return float(result.confusion[result.positive].sum() / result.confusion.sum())


def _title(figures: dict[str, list[float]]) -> str:
    return f"{' and '.join(figures)} against size"


def front_table(front: list[Model], chosen: Model, result: Result) -> Table:
    figures = _held_out(front, result)
    columns = {
        "": ["*" * (model.n_conditions_ == chosen.n_conditions_) for model in front],
        "conditions": [str(model.n_conditions_) for model in front],
        "rules": [str(model.n_rules_) for model in front],
    }
    columns |= {f"held-out {name} %": list(map(percent, shares)) for name, shares in figures.items()}
    if (cost := chosen.purpose.cost) and result.front_recall:
        share, rates = _positive_share(result), zip(*figures.values(), strict=True)
        costs = (cost * share * (1 - recall) + (1 - share) * false_alarms for recall, false_alarms in rates)
        columns["cost per 100 rows"] = list(map(percent, costs))
    note = "* is the model above, and --set max_size=N picks another. The best of so many figures is a little lucky."
    rows = list(map(list, zip(*columns.values(), strict=True)))
    return Table(_title(figures).capitalize(), list(columns), rows, note=note)


def plot_front(front: list[Model], chosen: Model, result: Result, path: Path, title: str) -> None:
    from suffrage.plotting import new_figure  # late, since matplotlib is slow to import

    figures, sizes = _held_out(front, result), [model.n_conditions_ for model in front]
    path.parent.mkdir(parents=True, exist_ok=True)
    with new_figure(path, (7, 4.2)) as figure:
        axes = figure.subplots()
        for name, shares in figures.items():
            axes.plot(sizes, 100 * np.array(shares), "o-", label=name)
        own = [100 * shares[0] for shares in _held_out([chosen], result).values()]
        axes.plot([chosen.n_conditions_] * len(own), own, "*", markersize=17, label="the printed model")
        axes.set(title=f"{title}: {_title(figures)}", xlabel="conditions", ylabel="held-out %")
        axes.locator_params("x", integer=True)
        axes.grid(alpha=0.3)
        axes.legend()
