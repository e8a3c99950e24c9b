"""One run's result in tables and words."""

from suffrage.experiments.results import Result
from suffrage.experiments.tables import Table, percent


def confusion_table(result: Result) -> Table:
    rows = [[label, *map(str, counts)] for label, counts in zip(result.classes, result.confusion, strict=True)]
    return Table("Confusion matrix", ["true \\ predicted", *result.classes], rows)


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
        f"Held-out accuracy {metrics['accuracy']:.1%} by {len(result.folds)}-fold cross-validation; "
        f"the majority baseline has {result.baseline:.1%}.\n\n{class_table(result).text()}"
    )
