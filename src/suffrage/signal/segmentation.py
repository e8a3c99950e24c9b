"""Which windows of a training file become rows, and how long they are."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from suffrage.signal.audio import Recording
from suffrage.signal.input_health import decibels
from suffrage.signal.labels import NEAR, Label, label_of
from suffrage.signal.recipe import Recipe
from suffrage.signal.windows import LONGEST_CLIP, Impact, detect, is_clip, loudest, window_at

WINDOW, PRE_ROLL = 0.05, 0.005  # seconds, for long recordings
LONGEST_SINGLE_STRIKE = 5.0  # seconds
BADLY_TRIMMED = 0.7  # of the length that is usual in a clip's class


def _badly_trimmed(lengths: pd.Series) -> pd.Series:
    """The odd ones among a class's lengths. More than one, and more than a tenth, are how that class is."""
    short = lengths < BADLY_TRIMMED * lengths.median()
    return short & (len(lengths) >= 3 and short.sum() <= max(1, len(lengths) // 10))


def choose_recipe(
    recordings: Sequence[Recording], classes: Sequence[str | None], features: str, window: float | None
) -> Recipe:
    """The lowest rate, and a window that the clips of every class fill, or their lengths would give it away.

    A long recording with labels has None for its class. Adding one to clips of several classes keeps their window.
    """
    rate, channel = min(recording.file_rate for recording in recordings), recordings[0].channel
    length = round((WINDOW if window is None else window) * rate)
    usual = Recipe(features, rate, length, min(round(PRE_ROLL * rate), length // 4), channel)
    clips = [
        (replace(r, rate=rate), name) for r, name in zip(recordings, classes, strict=True) if r.seconds <= LONGEST_CLIP
    ]
    if window is not None or not clips:
        return usual
    sizes = pd.DataFrame(
        [(name, loudest(clip), clip.length) for clip, name in clips], columns=["class", "before", "all"]
    )
    sizes["after"] = sizes["all"] - sizes["before"]
    odd = sizes.groupby("class")[["before", "after", "all"]].transform(_badly_trimmed).astype(bool)
    whole = sizes[~odd["all"]]
    only_clips = sizes["class"].nunique() > 1 and len(clips) == sum(name is not None for name in classes)
    if whole["all"].max() <= 1.01 * whole["all"].min() and (only_clips or len(clips) == len(recordings)):
        length = int(whole["all"].min())
        return Recipe(features, rate, length, min(int(whole["before"].median()), length // 2), channel)
    before, after = (
        int(sizes[~odd[side]].groupby("class")[side].quantile(0.02, interpolation="lower").min())
        for side in ("before", "after")
    )
    if 2 * len(clips) < len(recordings):
        before, after = min(before, usual.pre_roll), min(after, usual.window - usual.pre_roll)
    after = max(after, usual.pre_roll, 1)
    return Recipe(features, rate, min(before, after) + after, min(before, after), channel)


def _strikes(impacts: list[Impact], seconds: float) -> list[Impact]:
    """All the impacts of a take. Of a file with one strike, not its bounces and the faint noises round it."""
    levels = np.array([decibels(impact.height) for impact in impacts])
    below, short = levels.max(initial=-np.inf) - levels, seconds <= LONGEST_SINGLE_STRIKE
    is_take = np.sum(below <= 10) >= 3 or np.sum(below <= 20) >= (5 if short else 3) or (not short and len(levels) > 10)
    return [impact for impact, down in zip(impacts, below, strict=True) if is_take or down <= (4 if short else 20)]


def _loudest_moment(recording: Recording, recipe: Recipe, start: int = 0, stop: int | None = None) -> Impact:
    """Cut the window that stands in for an impact. A clip was cut round one, so it needs no detector."""
    impact = window_at(recording, recipe, loudest(recording, start, stop))
    return replace(impact, undetected=not is_clip(recording, recipe))


def impacts_in(recording: Recording, recipe: Recipe, *, with_faint: bool = False) -> list[Impact]:
    """Give the strikes, or `with_faint` all that a scan finds. If there is none, give the loudest moment."""
    impacts = [] if is_clip(recording, recipe) else list(detect(recording.blocks(4 * recipe.rate), recipe))
    return (impacts if with_faint else _strikes(impacts, recording.seconds)) or [_loudest_moment(recording, recipe)]


def labelled_impacts(
    recording: Recording, recipe: Recipe, labels: list[Label], harmless: Collection[str] = ()
) -> list[tuple[Impact, str | None]]:
    """Give the strikes under each label, or else its loudest moment, and then the other impacts with None.

    Under a `harmless` label the faint impacts count too.
    """
    found: dict[Label, list[Impact]] = {label: [] for label in labels}
    unlabelled = []
    for impact in detect(recording.blocks(4 * recipe.rate), recipe):
        if label := label_of(impact.peak / recipe.rate, labels):
            found[label].append(impact)
        else:
            unlabelled.append(impact)
    rows: list[tuple[Impact, str | None]] = []
    for label, impacts in found.items():
        start, stop = (
            int(np.clip(t * recipe.rate, 0, recording.length)) for t in (label.start - NEAR, label.end + NEAR)
        )
        strikes = impacts if label.text in harmless else _strikes(impacts, label.end - label.start)
        rows += [(one, label.text) for one in strikes or [_loudest_moment(recording, recipe, start, stop)]]
    return rows + [(impact, None) for impact in unlabelled]
