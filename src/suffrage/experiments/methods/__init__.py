"""What a run fits: our learners, other packages' estimators and the user's own code."""
