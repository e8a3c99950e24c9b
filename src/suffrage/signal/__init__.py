"""Recordings in, a table of features out."""

from suffrage.signal.features import extract_features
from suffrage.signal.folders import read_recordings
from suffrage.signal.recipe import Recipe
from suffrage.signal.windows import find_impacts

__all__ = ["Recipe", "extract_features", "find_impacts", "read_recordings"]
