"""The tuned numbers of the evolution of fuzzy rules."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FuzzyTuning:
    least_progress: float = 1e-4  # The share of the loss that `patience` generations must gain.
    quick_progress: float = 0.01  # The same, for a search that the user did not ask for. It waits
    fits_a_wait: int = 65  # one generation for so many fits of its budget,
    quick_patience: tuple[int, int] = (2, 6)  # within these limits.
    fewest_fits: int = 130  # The default budget, in sets of rules fitted. More find more, slowly.
    long_table: int = 5000  # Past so many rows the budget grows,
    rows_a_fit: int = 3  # by one fit for every so many.
    most_work: float = 1.2e8  # Its ceiling, in fits x rows x classes.
    scorecard_fits: int = 20  # The budget for two classes, if the user asks for evolution. It finds little there.
    focus: float = 0.6  # The share of the population that stays near the chosen size, and not along the front.
    from_example: float = 0.4  # The share of new rules that grow round a badly fitted example.
    from_example_or_rule: float = 0.6  # With those that grow from another rule. The rest start empty.
    mean_overhead: float = 3.0  # A higher overhead grows longer rules.
    drop_noise: float = 0.4  # With more, a stronger rule is dropped more often.
    lengthening: float = 0.35  # The chance that a regrown rule gains a condition, and does not swap one.


FUZZY = FuzzyTuning()
