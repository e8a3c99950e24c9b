"""The events that a scan would find in the training recordings, by models that did not learn from them."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from suffrage.applying.events import EventTally
from suffrage.data.columns import category_text
from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.studies.sources import recordings_of
from suffrage.public_model import Model
from suffrage.signal.audio import Recording
from suffrage.signal.labels import Label, label_of, labels_beside
from suffrage.signal.windows import LONGEST_CLIP, detect


def _other_impacts(
    run: Run, file: str, recording: Recording, rows: pd.DataFrame, fold_models: Sequence[Model]
) -> Iterator[tuple[float, str]]:
    """Classify the impacts that became no row and belong to no fault, such as a harmless part's bounces.

    Each goes to the model that held out the nearest row.
    """
    recipe, times = run.data.recipe, rows["time"].to_numpy()
    labels = labels_beside(recording.path, recording.seconds, file)
    labels = labels or [Label(0, recording.seconds, file.partition("/")[0])]
    faults = [label for label in labels if label.text in run.positive_names]
    for impact in detect(recording.blocks(4 * recipe.rate), recipe):
        time = impact.peak / recipe.rate
        if time in times or label_of(time, faults):
            continue
        model = fold_models[rows["fold"].iloc[np.abs(times - time).argmin()]]
        (winner,) = model.decide_rows(pd.DataFrame([impact.features(recipe)]))
        yield time, category_text(model.classes[winner])


def held_out_events(run: Run, result: Result, fold_models: Sequence[Model] = ()) -> EventTally:
    """Replay each recording's held-out predictions in order of time. A clip has no duration to speak of.

    With an alarm's `fold_models`, every impact that a scan finds can raise a false alarm, and not only the rows.
    """
    assert result.predictions is not None
    recipe, positive = run.data.recipe, [result.classes[position] for position in result.positive]
    tally, paths = EventTally(positive, recipe.agree, recipe.quiet_time), recordings_of(run.data)
    tested = result.predictions.drop_duplicates("row")
    tested["found"] = True if run.data.undetected is None else ~run.data.undetected[tested["row"].to_numpy()]
    tested = tested.set_index(run.data.X.index[tested["row"].to_numpy()]).sort_index().reset_index()
    for file, rows in tested.groupby("file"):
        recording = Recording.open(paths[str(file)], recipe.rate, recipe.channel)
        if recording.seconds <= LONGEST_CLIP:
            continue
        labels = [Label(time, time, actual) for time, actual in zip(rows["time"], rows["actual"], strict=True)]
        found = rows[rows["found"]]
        impacts = list(zip(found["time"], found["prediction"], strict=True))
        if fold_models:
            impacts += _other_impacts(run, str(file), recording, rows, fold_models)
        # No alarm can be false in a take of faults alone, so its time would flatter the rate.
        is_all_faults = rows["actual"].isin(positive).all() and len(impacts) == len(found)
        tally.add(str(file), sorted(impacts), labels, 0.0 if is_all_faults else recording.seconds)
    return tally
