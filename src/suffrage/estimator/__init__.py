"""What the classifiers share."""

from suffrage.estimator.base import ReadableClassifier, TableClassifier
from suffrage.estimator.parameters import with_parameters
from suffrage.estimator.training import Training

__all__ = ["ReadableClassifier", "TableClassifier", "Training", "with_parameters"]
