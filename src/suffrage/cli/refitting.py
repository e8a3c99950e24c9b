"""What `fit --rules --refit` asks of the classifier."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from suffrage.cli.editing import FOR_SEARCHING, first_given
from suffrage.cli.options import given, rules_text
from suffrage.errors import UserError
from suffrage.experiments.methods.competitors import Competitor
from suffrage.model.model import Model
from suffrage.model.report.settings import directions
from suffrage.rules.refitted_rules import RefittedRulesClassifier

METHOD = "refitted-rules"
TARGETS = {"cost", "flag", "min_recall", "confidence"}


def refitting_competitor(path: Path | None, arguments: Mapping[str, Any], params: Mapping[str, Any]) -> Competitor:
    """Check that none of the command's `arguments` asks for a search."""
    if path is None:
        raise UserError("--refit needs --rules, with the text whose points are to be fitted")
    if option := first_given(arguments, FOR_SEARCHING):
        raise UserError(f"--refit keeps the written conditions, so leave out {option}")
    return Competitor(METHOD, {"rules": rules_text(path), **params}, name=METHOD, learner=RefittedRulesClassifier)


def with_target_of(earlier: Model | None, competitor: Competitor, *, has_positive: bool) -> Competitor:
    """Keep the cost, share or recall that the earlier model was fitted for, unless the user gave a target."""
    if earlier is None or TARGETS & competitor.params.keys():
        return competitor
    purpose = earlier.purpose
    target = given(cost=purpose.cost, flag=purpose.share, min_recall=purpose.recall, confidence=purpose.confidence)
    if not target and not has_positive:  # so that a written threshold stays
        target = {"positive_class": None}
    return replace(competitor, params={**competitor.params, **target})


def lost_guarantee_notes(earlier: Model | None, model: Model) -> list[str]:
    """Name the columns that were monotonic in the earlier model, and whose points were now fitted freely."""
    freed = {model.columns[at].name for at in model.used} - directions(model).keys()
    return [
        f"the earlier model was fitted with --{'increasing' if sign > 0 else 'decreasing'} {shlex.quote(column)}; "
        "give that again to keep its guarantee"
        for column, sign in (directions(earlier) if earlier else {}).items()
        if column in freed
    ]
