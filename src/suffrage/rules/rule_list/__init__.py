"""The learner `rule-list`."""

from suffrage.rules.rule_list.classifier import RuleListClassifier, list_toolbox
from suffrage.rules.rule_list.pool import pool_toolbox

__all__ = ["RuleListClassifier", "list_toolbox", "pool_toolbox"]
