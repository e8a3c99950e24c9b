"""Reading a model's text back, as it was printed or as a person typed it."""
