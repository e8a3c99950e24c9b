"""What the classifiers share."""

from suffrage.estimator.base import ReadableClassifier, TableClassifier, Training

__all__ = ["ReadableClassifier", "TableClassifier", "Training"]
