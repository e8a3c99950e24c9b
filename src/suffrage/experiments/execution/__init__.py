"""Doing runs: local workers, Dask, the user's code, and a run's identity."""
