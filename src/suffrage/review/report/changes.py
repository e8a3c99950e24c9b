"""Two models on the same rows, compared by what they are for."""

import numpy as np

from suffrage.data.columns import Array
from suffrage.model.purpose import Purpose, Tally
from suffrage.review.labelled import Labelled


def predicted_names(labelled: Labelled) -> Array:
    return np.array(labelled.classes, dtype=object)[labelled.predicted]


def _change(what: str, before: float, after: float, form: str) -> str:
    old, new = format(before, form), format(after, form)
    if old == new:
        return f"{what} stayed at {new}."
    return f"{what} {'rose' if after > before else 'fell'} from {old} to {new}."


def _of_alarm(purpose: Purpose, before: Labelled, after: Labelled) -> list[str]:
    is_positive = np.isin(after.actual, purpose.positive)
    # The earlier model may group the positive classes otherwise, under another name.
    positive = [after.classes[at] for at in purpose.positive]
    positive += [before.classes[at] for at in np.setdiff1d(before.actual, before.actual[~is_positive])]
    old, new = (
        Tally.of(is_positive, np.isin(predicted_names(one), positive), after.weights) for one in (before, after)
    )
    if purpose.cost is not None:
        lines = [_change("the cost a row", old.cost(purpose.cost), new.cost(purpose.cost), ".3f")]
    elif purpose.share is not None:
        lines = [_change("the share of flags that were right", old.precision, new.precision, ".1%")]
        lines.append(_change("The share of rows flagged", old.flagged / old.n_rows, new.flagged / new.n_rows, ".1%"))
    else:
        lines = [_change("the recall", old.recall, new.recall, ".1%")]
    misses = _change("The misses", old.missed, new.missed, ",.0f")
    return [*lines, f"{misses} {_change('The false alarms', old.false_alarms, new.false_alarms, ',.0f')}"]


def changed_rows(purpose: Purpose, before: Labelled, after: Labelled) -> Array:
    """Find the rows with another answer. An alarm's name for the rows that it clears is no answer of its own."""
    old, new = predicted_names(before), predicted_names(after)
    flagged = [after.classes[at] for at in purpose.positive]
    return np.asarray((old != new) & (np.isin(old, flagged) | np.isin(new, flagged)) if flagged else old != new)


def sentences(purpose: Purpose, before: Labelled, after: Labelled) -> list[str]:
    """Say what changed, with the figure that the purpose cares for first."""
    changed = changed_rows(purpose, before, after)
    if not changed.any():
        return ["Against the earlier model, no prediction changed."]
    if purpose.positive:
        first, *rest = _of_alarm(purpose, before, after)
    else:
        first, rest = _change("the accuracy", before.accuracy, after.accuracy, ".1%"), []
    was_right, is_right = ((one.actual == one.predicted)[changed] for one in (before, after))
    weights = after.weights[changed]
    return [
        f"Against the earlier model, {first}",
        *rest,
        f"The prediction changed in {weights.sum():,.0f} of {after.n_rows:,} rows: "
        f"{weights[is_right > was_right].sum():,.0f} became right, "
        f"and {weights[is_right < was_right].sum():,.0f} became wrong.",
    ]
