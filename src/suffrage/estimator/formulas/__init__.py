"""Finding formulas that are worth offering to a learner, from its training rows alone."""
