"""A saved model on a long recording."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from suffrage.model.model import Model
from suffrage.progress import say_notes

BATCH = 64


def scan_recording(
    model: Model, path: Path, *, plot: Path | None = None, **changes: Any
) -> Iterator[tuple[float, Any, str]]:
    """Stream the time, prediction and rule of each impact. `changes` override parts of the model's recipe."""
    from suffrage.plotting import check_picture_path
    from suffrage.signal import Recipe, find_impacts
    from suffrage.signal.audio import Recording
    from suffrage.signal.waveform import plot_waveform

    recipe = replace(Recipe.of_model(model.recipe), **changes)
    impacts = find_impacts(path, recipe)
    if plot:
        check_picture_path(plot)

    # An inner generator, so that bad input is refused before the caller prints anything.
    def rows() -> Iterator[tuple[float, Any, str]]:
        marks: dict[str, list[float]] = {str(label): [] for label in model.classes}
        found = False
        while batch := list(islice(impacts, BATCH)):
            found = True
            X = pd.DataFrame([features for _, features in batch])
            for (time, _), label, rule in zip(batch, model.predict(X).tolist(), model.explain(X), strict=True):
                if plot:
                    marks[str(label)].append(time)
                yield round(time, 4), label, rule
        if not found:
            say_notes([f"no impact stands out on channel {recipe.channel}; see --sensitivity and --channel"])
        if plot:
            plot_waveform(Recording.open(path, recipe.rate, recipe.channel), marks, plot)

    return rows()
