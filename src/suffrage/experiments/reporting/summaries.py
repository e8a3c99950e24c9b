"""One run's result in tables and words."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from suffrage.errors import listed
from suffrage.experiments.reporting.tables import Table, percent
from suffrage.experiments.results import Result

if TYPE_CHECKING:
    from suffrage.applying.score import EndToEnd

BARELY = "is little better than raising the alarm at random"


def class_table(result: Result) -> Table:
    confusion = result.confusion
    right, support, predicted = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    rows = [
        [label, str(support[i]), *(percent(right[i] / n[i]) if n[i] else "-" for n in (support, predicted))]
        for i, label in enumerate(result.classes)
    ]
    return Table("", ["class", "rows", "recall %", "precision %"], rows)


def held_out_text(result: Result) -> str:
    metrics = result.metrics()
    return (
        f"Held-out accuracy {metrics['accuracy']:.1%} by {result.validation}; "
        f"the majority baseline has {result.baseline:.1%}.\n\n{class_table(result).text()}"
    )


def _recall_lines(result: Result, grouped: bool, prefix: str) -> list[str]:
    metrics, names = result.metrics(), listed(result.classes[position] for position in result.positive)
    lines = []
    if "recall" in metrics:
        basis = f"{result.positive_units:.0f} {'groups' if grouped else 'rows'}"
        interval = f"95% interval {metrics['recall_low']:.1%} to {metrics['recall_high']:.1%}, resting on {basis}"
        lines.append(f"{prefix} of {names}: {metrics['recall']:.1%} ({interval}).")
    if "false_alarm_rate" in metrics:
        lines.append(f"False alarms: {metrics['false_alarm_rate']:.1%} of the other rows.")
    return lines + [f"This {BARELY}."] * is_near_chance(metrics)


def _verdict(result: Result, target: float) -> str:
    metrics = result.metrics()
    if not {"recall", "false_alarm_rate"} <= metrics.keys():
        return "The target could not be tested: the held-out rows lack the positive class, or the others."
    positives = int(result.confusion[result.positive].sum())
    caught = f"{round(metrics['recall'] * positives)} of {positives} were caught"
    price = f"at the price of false alarms on {metrics['false_alarm_rate']:.0%} of the rest"
    aim = "The target of no misses" if target == 1 else f"The target of {100 * target:g}% recall"
    if metrics["recall"] >= target:
        return f"{aim} was met on held-out rows: {caught}, {price}."
    luck = " So small a shortfall may be chance." if metrics["recall_high"] >= target else ""
    return f"{aim} was not met on held-out rows: {caught}, {price}.{luck}"


def alarm_text(result: Result, grouped: bool, target: float | None = None) -> str:
    """The figures for a class that must not be missed."""
    verdict = [] if target is None else [_verdict(result, target)]
    return "\n".join(verdict + _recall_lines(result, grouped, "Held-out recall"))


def trade_off_table(pairs: Sequence[tuple[float, float]]) -> Table:
    rows, note = (
        [list(map(percent, pair)) for pair in pairs],
        "From the inner folds that set the cut-off; see min_recall.",
    )
    return Table("What other targets would cost", ["recall %", "false alarms %"], rows, n_labels=0, note=note)


def is_near_chance(metrics: Mapping[str, float]) -> bool:
    """An alarm that is raised at random, however often, has a recall equal to its false-alarm rate."""
    return "false_alarm_rate" in metrics and metrics.get("recall", 2) - metrics["false_alarm_rate"] < 0.25


def score_text(result: Result, grouped: bool) -> str:
    accuracy = f"Accuracy {result.metrics()['accuracy']:.1%} on {result.confusion.sum()} labelled rows"
    lines = [*_recall_lines(result, grouped, "Recall"), f"{accuracy}; the majority baseline has {result.baseline:.1%}."]
    return "\n".join([*lines, "", class_table(result).text()])


def end_to_end_text(scanned: "EndToEnd", positive: Sequence[str]) -> str:
    total, lines = scanned.caught + len(scanned.missed), []
    if total:
        what = listed(positive) if positive else "labelled impacts, each as its own class"
        lines.append(f"End-to-end recall of {what}: {scanned.caught / total:.1%} ({scanned.caught} of {total}).")
    hourly = f"{3600 * scanned.false_alarms / scanned.seconds:.1f}"
    lines.append(f"False alarms an hour: {hourly} ({scanned.false_alarms} in {scanned.seconds:.0f} s).")
    lines += [f"Missed: {name} at {time:.3f} s" for name, time in scanned.missed]
    lines += [f"In {name} at {event.time:.3f} s, the model {event.prediction}" for name, event in scanned.deaf]
    return "\n".join(lines)
