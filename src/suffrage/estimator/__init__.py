"""What the classifiers share."""

from suffrage.estimator.base import ReadableClassifier, TableClassifier
from suffrage.estimator.training import Training

__all__ = ["ReadableClassifier", "TableClassifier", "Training"]
