"""The learner `fuzzy-rules`."""

from suffrage.rules.fuzzy_rules.classifier import FuzzyRulesClassifier, fuzzy_toolbox

__all__ = ["FuzzyRulesClassifier", "fuzzy_toolbox"]
