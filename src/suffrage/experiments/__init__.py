"""Protocols, grids, MLflow, statistics and reports."""
