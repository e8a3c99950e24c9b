"""A saved model on a long recording or a live stream."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from suffrage.data.columns import Array
from suffrage.errors import UserError, listed
from suffrage.model.formulas import with_formulas
from suffrage.model.model import Model
from suffrage.signal.hearing import Change, Listener
from suffrage.signal.labels import WARNINGS
from suffrage.signal.recipe import Recipe
from suffrage.signal.windows import Detector, Impact

CUT_SHORT = 0.75  # the share of an impact's decay that may lie past the end without a remark


@dataclass(frozen=True)
class Event:
    """An impact with its class and rule, or a change in whether the model can hear, with its cause."""

    time: float
    prediction: Any
    rule: str
    is_impact: bool = True

    @property
    def is_deaf(self) -> bool:
        return not self.is_impact and self.prediction != WARNINGS[1]


def _notice(change: Change) -> Event:
    text = f"{WARNINGS[0]}: {change.cause}" if change.cause else WARNINGS[1]
    return Event(round(change.time, 4), text, change.detail, is_impact=False)


def _decide(model: Model, recipe: Recipe, impact: Impact) -> Event:
    features = impact.features(recipe)
    if absent := [column.name for column in model.columns if column.name not in features]:
        raise UserError(f"the model's recipe does not give its columns {listed(absent, 3)}; fit it again")
    row = with_formulas(np.array([[features[column.name] for column in model.columns]]), model.formulas)
    label = model.classes[int(model.shares_in(row).argmax())]
    rule = model.reasons_in(row)[0]
    remark = "cut short by the end of the recording: " if impact.missing > CUT_SHORT else ""
    return Event(round(impact.peak / recipe.rate, 4), label, remark + rule)


def scan_blocks(model: Model, recipe: Recipe, blocks: Iterable[Array]) -> Iterator[Event]:
    """Each event as soon as it is known. The blocks must be as long as `block_lengths` says."""
    detector, listener = Detector(recipe), Listener(recipe.heard, recipe.rate)
    for samples in chain(blocks, [None]):
        if samples is not None and len(samples):
            yield from map(_notice, listener.block(samples))
        for impact in detector.push(np.empty(0) if samples is None else samples, last=samples is None):
            yield _decide(model, recipe, impact)
            yield from map(_notice, listener.impact(impact.peak / recipe.rate, impact.window))
    yield from map(_notice, listener.end())
