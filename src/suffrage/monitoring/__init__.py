"""Finding the rows, and the whole batches, that are unlike training's."""
