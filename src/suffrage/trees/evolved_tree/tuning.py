"""The tuned numbers of the search for a tree."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TreeTuning:
    most_cuts: int = 48  # Thresholds for each column. More are finer, and slower.
    most_cuts_unpriced: int = 256  # The same, where size has no price and the closest fit is wanted.
    most_cells_unpriced: float = 2e6  # A larger table has no memory for those.
    effort_unpriced: float = 3.0  # How many times longer each annealing then is.
    noise_power: float = 0.7  # With more, noisy labels give a smaller tree. A tree tries many splits of few rows.
    steps: int = 1000  # Of each annealing. More find more, slowly.
    steps_per_node: int = 30  # Further steps for a larger tree.


TREE = TreeTuning()
