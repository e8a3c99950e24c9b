"""Genetic operators, one file a role."""
