"""Recognising a log: a table whose rows run in time, so that only the past may be used to predict."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.data.dependence import LEAST_LOSS_OF_A_RANGE, depends_on_order, neighbours_are_alike
from suffrage.data.identifiers import words_of
from suffrage.data.readers.times import DAY
from suffrage.data.splitting import SplitPlan
from suffrage.errors import UserError

FEWEST_ROWS, FEWEST_MOMENTS, FEWEST_STEPS = 20, 3, 15
ONE_WAY = 0.9  # the share of steps that go the same way; a few late entries do not undo a log
EVEN, STEP_TOLERANCE = 0.75, 0.12  # the share of equal steps in an even clock; months differ by a tenth
MOST_MACHINE_COLUMNS, MOST_MEASURED, ROWS_TO_TELL = 50, 3, 50_000
EPOCH_SECONDS = (9e8, 4e9)  # from 1998 to 2096
_TIMESTAMP = re.compile(r"(unix |utc )?(timestamp|time stamp|date ?time|date|ts|epoch|unix ?time)( utc| m?s)?")
_TIME = re.compile(r"(t|time|seconds|secs?|millis|elapsed)( m?s| sec| seconds| min)?")


def _is_date(cells: pd.Series) -> bool:
    return cells.dtype.kind == "M" or (
        cells.dtype == object and pd.api.types.infer_dtype(cells, skipna=True) in ("datetime", "date")
    )


def _as_numbers(cells: pd.Series) -> pd.Series:
    """Dates and times as seconds, by position."""
    if _is_date(cells):
        cells = pd.to_datetime(cells, utc=True) - pd.Timestamp("1970", tz="UTC").as_unit("s")
    numbers = cells.dt.total_seconds() if cells.dtype.kind == "m" else cells
    return pd.Series(numbers.to_numpy(float, na_value=np.nan))


def _one_way(steps: pd.Series, fewest: int) -> bool:
    forward, back = (steps > 0).sum(), (steps < 0).sum()
    return bool(forward + back >= fewest and max(forward, back) >= ONE_WAY * (forward + back))


def _ticks_evenly(steps: pd.Series) -> bool:
    """Whether a clock moves by one fixed step after a fixed number of rows, and so only numbers them."""
    ticks = steps.abs()[steps.abs() > 0]
    is_usual = (ticks - ticks.median()).abs() <= STEP_TOLERANCE * ticks.median()
    rows_per_tick = pd.Series(np.diff(np.flatnonzero(steps.dropna())))
    return bool(is_usual.mean() >= EVEN and rows_per_tick.value_counts(normalize=True).max() >= EVEN)


def _machines_in_order(values: pd.Series, X: pd.DataFrame, groups: Array | None) -> Array | None:
    """The codes of a column, such as the machine, within each of whose values the clock runs one way."""
    fewest = max(FEWEST_STEPS, values.nunique() // 3)
    columns = [cells for _, cells in X.iloc[:, :MOST_MACHINE_COLUMNS].items()]
    for cells in columns if groups is None else [groups, *columns]:
        if _one_way(values.groupby(machines := pd.factorize(cells)[0]).diff(), fewest):
            return np.asarray(machines)
    return None


def _others_wander(name: str, rows: Array, X: pd.DataFrame, plan: SplitPlan) -> bool:
    """Whether the other columns wander from each of these rows to the next."""
    return neighbours_are_alike(X.iloc[rows].drop(columns=name), None if plan.groups is None else plan.groups[rows])


def _one_row_a_tick(values: pd.Series, machines: Array) -> Array:
    """In the clock's order. Rows that share a value may be sorted by something else, so one is drawn for them all."""
    ticks = pd.DataFrame({"machine": machines, "value": values}).dropna().sample(frac=1, random_state=0)
    return np.asarray(ticks.drop_duplicates().sort_values(["machine", "value"]).index)


def _may_count_time(numbers: pd.Series) -> bool:
    title = " ".join(words_of(numbers.name))
    return _is_named_like_a_time(numbers.name) or (
        "id" not in title and EPOCH_SECONDS[0] < numbers.min() < EPOCH_SECONDS[1]
    )


def _is_clock(name: str, X: pd.DataFrame, plan: SplitPlan, may_measure: bool) -> bool:
    values, title = _as_numbers(X[name]), " ".join(words_of(name))
    is_number, is_date = X[name].dtype.kind in "fiu", _is_date(X[name])
    if values.count() < FEWEST_ROWS or values.nunique() < FEWEST_MOMENTS:
        return False
    one_machine = np.zeros(len(X), dtype=int)
    machines: Array | None = one_machine
    if not _one_way(values.dropna().diff(), FEWEST_MOMENTS - 1):
        machines = None if is_number else _machines_in_order(values, X, plan.groups)
    if machines is None:  # it may be a log that was shuffled
        may_tell = may_measure and (is_date or is_number)
        return may_tell and _others_wander(name, _one_row_a_tick(values, one_machine), X, plan)
    has_time_of_day = is_date and (values % DAY).nunique() > 2  # a date of birth or of manufacture has none
    if (has_time_of_day or _TIMESTAMP.fullmatch(title)) and (plan.groups is None or not machines.any()):
        return True
    steps = (values if machines.any() else values.sort_values()).groupby(pd.Series(machines)).diff()
    if (not is_number or _may_count_time(X[name])) and _ticks_evenly(steps):
        return True
    if may_measure and _others_wander(name, _one_row_a_tick(values, machines), X, plan):
        return True
    # Classes may come in spells that only the date knows. Bands of a measurement look the same, so it is spared.
    order = np.argsort(machines, kind="stable")
    in_order = SplitPlan(plan.y[order], None if plan.groups is None else plan.groups[order])
    return may_measure and is_date and depends_on_order(X.iloc[order], in_order, LEAST_LOSS_OF_A_RANGE)


def _is_named_like_a_time(name: str) -> bool:
    title = " ".join(words_of(name))
    return bool(_TIMESTAMP.fullmatch(title) or _TIME.fullmatch(title))


def _is_shuffled_counter(cells: pd.Series) -> bool:
    return cells.dtype.kind in "fiu" and cells.is_unique and not _one_way(cells.diff(), FEWEST_STEPS)


def _numbers_that_may_be_clocks(X: pd.DataFrame) -> list[str]:
    """Those that run one way through many values, or that are named like a time."""
    numbers = X.select_dtypes("number", exclude=["timedelta", "complex"])
    steps = np.diff(numbers.iloc[:: 1 + len(X) // 200].to_numpy(float, na_value=np.nan), axis=0)
    forward, back = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    one_way = (forward + back >= FEWEST_STEPS) & (np.maximum(forward, back) >= ONE_WAY * (forward + back))
    named = list(map(_is_named_like_a_time, numbers))
    return list(numbers.columns[one_way | np.array(named, dtype=bool)])


def find_clocks(
    X: pd.DataFrame, plan: SplitPlan, times_of_day: Collection[str], identifiers: Collection[str], kept: Collection[str]
) -> list[str]:
    """The columns that tell when each row was logged, the finest first.

    A column that the rows are sorted by is a clock if it is a timestamp, if it ticks evenly, or if the rows
    depend on each other along it. Beside a date, the time of day comes round again and is a fair feature. A
    number that the user has `kept` is no clock, and nor is one of the `identifiers`, unless it may count time or undo
    a shuffle.
    """
    dates = [name for name, dtype in X.dtypes.items() if dtype.kind in "MO" and dtype != "str" and _is_date(X[name])]
    head = slice(ROWS_TO_TELL)
    rows, plan = X.iloc[head], replace(plan, y=plan.y[head], groups=None if plan.groups is None else plan.groups[head])
    numbers = [name for name in _numbers_that_may_be_clocks(rows) if name not in kept]
    numbers = [name for name in numbers if name not in identifiers or _may_count_time(rows[name])]
    numbers += [name for name in identifiers if name not in (*kept, *numbers) and _is_shuffled_counter(rows[name])]

    def clocks_among(names: Collection[str]) -> list[str]:
        return [name for turn, name in enumerate(names) if _is_clock(name, rows, plan, turn < MOST_MEASURED)]

    clocks = clocks_among(dates) or clocks_among(times_of_day)
    clocks = sorted(clocks, key=lambda name: -X[name].nunique()) + clocks_among(numbers)
    # A table of nothing but a clock and a class can only be meant to learn from the time.
    return [] if X.shape[1] == 1 and numbers else clocks


def clocks_with(name: str, X: pd.DataFrame) -> list[str]:
    """The clock that the user named, and any date that keeps step with it."""
    cells = X[name]
    if not (_is_date(cells) or cells.dtype.kind == "m" or pd.api.types.is_numeric_dtype(cells)):
        raise UserError(f"the time column {name!r} must hold dates, times or numbers")
    if cells.isna().any():
        raise UserError(f"line {cells.index[cells.isna()][0]} has no value in the time column {name!r}")
    in_order = X.sort_values(name, kind="stable")
    dates = [other for other, values in in_order.items() if other != name and _is_date(values)]
    return [name, *(date for date in dates if _one_way(_as_numbers(in_order[date]).diff(), FEWEST_MOMENTS - 1))]


def moments_of(clock: pd.Series) -> Array:
    """Each row's rank in time. A row of an ordered log that lacks its time takes its neighbour's."""
    values = _as_numbers(clock).ffill().bfill()
    if clock.dtype.kind == "m" and values.max() <= DAY and _one_way(steps := values.diff(), FEWEST_STEPS):
        # A time of day that jumps far against its direction has started another day.
        direction = np.sign(np.sign(steps).sum())
        new_days = (direction * steps < -(values.max() - values.min()) / 2).cumsum()
        values += direction * DAY * new_days
    return np.asarray(pd.factorize(values, sort=True)[0], dtype=np.int64)
