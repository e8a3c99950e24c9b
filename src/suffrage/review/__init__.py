"""Judging a model on labelled rows, in a report and on a page."""
