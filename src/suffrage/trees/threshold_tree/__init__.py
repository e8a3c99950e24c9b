"""The learner `threshold-tree`."""

from suffrage.trees.threshold_tree.classifier import ThresholdTreeClassifier, threshold_toolbox

__all__ = ["ThresholdTreeClassifier", "threshold_toolbox"]
