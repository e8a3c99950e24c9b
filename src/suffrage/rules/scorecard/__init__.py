"""The learner `scorecard`."""

from suffrage.rules.scorecard.classifier import ScorecardClassifier

__all__ = ["ScorecardClassifier"]
