"""Held-out accuracy against size, for a user to choose a model from a front."""

from pathlib import Path

from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.reporting.tables import Table, percent
from suffrage.model.model import Model


def _held_out(front: list[Model], result: Result) -> dict[int, float]:
    return {model.n_conditions_: result.front[min(model.n_conditions_, len(result.front) - 1)] for model in front}


def front_table(front: list[Model], chosen: Model, result: Result) -> Table:
    rows = [
        ["*" * (size == chosen.n_conditions_), str(size), str(model.n_rules_), percent(accuracy)]
        for model, (size, accuracy) in zip(front, _held_out(front, result).items(), strict=True)
    ]
    note = "* is the model above, and --set max_size=N picks another. The best of so many figures is a little lucky."
    return Table("Accuracy against size", ["", "conditions", "rules", "held-out accuracy %"], rows, note=note)


def plot_front(front: list[Model], chosen: Model, result: Result, path: Path, title: str) -> None:
    from suffrage.plotting import new_figure  # late, since matplotlib is slow to import

    held_out = {size: 100 * share for size, share in _held_out(front, result).items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    with new_figure(path, (7, 4.2)) as figure:
        axes = figure.subplots()
        axes.plot(list(held_out), list(held_out.values()), "o-", label="models on the front")
        axes.plot(chosen.n_conditions_, held_out[chosen.n_conditions_], "*", markersize=17, label="the printed model")
        axes.set(title=f"{title}: accuracy against size", xlabel="conditions", ylabel="held-out accuracy %")
        axes.locator_params("x", integer=True)
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")
