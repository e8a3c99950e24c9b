"""What is learnt: conditions, rule lists and trees, with their text, JSON and SQL."""
