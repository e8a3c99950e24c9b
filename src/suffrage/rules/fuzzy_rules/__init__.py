"""The learner `fuzzy-rules`."""

from suffrage.rules.fuzzy_rules.classifier import FuzzyRulesClassifier
from suffrage.rules.fuzzy_rules.toolbox import fuzzy_toolbox

__all__ = ["FuzzyRulesClassifier", "fuzzy_toolbox"]
