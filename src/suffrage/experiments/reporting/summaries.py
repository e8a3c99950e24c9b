"""One run's result in tables and words."""

import math
import shlex
from collections.abc import Mapping, Sequence
from statistics import median
from typing import TYPE_CHECKING

from suffrage.errors import listed
from suffrage.experiments.evaluation.results import Result
from suffrage.model.labelled import exact_interval
from suffrage.model.model import Model
from suffrage.model.purpose import Purpose
from suffrage.tables import Table, percent

if TYPE_CHECKING:
    from suffrage.applying.events import EventTally
    from suffrage.applying.scan import Row

MOST_CLASSES_IN_MATRIX = 10
MOST_FLAGGED = 0.6  # of the negative rows; an alarm that flags more is of little use
BARELY = "is little better than raising the alarm at random"


def class_table(result: Result) -> Table:
    """Each class's recall and precision and, among few classes, the confusion matrix."""
    confusion = result.confusion
    right, support, predicted = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    shown = result.classes if len(result.classes) <= MOST_CLASSES_IN_MATRIX else []
    rows = []
    for i, label in enumerate(result.classes):
        rates = [percent(right[i] / total[i]) if total[i] else "-" for total in (support, predicted)]
        rows.append([label, str(support[i]), *rates, *map(str, confusion[i, : len(shown)])])
    note = "The last columns are the confusion matrix: how many of a class's rows were predicted as each class."
    header = ["class", "rows", "recall %", "precision %", *(f"as {label}" for label in shown)]
    return Table("", header, rows, note=note if shown else "")


def _baseline(result: Result) -> float:
    """Holding out a group can make its class the rarer one in training, and that would lower the baseline."""
    return max(result.baseline, float(result.confusion.sum(axis=1).max() / result.confusion.sum()))


def _interval_text(share: float, units: float) -> str:
    low, high = exact_interval(share, units)
    return f"95% interval {low:.1%} to {high:.1%}, resting on {units:.0f} independent rows"


def held_out_text(results: Sequence[Result], true_for: Sequence[str]) -> str:
    """Each figure with what it is true for, and then the first one's details."""
    lines = []
    for result, scope in zip(results, true_for, strict=True):
        accuracy = result.metrics()["accuracy"]
        lines.append(f"Held-out accuracy {accuracy:.1%} {scope}".strip() + f" by {result.validation}")
        lines.append(f"  ({_interval_text(accuracy, result.units)}).")
    first = results[0]
    auc = f"AUC {first.metrics()['roc_auc']:.3f}; the" if "roc_auc" in first.metrics() else "The"
    details = f"{auc} majority baseline has {_baseline(first):.1%}."
    if len(results) > 1:
        details = f"The two differ because rows depend on each other. What follows is for the first.\n{details}"
    return "\n".join([*lines, details, "", class_table(first).text()])


def rare_class_notes(result: Result, never_predicted: Sequence[str]) -> list[str]:
    """Point to --positive if accuracy hides that a rare class is missed."""
    support, accuracy = result.confusion.sum(axis=1), result.metrics()["accuracy"]
    rarest = int(support.argmin())
    if never_predicted:
        finding, label = f"the model never predicts {listed(never_predicted)}", never_predicted[0]
    elif support[rarest] < support.max() / 3 and exact_interval(accuracy, result.units)[0] <= _baseline(result):
        finding, label = "the model is no better than the majority baseline", result.classes[rarest]
    else:
        return []
    if result.positive:
        return [finding] if never_predicted else []
    return [f"{finding}. To catch a rare class at the price of false alarms, use --positive {shlex.quote(label)}"]


def _beside_target(share: float, target: float | None) -> str:
    """With as many decimals as it takes for a shortfall to show."""
    digits = 1
    while target is not None and share < target <= round(share, digits + 2) and digits < 10:
        digits += 1
    return f"{share:.{digits}%}"


def _recall_lines(result: Result, prefix: str, target: float | None = None) -> list[str]:
    metrics, names = result.metrics(), listed(result.classes[position] for position in result.positive)
    lines = []
    if "recall" in metrics:
        interval = _interval_text(metrics["recall"], result.positive_units)
        lines.append(f"{prefix} of {names}: {_beside_target(metrics['recall'], target)} ({interval}).")
    if "false_alarm_rate" in metrics:
        lines.append(f"False alarms: {metrics['false_alarm_rate']:.1%} of the other rows.")
    return lines + [f"This {BARELY}."] * is_near_chance(metrics)


def alarm_text(result: Result, purpose: Purpose) -> str:
    """Give the verdict and the figures for a class that must not be missed."""
    verdict, metrics = purpose.verdict(result.confusion), result.metrics()
    if purpose.recall and metrics.get("recall", 1) < purpose.recall <= metrics.get("recall_high", 0):
        verdict += " So small a shortfall may be chance."
    return "\n".join(filter(None, [verdict, *_recall_lines(result, "Held-out recall", purpose.recall)]))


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


def is_near_chance(metrics: Mapping[str, float]) -> bool:
    """An alarm that is raised at random, however often, has a recall equal to its false-alarm rate."""
    return "false_alarm_rate" in metrics and metrics.get("recall", 2) - metrics["false_alarm_rate"] < 0.25


def score_text(result: Result) -> str:
    accuracy = f"Accuracy {result.metrics()['accuracy']:.1%} on {result.confusion.sum()} labelled rows"
    lines = [*_recall_lines(result, "Recall"), f"{accuracy}; the majority baseline has {result.baseline:.1%}."]
    return "\n".join([*lines, "", class_table(result).text()])


def _event_lines(tally: "EventTally", prefix: str) -> list[str]:
    from suffrage.applying.events import poisson_interval  # late, since tables need no signal processing

    caught, lines = len(tally.delays), []
    if total := caught + len(tally.missed):
        what = listed(tally.positive) if tally.positive else "labelled impacts, each as its own class"
        low, high = exact_interval(caught / total, total)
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
        lines.append(f"An event needs {needed} of the last {among} impacts to agree.")
        if tally.positive and tally.harmless:
            lines.append(f"The alarm was on at {tally.under_alarm} of the {tally.harmless} impacts outside events.")
    return lines


def held_out_events_text(tally: "EventTally") -> str:
    """Empty if no recording was longer than a clip."""
    if not (tally.seconds or tally.delays or tally.missed):
        return ""
    caveat = (
        "Only the impacts that became rows count here; `score` scans a new recording whole.\n"
        "These intervals take each event as independent, so they are too narrow if the recordings differ."
    )
    return "\n".join([*_event_lines(tally, "Held-out event recall"), caveat])


def end_to_end_text(tally: "EventTally", deaf: Sequence[tuple[str, "Row"]]) -> str:
    lines = _event_lines(tally, "End-to-end recall")
    lines += [f"Missed: {name} at {time:.3f} s" for name, time in tally.missed]
    lines += [f"In {name} at {row.time:.3f} s, the model {row.prediction}" for name, row in deaf]
    return "\n".join(lines)
