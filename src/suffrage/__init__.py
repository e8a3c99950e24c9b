"""Evolve classifiers that a person can read."""

from importlib import import_module
from typing import Any

# Resolved on first use, so that the command line starts without numba or MLflow.
_EXPORTS = {
    "CartClassifier": "trees.classic",
    "Dataset": "data.dataset",
    "EvolvedTreeClassifier": "trees.evolved_tree.classifier",
    "ForestClassifier": "trees.classic",
    "FuzzyID3Classifier": "trees.fuzzy.fuzzy_id3",
    "Grid": "experiments.grid",
    "Model": "model.model",
    "RuleListClassifier": "rules.rule_list.classifier",
    "SoftTreeClassifier": "trees.fuzzy.soft_tree",
    "SuffrageGAClassifier": "rules.suffrage_ga",
    "ThresholdTreeClassifier": "trees.threshold_tree.classifier",
    "UserError": "errors",
    "evolve": "evolution",
    "load_model": "model.model",
    "read_table": "data.table",
    "write_report": "experiments.reporting.report",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'suffrage' has no attribute {name!r}")
    return getattr(import_module(f"suffrage.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
