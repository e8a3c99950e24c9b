"""The rule learners and their toolboxes."""
