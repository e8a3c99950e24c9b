"""What a user asks for: a grid of runs or one fitted model, the data for it, and its stored results."""
