"""The learners by name. Each is imported when it is first used, so that the command line starts without numba."""

from pkgutil import resolve_name
from typing import Any

from suffrage.errors import unknown

METHODS: dict[str, str | type] = {
    "suffrage-ga": "suffrage.rules.suffrage_ga:SuffrageGAClassifier",
    "rule-list": "suffrage.rules.rule_list:RuleListClassifier",
    "scorecard": "suffrage.rules.scorecard:ScorecardClassifier",
    "fuzzy-rules": "suffrage.rules.fuzzy_rules:FuzzyRulesClassifier",
    "threshold-tree": "suffrage.trees.threshold_tree:ThresholdTreeClassifier",
    "evolved-tree": "suffrage.trees.evolved_tree:EvolvedTreeClassifier",
    "soft-tree": "suffrage.trees.fuzzy.soft_tree:SoftTreeClassifier",
    "fuzzy-id3": "suffrage.trees.fuzzy.fuzzy_id3:FuzzyID3Classifier",
    "cart": "suffrage.trees.classic:CartClassifier",
    "forest": "suffrage.trees.classic:ForestClassifier",
}


def general_methods() -> list[str]:
    """List the methods that take any number of classes. Of two, `fuzzy-rules` learns the scorecard."""
    return [method for method in METHODS if method != "scorecard"]


def find_learner(method: str) -> Any:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    learner = METHODS[method]
    return resolve_name(learner) if isinstance(learner, str) else learner
