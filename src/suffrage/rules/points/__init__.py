"""Rules that add points, and the fitting of those points. `scorecard` and `fuzzy-rules` both build on this."""
