"""The figures that follow a report's opening: rates, AUC, calibration, other thresholds and accuracy."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from suffrage.data.columns import Array
from suffrage.data.weighing import as_whole_rows
from suffrage.model.purpose import Purpose, Tally
from suffrage.review.labelled import Labelled, area_under_roc, exact_interval, ranking_figure
from suffrage.review.report.opening import beside_target, counted
from suffrage.tables import Table, percent

MOST_CLASSES_IN_MATRIX = 10
THRESHOLDS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
CALIBRATION_EDGES = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)


def _scored(purpose: Purpose, labelled: Labelled) -> list[int]:
    """Return the positive classes, or else the one of two that the model speaks of. Among more there is none."""
    return list(purpose.positive) or ([] if labelled.focus is None else [labelled.focus])


def _counts(*totals: float) -> list[str]:
    return list(map(str, as_whole_rows(np.array(totals))))


def _either(positions: Sequence[int], names: Sequence[str]) -> str:
    return " or ".join(names[at] for at in positions)


def _interval_text(share: float, units: float, n_rows: int) -> str:
    low, high = exact_interval(share, units)
    resting = f", resting on {counted(round(units), 'independent row')}" if round(units) < n_rows else ""
    return f"95% interval {low:.1%} to {high:.1%}{resting}"


def alarm_rates(purpose: Purpose, labelled: Labelled, names: Sequence[str]) -> list[str]:
    tally, lines = labelled.tally(purpose.positive), []
    if tally.positives:
        n_rows = labelled.rows_by_class[list(purpose.positive)].sum()
        interval = _interval_text(tally.recall, labelled.n_independent_of(purpose.positive), n_rows)
        recall = beside_target(tally.recall, purpose.recall)
        lines.append(f"Recall of {_either(purpose.positive, names)}: {recall} ({interval}).")
    if purpose.positive and tally.negatives:
        lines.append(f"False alarms: {tally.false_alarm_rate:.1%} of the other rows.")
    return lines


def auc(purpose: Purpose, labelled: Labelled, names: Sequence[str]) -> list[str]:
    scored = _scored(purpose, labelled)
    if labelled.scores is None:
        return []
    figure = partial(area_under_roc, sample_weight=labelled.weights)
    if (area := ranking_figure(figure, labelled.actual, labelled.scores, scored, labelled.rows_by_class)) is None:
        return []
    what = _either(scored, names) or "each class"
    return [f"AUC {area:.3f}, where 1 ranks every row of {what} above the rest, and 0.5 is chance."]


def _probabilities(scored: list[int], labelled: Labelled) -> tuple[Array, Array]:
    """Return each row's probability of the scored classes, or else of its likeliest, and whether that came true."""
    assert labelled.scores is not None
    if scored:
        return labelled.scores[:, scored].sum(axis=1), np.isin(labelled.actual, scored)
    return labelled.scores.max(axis=1), labelled.actual == labelled.scores.argmax(axis=1)


def bias(purpose: Purpose, labelled: Labelled) -> str:
    """Say "too high" or "too low" if the mean probability is off by more than chance, and by enough to matter."""
    probabilities, came_true = _probabilities(_scored(purpose, labelled), labelled)
    mean, rate = labelled.mean(probabilities), labelled.mean(came_true)
    variance = max(labelled.mean(probabilities * (1 - probabilities)), labelled.mean((probabilities - came_true) ** 2))
    if abs(mean - rate) <= max(2 * np.sqrt(variance / labelled.n_independent), min(0.02, rate / 10)):
        return ""
    return "too high" if mean > rate else "too low"


def calibration(purpose: Purpose, labelled: Labelled, names: Sequence[str]) -> tuple[list[str], list[Table]]:
    if labelled.scores is None or not labelled.are_probabilities:
        return [], []
    scored = _scored(purpose, labelled)
    probabilities, came_true = _probabilities(scored, labelled)
    what = _either(scored, names) or "the likeliest class"
    sentence = f"The probability that it gives {what} averages {labelled.mean(probabilities):.1%}, "
    sentence += f"and that came true in {labelled.mean(came_true):.1%} of the rows"
    sentence += f", so the probabilities are {off}." if (off := bias(purpose, labelled)) else "."
    bins = np.digitize(probabilities, CALIBRATION_EDGES)
    members = (bins == at for at in np.unique(bins))
    rows = [
        [
            percent(labelled.mean(probabilities, own)),
            percent(labelled.mean(came_true, own)),
            *_counts(labelled.weights[own].sum()),
        ]
        for own in members
    ]
    note = "Rows are grouped by their probability. It can be believed where the first two columns agree."
    return [sentence], [Table("", ["probability %", "came true %", "rows"], rows, n_labels=0, note=note)]


def thresholds(purpose: Purpose, labelled: Labelled, names: Sequence[str]) -> list[Table]:
    """Tabulate the model's own decisions, and then those of each threshold that decides otherwise than the last."""
    scored = _scored(purpose, labelled)
    if not scored or labelled.scores is None or not labelled.are_probabilities:
        return []
    probabilities, is_positive = _probabilities(scored, labelled)
    tallies = {"as it does": labelled.tally(scored)}
    for threshold in THRESHOLDS:
        if (tally := Tally.of(is_positive, probabilities >= threshold, labelled.weights)) not in tallies.values():
            tallies[f"from {threshold:.0%}"] = tally
    rows = [
        [name, percent(one.flagged / one.n_rows), *_counts(one.caught, one.missed, one.false_alarms)]
        + ([f"{one.cost(purpose.cost):.3f}"] if purpose.cost else [])
        for name, one in tallies.items()
    ]
    header = ["flagging", "flagged %", "caught", "missed", "false alarms"] + (["cost a row"] if purpose.cost else [])
    return [Table(f"Flagging from other probabilities of {_either(scored, names)}", header, rows)]


def accuracies(all_labelled: Sequence[Labelled]) -> list[str]:
    """Give the accuracy of each way of holding rows out, with what it is true for."""
    lines = []
    for one in all_labelled:
        interval = _interval_text(one.accuracy, one.n_independent, one.n_rows)
        if one.validation:
            lines.append(f"Held-out accuracy {one.accuracy:.1%} {one.true_for}".strip() + f" by {one.validation}")
            lines[-1] += f"\n  ({interval})."
        else:
            lines.append(f"Accuracy {one.accuracy:.1%} on {one.rows_text} ({interval}).")
    if len(lines) > 1:
        lines.append("The two differ because rows depend on each other. All other figures are for the first.")
    return lines


def class_table(labelled: Labelled) -> Table:
    """Tabulate each class's recall and precision and, among few classes, the confusion matrix."""
    confusion = labelled.confusion
    right, support, predicted = confusion.diagonal(), labelled.support, confusion.sum(axis=0)
    shown = labelled.classes if len(labelled.classes) <= MOST_CLASSES_IN_MATRIX else []
    rows = []
    for i, label in enumerate(labelled.classes):
        rates = [percent(right[i] / total[i]) if total[i] else "-" for total in (support, predicted)]
        rows.append([label, *_counts(support[i]), *rates, *_counts(*confusion[i, : len(shown)])])
    note = "The last columns are the confusion matrix: how many of a class's rows were predicted as each class."
    header = ["class", "rows", "recall %", "precision %", *(f"as {label}" for label in shown)]
    return Table("", header, rows, note=note if shown else "")
