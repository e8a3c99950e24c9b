"""One run's result in tables and words."""

from collections.abc import Mapping

from suffrage.errors import listed
from suffrage.experiments.reporting.tables import Table, percent
from suffrage.experiments.results import Result

BARELY = "barely beats always raising the alarm"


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


def alarm_text(result: Result, grouped: bool) -> str:
    """The figures for a class that must not be missed."""
    metrics, names = result.metrics(), listed(result.classes[position] for position in result.positive)
    basis = f"{result.positive_units:.0f} {'groups' if grouped else 'rows'}"
    text = (
        f"Cross-validated recall of {names}: {metrics['recall']:.1%} "
        f"(95% interval {metrics['recall_low']:.1%} to {metrics['recall_high']:.1%}, resting on {basis}).\n"
        f"False alarms: {metrics['false_alarm_rate']:.1%} of the other rows."
    )
    return f"{text}\nThis {BARELY}." if barely_beats_alarm(metrics) else text


def barely_beats_alarm(metrics: Mapping[str, float]) -> bool:
    """Always raising the alarm has recall and false alarms of 100%, and so nothing between the two."""
    return metrics.get("recall", 1) - metrics.get("false_alarm_rate", 0) < 0.25
