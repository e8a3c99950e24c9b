"""The tuned numbers of the search for formulas."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FormulaTuning:
    fewest_rows: int = 50  # A shorter table is not searched, since a find would be chance.
    most_columns: int = 60  # The best columns that go into sums. More find more, slowly.
    most_paired: int = 12  # The best that go into pairs and trees, likewise.
    price: float = 0.6  # Nats for each further column, times the log of rows x columns.
    time_share: float = 0.3  # The most of `max_seconds` that this search may take.
    most_steps: int = 10  # Of the small model. More look past more columns, slowly.
    patience: int = 3  # Steps without a find. It doubles after one, and grows with the classes.
    generations: int = 8  # Of the trees. More find larger formulas, slowly.
    clear_lead: float = 1.2  # Times the gain of one column fewer, for trees to evolve. Less evolves them more often.
    least_correlation: float = 0.999  # Between the ranks of two formulas that say the same.
    fewest_values: int = 5  # A column with fewer is no amount.
    most_categories: int = 30  # Whole numbers with more values are never taken for categories.
    most_spread_ratio: float = 3.0  # Between columns of one quantity. More allows more sums, some senseless.
    most_level_ratio: float = 1.5  # The same, for their means.
    most_zeros: float = 0.02  # The share of a divisor's values, each of which makes a gap.
    longest_sum: int = 5  # A longer sum fits more, and is harder to read.
    nearly_one: float = 0.15  # A weight this near to 1 is left out, which is plainer and less exact.
    least_part: float = 0.15  # Of the heaviest column's part in a sum. With less, a column only breaks ties.
    least_share: float = 0.025  # Of the loss, to save for each further column. More lets fewer formulas in.
    least_nats: float = 3.0  # The same in nats, for where almost no loss is left.
    least_errors: float = 1.65  # The same in standard errors.
    fewest_groups: int = 20  # With fewer groups, a group's rows may fall in both halves.
    most_rows: int = 6000  # A larger sample finds fainter formulas, slowly.
    signature_folds: int = 5  # More give held-out scores that are nearer to the final ones, slowly.
    least_shrinkage: float = 0.6  # More makes a signature steadier, and less sharp.
    most_shrinkage: float = 0.9  # Its ceiling.
    tone_db: float = 2.0  # How much microphones differ at one frequency. More ignores more of a part's own tone.
    tone_octaves: float = 1.0  # How broad their differences are. Less ignores narrower traits of a part too.
    tone_share: float = 0.15  # The same, as a share of the whole spectrum.


FORMULA = FormulaTuning()
