"""Evolve classifiers that a person can read."""

from pkgutil import resolve_name
from typing import Any

from suffrage.learners import METHODS

# Resolved on first use, so that the command line starts without numba or MLflow.
_EXPORTS = {
    reference.partition(":")[2]: reference
    for reference in (
        *map(str, METHODS.values()),
        "suffrage.applying.scan:Monitor",
        "suffrage.data.dataset:Dataset",
        "suffrage.data.table:read_table",
        "suffrage.errors:DoubtWarning",
        "suffrage.errors:DriftWarning",
        "suffrage.errors:UserError",
        "suffrage.estimator.base:ReadableClassifier",
        "suffrage.estimator.evolving:EvolvingClassifier",
        "suffrage.estimator.outside:SearchClassifier",
        "suffrage.evolution:evolve",
        "suffrage.experiments.studies.grid:Grid",
        "suffrage.experiments.studies.loading:load_curves",
        "suffrage.experiments.studies.loading:load_models",
        "suffrage.experiments.studies.loading:load_predictions",
        "suffrage.experiments.studies.loading:load_runs",
        "suffrage.experiments.reporting.report:write_report",
        "suffrage.public_model:Model",
        "suffrage.public_model:load_model",
        "suffrage.rules.refitted_rules:RefittedRulesClassifier",
        "suffrage.rules.written_rules:WrittenRulesClassifier",
    )
}
__all__ = sorted(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'suffrage' has no attribute {name!r}")
    return resolve_name(_EXPORTS[name])


def __dir__() -> list[str]:
    return __all__
