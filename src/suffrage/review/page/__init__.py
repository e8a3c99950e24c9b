"""One self-contained page about a model, for a reader who has no Python."""
