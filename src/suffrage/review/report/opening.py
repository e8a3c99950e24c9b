"""What a model is for, and whether it does that, beside the best that can be done with no model."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from suffrage.data.columns import Array
from suffrage.model.purpose import Purpose, Tally
from suffrage.review.labelled import TRAINING, Labelled, exact_interval

CLEAR_LEAD = 1.96  # in standard errors
LARGE_GAIN = 0.25  # the share of the baseline's errors that a model must spare, to look better on too few rows
SMALL_GAIN = 0.1  # likewise, the most that is called a small lead
SMALL_SHORTFALL = 0.05  # of recall
BARELY = "is little better than raising the alarm at random"
NEAR_CHANCE = 0.25  # the recall less the false-alarm rate, which is 0 for an alarm that is raised at random


class Events(NamedTuple):
    """An alarm that waits until `needed` of the last `among` impacts agree, and the events that it was tested on."""

    needed: int
    among: int
    caught: int
    total: int


def beside_target(share: float, target: float | None) -> str:
    """Write a percentage with as many decimals as it takes for a shortfall to show."""
    digits = 1
    while target is not None and share < target <= round(share, digits + 2) and digits < 10:
        digits += 1
    return f"{share:.{digits}%}"


def counted(total: float, noun: str) -> str:
    n = round(total)
    plural = f"{noun}es" if noun.endswith("s") else f"{noun}s"
    return f"{n:,} {noun if n == 1 else plural}"


def _is_clear(leads: Array, labelled: Labelled) -> bool:
    """Say whether the rows' leads over the baseline add up to more than chance gives, as in McNemar's test."""
    return bool(labelled.mean(leads) > CLEAR_LEAD * np.sqrt(labelled.mean(leads**2.0) / labelled.n_independent))


def _verdict(gain: float, *, is_clear: bool) -> str:
    """`gain` is the share of the baseline's errors, or of their cost, that the model spares."""
    if is_clear:
        return "It does better than the baseline of having no model."
    if gain >= LARGE_GAIN:
        return "It looks better than having no model, but there are too few independent rows to be sure."
    if gain > SMALL_GAIN:
        return "It is no better than the baseline of having no model: on so few rows, its lead may be chance."
    if gain > 1e-9:
        return "It is no better than the baseline of having no model: so small a lead may be chance."
    return "It is no better than the baseline of having no model."


def _for_accuracy(labelled: Labelled) -> tuple[list[str], bool]:
    commonest, baseline = int(labelled.support.argmax()), labelled.majority_accuracy
    leads = (labelled.actual == labelled.predicted).astype(float) - (labelled.actual == commonest)
    is_clear = labelled.accuracy > baseline and _is_clear(leads, labelled)
    gain = (labelled.accuracy - baseline) / (1 - baseline) if baseline < 1 else 0.0
    return [
        _verdict(gain, is_clear=is_clear),
        f"On {labelled.rows_text} it was right {labelled.accuracy:.1%} of the time.",
        f"The baseline is to name the commonest class, which is right {baseline:.1%} of the time.",
    ], is_clear


def _for_cost(cost: float, labelled: Labelled, is_positive: Array, is_flagged: Array) -> tuple[list[str], bool]:
    never, always = cost * is_positive, 1.0 * ~is_positive
    baseline, cheaper = (never, "no row") if labelled.mean(never) <= labelled.mean(always) else (always, "every row")
    spent, tally = np.where(is_flagged, always, never), Tally.of(is_positive, is_flagged, labelled.weights)
    is_clear = _is_clear(baseline - spent, labelled)
    return [
        _verdict(1 - labelled.mean(spent) / labelled.mean(baseline), is_clear=is_clear),
        f"On {labelled.rows_text} its cost was {labelled.mean(spent):.3f} a row, "
        f"from {counted(tally.missed, 'miss')} at {cost:g} each "
        f"and {counted(tally.false_alarms, 'false alarm')} at 1 each.",
        f"The baseline is to flag {cheaper}, which costs {labelled.mean(baseline):.3f} a row.",
    ], is_clear


def _recall_target(purpose: Purpose, tally: Tally, labelled: Labelled) -> tuple[str, bool]:
    """Say whether the target was met, and whether it may hold for all that."""
    assert purpose.recall is not None
    aim = "The target of no misses" if purpose.recall == 1 else f"The target of {100 * purpose.recall:g}% recall"
    if tally.recall >= purpose.recall:
        return f"{aim} was met.", True
    if exact_interval(tally.recall, labelled.n_independent_of(purpose.positive))[1] < purpose.recall:
        return f"{aim} was not met.", False
    if purpose.recall - tally.recall <= SMALL_SHORTFALL + 1e-9:
        return f"{aim} was not met. So small a shortfall may be chance.", True
    return f"{aim} was not met. There are too few independent cases to tell whether that is chance.", False


def _for_alarm(purpose: Purpose, labelled: Labelled, what: str) -> tuple[list[str], bool]:
    tally = labelled.tally(purpose.positive)
    is_positive, is_flagged = np.isin(labelled.actual, purpose.positive), np.isin(labelled.predicted, purpose.positive)
    if not (tally.positives and tally.negatives):
        return [
            f"That could not be tested, since {'all' if tally.positives else 'none'} of the rows are {what}.",
            f"It flagged {tally.flagged:,.0f} of {labelled.rows_text}.",
        ], False
    if purpose.cost is not None:
        return _for_cost(purpose.cost, labelled, is_positive, is_flagged)

    # Flags that fall at random have no correlation with the labels.
    (of_labels, shared), (_, of_flags) = np.cov(is_positive, is_flagged, aweights=labelled.weights, ddof=0)
    is_clear = tally.recall > tally.false_alarm_rate and bool(
        shared * np.sqrt(labelled.n_independent) > CLEAR_LEAD * np.sqrt(of_labels * of_flags)
    )
    verdict = _verdict(1 - tally.false_alarm_rate / tally.recall if tally.caught else 0.0, is_clear=is_clear)
    flagged = f"On {labelled.rows_text} it flagged {tally.flagged / tally.n_rows:.1%}"
    caught = f"caught {tally.caught:,.0f} of {tally.positives:,.0f} cases of {what}"
    if purpose.share is not None:
        return [
            verdict,
            f"{flagged}, and {tally.precision:.1%} of those were {what}. That {caught}.",
            f"The baseline is to pick rows at random, of which {labelled.mean(is_positive):.1%} are {what}.",
        ], is_clear
    if is_clear and tally.recall - tally.false_alarm_rate < NEAR_CHANCE:
        verdict, is_clear = f"It {BARELY}.", False
    target, may_hold = _recall_target(purpose, tally, labelled) if purpose.recall else ("", True)
    return [
        f"{target} {verdict}".strip(),
        f"{flagged}, which {caught} ({beside_target(tally.recall, purpose.recall)}), "
        f"with {counted(tally.false_alarms, 'false alarm')}.",
        f"The baseline is to flag rows at random, which would have to flag {tally.recall:.1%} to catch as many.",
    ], is_clear and may_hold


def _deafness(purpose: Purpose, deaf_to: Sequence[str]) -> str:
    target = "The target was not met. " if purpose.recall else ""
    return (
        f"{target}The {'alarm' if purpose.positive else 'model'} would be deaf to {' and '.join(deaf_to)}: "
        "the detector finds no impact in half or more of those cases. Try a higher --sensitivity, or record closer."
    )


def _for_events(recall: float, events: Events) -> tuple[str, bool]:
    """Judge the target on events, since a flagged impact alone raises no alarm."""
    rule = f"An alarm needs {events.needed} of the last {events.among} impacts to agree"
    rest = "The figures that follow count single impacts."
    if not events.total:
        return f"{rule}, and no events were counted, so its target of recall is untested. {rest}", False
    is_met = events.caught / events.total >= recall
    verdict = f"The target of {100 * recall:g}% recall was {'met' if is_met else 'not met'}."
    return f"{verdict} {rule}, and it caught {events.caught} of {counted(events.total, 'event')}. {rest}", is_met


def opening(
    purpose: Purpose,
    labelled: Labelled,
    names: Sequence[str],
    deaf_to: Sequence[str] = (),
    events: Events | None = None,
) -> tuple[list[str], bool]:
    """Return the first sentences of a report, and whether the model does what it is for."""
    if purpose.positive:
        # The rows' recall cannot make up for a fault that goes unheard, or whose impacts never agree.
        aim = replace(purpose, recall=None) if deaf_to or events else purpose
        sentences, works = _for_alarm(aim, labelled, " or ".join(names[at] for at in purpose.positive))
        if events and purpose.recall and not deaf_to:
            verdict, is_met = _for_events(purpose.recall, events)
            sentences, works = [verdict, *sentences], works and is_met
    else:
        sentences, works = _for_accuracy(labelled)
    if deaf_to:
        sentences, works = [_deafness(purpose, deaf_to), *sentences], False
    if labelled.is_sample:
        sentences.append("Every figure is weighted. In counts, the weights are scaled to add up to the number of rows.")
    if labelled.origin == TRAINING:
        sentences.append("These rows were not held out, so the figures may flatter it.")
    return [f"The model is meant to {purpose.text(names)}.", *sentences], works


def rare_class_advice(label: str) -> str:
    return f"to catch a rare class at the price of false alarms, use --positive {shlex.quote(label)}"


def notes(purpose: Purpose, labelled: Labelled, *, works: bool) -> list[str]:
    """Name the labels that may be slips, and point to --positive if accuracy hides that a rare class is missed."""
    support, strays = labelled.support, labelled.stray_classes
    found = [
        f"the class {labelled.classes[at]!r} has only {counted(labelled.rows_by_class[at], 'row')}, "
        "so it may be a typing slip"
        for at in strays
        if at not in purpose.positive
    ]
    real = [at for at in np.flatnonzero(support).tolist() if at not in strays]
    rarest = min(real, key=lambda at: support[at])
    if not (works or purpose.positive) and support[rarest] < support.max() / 3:
        found.append(rare_class_advice(labelled.classes[rarest]))
    return found
