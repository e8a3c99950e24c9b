"""Measuring whether rows depend on each other.

A quick learner that can memorise is scored on shuffled folds, and again with stretches of the file, or the values of
a column, held out whole. If it then does clearly worse, shuffled folds would flatter any model.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.data.splitting import SplitPlan, stretches_of

FEWEST_ROWS, MOST_ROWS = 40, 2400  # a longer table is sampled, by whole stretches and whole groups
MOST_COLUMNS, MOST_COLUMNS_HELD_OUT = 200, 4
FEWEST_VALUES = 10  # of a column that is held out
N_FOLDS, N_STRETCHES, N_TREES = 5, 10, 12
LEAST_LOSS, STANDARD_ERRORS = 0.07, 3  # a smaller loss of accuracy is ignored
LEAST_LIKENESS_OF_NUMBERS = 0.2  # whole numbers are mostly measurements, and only sometimes codes
# Holding out a range of a real feature loses a few points at each class boundary, so dependence must lose more.
LEAST_LOSS_OF_A_RANGE = 0.15
SORTED = 0.995  # the rank correlation with the row number from which a column only restates the order
NEARLY_SORTED = 0.95


@dataclass(frozen=True, eq=False)
class Dependence:
    """Rows that share one of `groups` are alike. They are the values of `column`, or else stretches of the file."""

    groups: Array
    column: str | None = None

    def note(self) -> str:
        if self.column is None:
            return "neighbouring rows are alike, so shuffled folds overstate the accuracy on new stretches of data"
        return f"rows are alike by their {self.column!r}, so the figures hold only for its known values"


def _spread(n: int, most: int) -> Array:
    return np.unique(np.linspace(0, n - 1, min(n, most)).astype(int))


def _codes(X: pd.DataFrame) -> Array:
    """Numbers and dates as their ranks, and categories numbered as they first appear. A gap is -1."""
    columns = (X.iloc[:, position] for position in _spread(X.shape[1], MOST_COLUMNS))
    codes = [pd.factorize(cells, sort=cells.dtype.kind in "fiumM")[0] for cells in columns]
    return np.array(codes, dtype=np.float32).reshape(-1, len(X)).T


def _without_sorted(codes: Array) -> Array:
    """Without the columns that the file is sorted by, which say nothing more than the order itself."""
    ranks = pd.DataFrame(codes).rank()
    is_sorted = (np.diff(codes, axis=0) >= 0).all(axis=0) | (np.diff(codes, axis=0) <= 0).all(axis=0)
    varied = ranks.loc[:, ~is_sorted]
    return np.asarray(varied.loc[:, varied.corrwith(pd.Series(np.arange(len(codes)))).abs() < SORTED], dtype=np.float32)


def _right_when_held_out(codes: Array, y: Array, units: Array) -> Array:
    """Whether each row is predicted rightly by a fit that saw no row of its unit."""
    from sklearn.ensemble import ExtraTreesClassifier  # late, since most commands never need it

    numbers = pd.factorize(units, sort=True)[0]
    folds = np.random.default_rng(0).permutation(numbers.max() + 1)[numbers] % N_FOLDS
    right = np.zeros(len(y))
    for is_test in (folds == fold for fold in np.unique(folds)):
        forest = ExtraTreesClassifier(N_TREES, random_state=0).fit(codes[~is_test], y[~is_test])
        right[is_test] = forest.predict(codes[is_test]) == y[is_test]
    return right


def _is_worse_held_out(codes: Array, y: Array, together: Array, groups: Array, least_loss: float) -> bool:
    """Whether holding out `groups` loses plain or balanced accuracy, against folds that keep only `together` whole."""
    groups = pd.Series(groups).groupby(together).transform("first").to_numpy()
    if not codes.shape[1] or len(set(groups)) < 2:
        return False
    shuffled = _right_when_held_out(codes, y, together)
    losses = shuffled - _right_when_held_out(codes, y, groups)
    for weights in (np.ones(len(y)), 1 / np.bincount(y)[y]):
        shares = weights / weights.sum()
        loss = shares @ losses
        standard_error = np.linalg.norm(np.bincount(pd.factorize(together)[0], shares * (losses - loss)))
        # A fit does worse than chance where the held-out part took most of a class with it. That is no leak.
        over_chance = shares @ (shuffled - np.bincount(y)[y] / len(y))
        if min(loss, over_chance) > max(least_loss, STANDARD_ERRORS * standard_error):
            return True
    return False


def _together(plan: SplitPlan) -> Array:
    known = plan.duplicates if plan.groups is None else plan.groups
    return np.arange(len(plan.y)) if known is None else np.asarray(pd.factorize(known)[0])


def depends_on_order(X: pd.DataFrame, plan: SplitPlan, least_loss: float = LEAST_LOSS) -> bool:
    """Whether holding out stretches of these rows loses accuracy."""
    if len(X) < FEWEST_ROWS:
        return False
    y = pd.factorize(plan.y)[0]
    stretches = stretches_of(y, N_STRETCHES)
    parts = pd.Series(y).groupby([stretches, y])
    rows = np.flatnonzero(parts.cumcount() < np.maximum(20, parts.transform("size") * MOST_ROWS / len(y)))
    return _is_worse_held_out(_codes(X.iloc[rows]), y[rows], _together(plan)[rows], stretches[rows], least_loss)


def depends_on_groups(X: pd.DataFrame, plan: SplitPlan, groups: Array) -> bool:
    """Whether holding out each of these groups whole loses accuracy."""
    rng, groups = np.random.default_rng(0), pd.factorize(groups, use_na_sentinel=False)[0]
    rows = rng.permutation(len(groups))
    most_of_one = max(20, MOST_ROWS // (groups.max() + 1))
    rows = rows[pd.Series(rows).groupby(groups[rows]).cumcount() < most_of_one]
    turn = rng.permutation(groups.max() + 1)[groups[rows]]
    rows = np.sort(rows[np.argsort(turn, kind="stable")[:MOST_ROWS]])
    y = pd.factorize(plan.y[rows])[0]
    return _is_worse_held_out(_codes(X.iloc[rows]), y, _together(plan)[rows], groups[rows], LEAST_LOSS)


def neighbours_are_alike(X: pd.DataFrame, groups: Array | None = None) -> bool:
    """Whether some column wanders like a sensor's reading, so that a row is far more like the next than a later one.

    Second differences take out a smooth trend, which sorting by a related column would give too.
    """
    if len(X) < FEWEST_ROWS:
        return False
    ranks = pd.DataFrame(_without_sorted(_codes(X)))
    if groups is not None:  # rows of one group are known to be alike
        ranks -= ranks.groupby(groups).transform("mean")
    values = ranks.to_numpy()

    def roughness(lag: int) -> Array:
        return np.asarray(np.abs(values[2 * lag :] - 2 * values[lag:-lag] + values[: -2 * lag]).mean(axis=0))

    return bool((roughness(1) < 0.5 * roughness(max(3, len(X) // 20))).any())


def likeness(y: Array, groups: Array) -> float:
    """How much more often than chance two rows of one group share their class, or follow each other in the file."""
    sizes, cells = np.bincount(groups), pd.Series(y).groupby([groups, y]).size().to_numpy()
    same_class = (cells * (cells - 1)).sum() / max(1, (sizes * (sizes - 1)).sum())
    by_chance = ((np.bincount(y) / len(y)) ** 2).sum()
    return float(max((same_class - by_chance) / max(1e-9, 1 - by_chance), np.mean(groups[1:] == groups[:-1])))


def _possible_groups(X: pd.DataFrame, y: Array) -> dict[str, Array]:
    """The few columns of repeating codes whose rows are most alike."""
    found = {}
    for name, cells in X.iloc[:, _spread(X.shape[1], MOST_COLUMNS)].items():
        is_number = cells.dtype.kind in "fiu"
        if cells.dtype.kind in "mM" or (is_number and (cells.dropna() % 1).any()):
            continue
        groups = pd.factorize(cells, use_na_sentinel=False)[0]
        sizes = np.bincount(groups)
        if FEWEST_VALUES <= len(sizes) <= 0.7 * len(y) and sizes.max() < 0.25 * len(y):
            alike = likeness(y, groups)
            if not is_number or alike > LEAST_LIKENESS_OF_NUMBERS:
                found[name] = (alike, groups)
    likeliest = sorted(found, key=lambda name: -found[name][0])[:MOST_COLUMNS_HELD_OUT]
    return {name: found[name][1] for name in likeliest}


def find_dependences(X: pd.DataFrame, plan: SplitPlan) -> list[Dependence]:
    """The ways in which rows depend on each other and that `plan` does not know of. The file's order comes first."""
    if len(X) < FEWEST_ROWS:
        return []
    y, found = pd.factorize(plan.y)[0], []
    if not plan.is_log and plan.groups is None:
        keys = _sort_keys(X)
        unsorted = [name for name, cells in X.items() if name not in keys and not _is_sorted(cells)]
        if depends_on_order(X[unsorted], plan):
            found.append(Dependence(stretches_of(y, N_STRETCHES)))
        elif len(unsorted) < X.shape[1] and depends_on_order(X, plan, LEAST_LOSS_OF_A_RANGE):
            # The classes come in bands of the column that the file is sorted by.
            n_values = X.drop(columns=unsorted).nunique()
            if X[key := n_values.idxmax()].dtype.kind in "fium" and n_values[key] >= FEWEST_VALUES:
                found.append(Dependence(stretches_of(y, N_STRETCHES), key))
    for name, groups in _possible_groups(X, y).items():
        if depends_on_groups(X, plan, groups):
            return [*found, Dependence(groups, name)]
    return found


def _sort_keys(X: pd.DataFrame) -> set[str]:
    """Find the columns that the file is sorted by, each among the rows that the earlier ones leave tied."""
    left = {}
    for name, cells in X.iloc[:, :MOST_COLUMNS].items():
        codings = [pd.factorize(cells, sort=sort)[0] for sort in {True, cells.dtype.kind in "fiumM"}]
        left[name] = np.sign(np.diff(codings)).astype(np.int8)
    keys, is_tied = set[str](), np.ones(len(X) - 1, dtype=bool)
    # Among only a few tied rows, any column may be in order by chance.
    while is_tied.mean() > 1 / 4:
        in_order = (name for name, steps in left.items() if any(_go_one_way(own[is_tied]) for own in steps))
        if (key := next(in_order, None)) is None:
            break
        keys.add(key)
        is_tied &= left.pop(key)[0] == 0
    return keys


def _go_one_way(steps: Array) -> bool:
    return bool((steps > 0).any() != (steps < 0).any())


def _is_sorted(cells: pd.Series) -> bool:
    """Holding out a stretch would hold out a range of such a column, and that says nothing about dependence."""
    codes = pd.factorize(cells.dropna(), sort=cells.dtype.kind in "fiumM")[0]
    forward, back = (np.diff(codes) > 0).sum(), (np.diff(codes) < 0).sum()
    if min(forward, back) <= 0.05 * (forward + back):
        return True
    return bool(cells.dtype.kind in "fiumM" and abs(np.corrcoef(codes, np.arange(len(codes)))[0, 1]) > NEARLY_SORTED)
