"""Tables in: the Dataset, its readers and the embedded tables."""
