"""One run: fitting and testing on each split, and the result that it leaves."""
