"""A saved model on a long recording or a live stream."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from suffrage.applying.agreement import Agreement
from suffrage.data.columns import Array, category_text
from suffrage.errors import UserError, listed
from suffrage.explaining.explainer import Explainer
from suffrage.model.formulas import with_formulas
from suffrage.public_model import Model
from suffrage.signal.input_health import Change, Listener
from suffrage.signal.labels import WARNINGS
from suffrage.signal.recipe import ONE_STRIKE, Recipe
from suffrage.signal.stream import StreamBroke
from suffrage.signal.windows import Detector, Impact, block_lengths

CUT_SHORT = 0.75  # the share of an impact's decay that may lie past the end without a remark


@dataclass(frozen=True)
class Row:
    """One row of `suffrage scan`.

    Parameters
    ----------
    time : float
        Seconds from the first sample.
    prediction : str or a class
        An impact's class, or a text such as "cannot hear: clipping" or "event starts: steel".
    rule : str
        The reason, in short.
    kind : str
        "impact"; "health", when the model stops or starts hearing; or an event's "start" or "end".
    probability : float, optional
        For an impact, that of the predicted class.
    positive_probability : float, optional
        For an impact that an alarm judged, that of the positive classes together, whatever the prediction.
    """

    time: float
    prediction: Any
    rule: str
    kind: Literal["impact", "health", "start", "end"] = "impact"
    probability: float | None = None
    positive_probability: float | None = None

    @property
    def is_impact(self) -> bool:
        return self.kind == "impact"

    @property
    def is_deaf(self) -> bool:
        return self.kind == "health" and self.prediction != WARNINGS[1]


def _health_row(change: Change) -> Row:
    text = f"{WARNINGS[0]}: {change.cause}" if change.cause else WARNINGS[1]
    return Row(round(change.time, 4), text, change.detail, "health")


def _impact_row(explainer: Explainer, recipe: Recipe, impact: Impact) -> Row:
    model, features = explainer.model, impact.features(recipe)
    if absent := [column.name for column in model.columns if column.name not in features]:
        raise UserError(f"the model's recipe does not give its columns {listed(absent, 3)}; fit it again")
    matrix = with_formulas(np.array([[features[column.name] for column in model.columns]]), model.formulas)
    probabilities = model.probabilities_in(matrix)[0]
    remark = "cut short by the end of the recording: " if impact.missing > CUT_SHORT else ""
    winner = int(model.decide(probabilities[None])[0])
    label, reason = model.classes[winner], remark + explainer.strongest(matrix[0], winner)
    of_positive = round(float(probabilities[list(model.positive)].sum()), 3) if model.positive else None
    of_winner = round(float(probabilities[winner]), 3)
    return Row(round(impact.peak / recipe.rate, 4), label, reason, "impact", of_winner, of_positive)


def _one_channel(block: Any, channel: int) -> Array:
    """In units of full scale."""
    samples = np.asarray(block)
    if samples.ndim == 2 and channel < samples.shape[1] <= 64:
        samples = samples[:, channel]
    if samples.ndim != 1:
        raise UserError(f"a block has the shape (samples,), or (samples, channels) with channel {channel} among them")
    if samples.dtype in (np.int16, np.int32):
        return np.asarray(samples / -float(np.iinfo(samples.dtype).min))
    if samples.dtype.kind != "f":
        raise UserError(f"samples must be floats from -1 to 1, int16 or int32, not {samples.dtype}")
    if not np.isfinite(samples).all():
        raise UserError("the block holds samples that are not numbers")
    return samples


class Monitor:
    """Classifies the impacts in sound as it arrives. It gives the rows of `suffrage scan`, whatever the blocks' sizes.

    Parameters
    ----------
    model : Model or a fitted classifier
        One that was fitted on recordings.
    recipe : Recipe, optional
        The training data's `recipe`. A saved model has its own.
    agree : str, optional
        "K/N": an event lasts while K of the last N impacts agree. Default: as in the recipe.
    quiet_time : float, optional
        After this many seconds with no impact, an event ends and the count starts again. Default: as in the recipe.

    Attributes
    ----------
    rate : int
        The samples a second that `feed` must be given.
    """

    def __init__(
        self, model: Any, recipe: Recipe | None = None, *, agree: str | None = None, quiet_time: float | None = None
    ) -> None:
        self.model = getattr(model, "model_", model)
        if not isinstance(self.model, Model):
            raise UserError("a Monitor needs a model from load_model, or one of suffrage's classifiers after fit")
        recipe = Recipe.of_model(self.model.with_recipe(recipe).recipe)
        self.recipe = recipe.with_agreement(agree, quiet_time)
        self.rate, self._explainer = recipe.rate, Explainer(self.model)
        self._detector, self._listener = Detector(recipe), Listener(recipe.heard, recipe.rate, recipe.version)
        positive = [category_text(self.model.classes[position]) for position in self.model.positive]
        self._agreement = Agreement(self.recipe.agree, positive, self.recipe.quiet_time)
        # Health is judged block by block, so samples are gathered into blocks of one length.
        self._block, self._filled = np.empty(block_lengths(recipe.rate)[1]), 0
        self._analysed, self._finished = 0, False

    def feed(self, block: Any) -> list[Row]:
        """Take the next samples.

        Parameters
        ----------
        block : array of shape (samples,) or (samples, channels)
            Any number of samples at `rate`: floats from -1 to 1, int16 or int32.

        Returns
        -------
        list of Row
            What has become known. An impact is known about half a second after it.
        """
        if self._finished:
            raise UserError("this Monitor has finished; build a new one for the next recording")
        samples, rows = _one_channel(block, self.recipe.channel), []
        while len(samples):
            taken = min(len(samples), len(self._block) - self._filled)
            self._block[self._filled : self._filled + taken] = samples[:taken]
            samples, self._filled = samples[taken:], self._filled + taken
            if self._filled == len(self._block):
                rows += self._analyse()
        return rows

    def finish(self) -> list[Row]:
        """Say that the sound has ended.

        Returns
        -------
        list of Row
            The last impacts, and the end of an event that was still going on.
        """
        if self._finished:
            return []
        self._finished = True
        rows = self._analyse() if self._filled else []
        rows += self._classify(self._detector.push(np.empty(0), last=True))
        rows += map(_health_row, self._listener.end())
        if (subject := self._agreement.current) is not None:
            rows.append(Row(round(self._analysed / self.rate, 4), f"event ends: {subject}", "the sound ends", "end"))
        return rows

    def scan(self, blocks: Iterable[Any]) -> Iterator[Row]:
        """Feed every block, and finish.

        Parameters
        ----------
        blocks : iterable of arrays
            Each as for `feed`.

        Returns
        -------
        iterator of Row
            Each row as soon as it is known. If a stream stalls or is cut short, the last row says `cannot hear`.
        """
        broken = []
        try:
            for block in blocks:
                yield from self.feed(block)
        except StreamBroke as broke:
            broken.append(_health_row(Change(broke.time, broke.cause, broke.detail)))
        yield from self.finish()
        yield from broken

    def _analyse(self) -> list[Row]:
        samples = self._block[: self._filled].copy()
        self._analysed, self._filled = self._analysed + len(samples), 0
        return [*map(_health_row, self._listener.block(samples)), *self._classify(self._detector.push(samples))]

    def _classify(self, impacts: list[Impact]) -> Iterator[Row]:
        for impact in impacts:
            row = _impact_row(self._explainer, self.recipe, impact)
            yield from self._quiet_rows(row.time)
            yield row
            if self.recipe.agree != ONE_STRIKE:
                yield from self._event_rows(row)
            yield from map(_health_row, self._listener.impact(impact.peak / self.rate, impact.window))
        # The detector lags behind the sound, and an impact that it has yet to give may keep the event going.
        yield from self._quiet_rows(self._detector.decided / self.rate)

    def _quiet_rows(self, time: float) -> Iterator[Row]:
        """End the event if its votes have expired by this time."""
        agreement, before = self._agreement, self._agreement.current
        agreement.wait_until(time)
        if agreement.current != before:
            reason = f"no impact for {self.recipe.quiet_time:g} s"
            yield Row(round(agreement.expiry, 4), f"event ends: {before}", reason, "end")

    def _event_rows(self, impact: Row) -> Iterator[Row]:
        agreement, before = self._agreement, self._agreement.current
        agreement.push(impact.time, category_text(impact.prediction))
        if (after := agreement.current) == before:
            return
        if before is not None:
            yield Row(impact.time, f"event ends: {before}", agreement.evidence(before), "end")
        if after is not None:
            yield Row(impact.time, f"event starts: {after}", agreement.evidence(after), "start")
