"""The learner `evolved-tree`."""

from suffrage.trees.evolved_tree.classifier import EvolvedTreeClassifier, tree_toolbox

__all__ = ["EvolvedTreeClassifier", "tree_toolbox"]
