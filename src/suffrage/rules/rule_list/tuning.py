"""The tuned numbers of the search for a rule list."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ListTuning:
    most_cuts: int = 48  # Thresholds for each column. More are finer, and slower.
    noise_power: float = 0.3  # With more, noisy labels give a shorter list.
    few_rows: int = 8  # Fewer rows get a discount, or XOR's four could not repay its conditions.
    seeding_tries: int = 32  # Candidates weighed for each condition of a seed. More give purer, more similar rules.
    pool_share: float = 0.2  # The most of a budget that seeding the pool may take.
    steps: int = 500  # Of each annealing. More find more, slowly.
    steps_per_condition: int = 15  # Further steps for a longer list.


LIST = ListTuning()
