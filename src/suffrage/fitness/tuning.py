"""The tuned numbers of the steps that several learners share. Each learner's own are in its `tuning.py`.

A number that a kernel reads is compiled in, so it stays beside that kernel.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class SharedTuning:
    condition_price: float = 0.73  # Of a crisp condition's description length. More gives smaller models.
    most_rarity_price: float = 5.0  # How many times dearer rare positives may make a condition.
    most_bins_for_all_sets: int = 6  # Up to this, every set of categories is a candidate. More is slower.
    wide_table: int = 64  # Past so many columns, the useful ones are sought first, which takes time.
    most_single_values: int = 64  # Categories that get a condition of their own.
    column_cost: float = 5.0  # Nats for each column of a formula beyond its first.
    plain_share: float = 0.1  # Of the prior, kept for conditions that say nothing alone. More lets in noise.
    class_share: float = 0.95  # Of a rule's prior, for conditions that speak for its own class.
    merit_power: float = 0.85  # With more, a condition's own gain makes it cheaper.
    most_rows_for_cuts: int = 50_000  # A larger sample places thresholds better, slowly.
    chance_level: float = 0.001  # Of the test that lets many categories combine. More lets in noise.
    false_finds: float = 0.01  # The chance of a false set of joint columns, among all of one size.
    weak_column: float = 0.05  # Larger sets are searched if no column reaches this share of the greatest statistic.
    least_joint_share: float = 0.25  # Of the best column's statistic. A weaker set is not worth a start.
    clear_deviations: float = 5.0  # Standard deviations, past which a statistic is plainly no chance.
    most_weak_attributes: int = 20  # That `suffrage-ga` keeps. More make its rules noisier.
    splits_explored: int = 24  # To find a wide table's useful columns. More find deeper ones, slowly.
    full_effort_words: int = 32  # On longer bitsets, a local search takes fewer steps,
    effort_power: float = 0.33  # by this power of their length.
    evaluations: float = 6e6  # The default budget, over the root of that length. More finds more, slowly.
    most_work: float = 2.5e8  # Its ceiling, in models x words.
    probe_share: float = 0.15  # The most of a budget that measuring the labels' noise may take.
    climbing_steps: int = 80  # Of a local search on a user's fitness. More find more, slowly.
    harmless_errors: int = 200  # For each class beyond the first. More errors count as noise.
    most_noise: int = 5  # A greater discount of errors would lose real conditions too.
    tilt_power: float = 1.5  # With more, log loss takes over from errors sooner under uneven class weights.
    fewest_weighty_rows: int = 10  # Fewer rows may not decide how much all the others count.
    heaviest_share: float = 0.1  # Of a class's weight. The rows that hold it weigh no more than the next.
    inner_folds: int = 5  # More set a recall more exactly, and each costs a fit.
    many_flagged: float = 0.3  # Past this share of the negatives, a threshold carries over as a share.
    doubt: float = 1.2  # With more, a doubtful rule raises the alarm sooner.


SHARED = SharedTuning()


@contextmanager
def changed(tuning: Any, **numbers: float) -> Iterator[None]:
    """Give some tuned numbers other values for a while, in all of this process. It is meant for benchmarks."""
    before = dict(vars(tuning))
    vars(tuning).update(vars(replace(tuning, **numbers)))
    try:
        yield
    finally:
        vars(tuning).update(before)
