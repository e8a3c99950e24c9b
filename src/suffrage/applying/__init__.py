"""A saved model on new data."""
