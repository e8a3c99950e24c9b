"""The evolved trees and their toolboxes, the fuzzy trees, and scikit-learn's."""
