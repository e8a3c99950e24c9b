"""What `fit` and `score` print beside a model's report: the price of a recall, and the events in recordings."""

import math
from collections.abc import Sequence
from statistics import median
from typing import TYPE_CHECKING

from suffrage.errors import listed
from suffrage.public_model import Model
from suffrage.review.labelled import Labelled, exact_interval
from suffrage.tables import Table, percent

if TYPE_CHECKING:
    from suffrage.applying.events import EventTally
    from suffrage.applying.scan import Row

MOST_FLAGGED = 0.6  # of the negative rows; an alarm that flags more is of little use


def dear_recall_text(model: Model, flagged: float, trade_off: Sequence[tuple[float, float]]) -> str:
    """Warn if the recall was met only by flagging most of the other rows, of which the share `flagged` were."""
    if model.purpose.recall is None or flagged < MOST_FLAGGED:
        return ""
    names = listed(model.class_names[position] for position in model.positive)
    text = f"To catch {100 * model.purpose.recall:g}% of {names}, "
    text += f"this model must flag {flagged:.0%} of the other rows too."
    if trade_off:
        recall, false_alarms = max(trade_off, key=lambda rates: rates[0] - rates[1])
        if recall < model.purpose.recall:
            text += f"\nCatching {recall:.0%} would flag only {false_alarms:.0%} of them. "
            text += f"Try --set min_recall={math.floor(20 * recall) / 20:g}, or give a --cost."
    return text


def trade_off_table(pairs: Sequence[tuple[float, float]]) -> Table:
    rows, note = (
        [list(map(percent, pair)) for pair in pairs],
        "From the inner folds that set the decision threshold; see min_recall.",
    )
    return Table("What other targets would cost", ["recall %", "false alarms %"], rows, n_labels=0, note=note)


def _independent_rows(tally: "EventTally", labelled: Labelled | None) -> float | None:
    """Count what the report's interval rests on. Events are made of those rows, so they are no more independent."""
    if labelled is None:
        return None
    positive = [at for at, name in enumerate(labelled.classes) if name in tally.positive]
    return labelled.n_independent_of(positive) if positive else labelled.n_independent


def _event_lines(tally: "EventTally", prefix: str, labelled: Labelled | None) -> list[str]:
    from suffrage.applying.events import poisson_interval  # late, since tables need no signal processing

    (caught, total), lines = tally.caught_and_total, []
    if total:
        what = listed(tally.positive) if tally.positive else "labelled impacts, each as its own class"
        low, high = exact_interval(caught / total, min(total, _independent_rows(tally, labelled) or total))
        share = f"{caught / total:.1%} ({caught} of {total})"
        lines.append(f"{prefix} of {what}: {share} of events caught; 95% interval {low:.1%} to {high:.1%}.")
    if caught:
        lines.append(
            f"Delay from an event's start: median {median(tally.delays):.2f} s, longest {max(tally.delays):.2f} s."
        )
    if tally.seconds:
        count = len(tally.false_alarms)
        rate, low, high = (3600 * n / tally.seconds for n in (count, *poisson_interval(count)))
        interval = f"95% interval {low:.1f} to {high:.1f}"
        lines.append(f"False alarms an hour: {rate:.1f} ({count} in {tally.seconds:.0f} s); {interval}.")
    needed, among = tally.agree
    if among > 1:
        ending = f"A pause of over {tally.quiet_time:g} s ends it."
        lines.append(f"An event needs {needed} of the last {among} impacts to agree. {ending}")
        if tally.positive and tally.harmless:
            lines.append(f"The alarm was on at {tally.under_alarm} of the {tally.harmless} impacts outside events.")
    return lines


def held_out_events_text(tally: "EventTally", labelled: Labelled, *, only_rows: bool) -> str:
    """Empty if no recording was longer than a clip."""
    if not (tally.seconds or tally.delays or tally.missed):
        return ""
    lines = _event_lines(tally, "Held-out event recall", labelled)
    if only_rows:
        lines.append("Only the impacts that became rows count here, and a scan hears bounces and faint noises too.")
    lines.append(
        "The interval for false alarms takes each as independent, so it is too narrow if the recordings differ."
    )
    return "\n".join(lines)


def end_to_end_text(tally: "EventTally", deaf: Sequence[tuple[str, "Row"]], labelled: Labelled | None) -> str:
    lines = _event_lines(tally, "End-to-end recall", labelled)
    lines += [f"Missed: {name} at {time:.3f} s" for name, time in tally.missed]
    lines += [f"In {name} at {row.time:.3f} s, the model {row.prediction}" for name, row in deaf]
    return "\n".join(lines)
