"""An alarm tells the positive classes from the rest, so one name must stand for all of the rest."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from suffrage.data.columns import Array, category_text


def alarm_classes(classes: Array, positive: Sequence[int], *, positives_apart: bool) -> tuple[Array, Array]:
    """The classes that an alarm predicts, and the position among them of each of the given `classes`.

    >>> alarm_classes(np.array(["brass", "screws", "steel"]), [1], positives_apart=True)
    (array(['not screws', 'screws'], dtype=object), array([0, 1, 0]))
    """
    either = " or ".join(category_text(classes[position]) for position in positive)
    rest = f"not {either}" if len(positive) == 1 else f"not ({either})"
    names: list[Any] = classes.tolist()
    for position in range(len(classes)):
        if position not in positive and len(classes) - len(positive) > 1:
            names[position] = rest
        elif position in positive and len(positive) > 1 and not positives_apart:
            names[position] = either
    if names == classes.tolist():
        return classes, np.arange(len(classes))
    merged = sorted(set(names), key=category_text)
    return np.array(merged, dtype=object), np.array([merged.index(name) for name in names])
