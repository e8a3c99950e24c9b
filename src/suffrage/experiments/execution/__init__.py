"""Doing runs: local workers, Dask, and a run's identity."""
