"""The settings of a model's search, for its report."""

from suffrage.model.data import ModelData

# The report says these in words where they were in force, and the rules show the last two.
SAID_ELSEWHERE = (
    *("positive_class", "min_recall", "recall_on", "confidence", "cost", "flag", "monotonic_cst", "points_for"),
    *("rules", "require"),
)


def in_force(model: ModelData) -> list[tuple[str, str]]:
    """List the parameters that were not left at their defaults, and that the report's sentences do not cover.

    A file of format 3 does not say which those were, so all that had a value are listed.
    """
    parameters = (model.provenance or {}).get("parameters", {})
    given = [name for name, value in parameters.items() if value is not None]
    chosen = (model.provenance or {}).get("chosen", given)
    return [(name, str(value)) for name, value in parameters.items() if name in chosen and name not in SAID_ELSEWHERE]
