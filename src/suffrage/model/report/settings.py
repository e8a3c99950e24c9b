"""What a model was asked to keep to, in words, and the settings of its search."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from suffrage.model.model import Model

# The report says these in words where they were in force, and the rules show the last two.
SAID_ELSEWHERE = (
    *("positive_class", "min_recall", "recall_on", "confidence", "cost", "flag", "monotonic_cst"),
    *("rules", "require"),
)


def _parameters(model: "Model") -> dict[str, Any]:
    return dict((model.provenance or {}).get("parameters", {}))


def directions(model: "Model") -> dict[str, int]:
    """Give 1 for each column that was kept increasing, and -1 for each that was kept decreasing."""
    signs = _parameters(model).get("monotonic_cst") or {}
    if not isinstance(signs, Mapping):
        signs = {column.name: sign for column, sign in zip(model.columns, signs, strict=False)}
    return {column: sign for column, sign in signs.items() if sign}


def guarantees(model: "Model") -> list[str]:
    """Say which columns can move the probability only one way."""
    label = model.class_words[model.positive[0] if model.positive else -1]
    return [
        f"More {column} never {'lowers' if sign > 0 else 'raises'} the probability of {label}."
        for column, sign in directions(model).items()
    ]


def in_force(model: "Model") -> list[tuple[str, str]]:
    """List the parameters that were not left at their defaults, and that the report's sentences do not cover.

    A file of format 3 does not say which those were, so all that had a value are listed.
    """
    parameters = _parameters(model)
    given = [name for name, value in parameters.items() if value is not None]
    chosen = (model.provenance or {}).get("chosen", given)
    return [(name, str(value)) for name, value in parameters.items() if name in chosen and name not in SAID_ELSEWHERE]
