"""The fuzzy trees, which are the thesis's rivals."""
