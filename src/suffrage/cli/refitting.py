"""What `fit --rules --refit` asks of the classifier."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from suffrage.cli.options import given, rules_text
from suffrage.errors import UserError
from suffrage.experiments.methods.competitors import Competitor
from suffrage.model.model import Model
from suffrage.rules.refitted_rules import RefittedRulesClassifier

METHOD = "refitted-rules"
FOR_SEARCHING = "method", "front", "derive", "require", "max_interactions"
TARGETS = {"cost", "flag", "min_recall", "confidence"}


def refitting_competitor(path: Path | None, arguments: Mapping[str, Any], params: Mapping[str, Any]) -> Competitor:
    """Check that none of the command's `arguments` asks for a search."""
    if path is None:
        raise UserError("--refit needs --rules, with the text whose points are to be fitted")
    for name in FOR_SEARCHING:
        if arguments[name] or (name == "max_interactions" and arguments[name] == 0):
            raise UserError(f"--refit keeps the written conditions, so leave out --{name.replace('_', '-')}")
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
