"""The learner `rule-list`."""

from suffrage.rules.rule_list.classifier import RuleListClassifier, list_toolbox

__all__ = ["RuleListClassifier", "list_toolbox"]
