"""Recognising a log: a table whose rows run in time, so that only the past may be used to predict."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.data.readers.times import DAY
from suffrage.errors import UserError

FEWEST_ROWS, FEWEST_MOMENTS, FEWEST_STEPS = 20, 3, 15
ONE_WAY = 0.9  # the share of steps that go the same way; a few late entries do not undo a log
MOST_MACHINE_COLUMNS, ROWS_TO_TELL = 50, 50_000


def _is_date(cells: pd.Series) -> bool:
    return pd.api.types.infer_dtype(cells, skipna=True) in ("datetime64", "datetime", "date")


def _ranks(cells: pd.Series) -> pd.Series:
    codes = pd.factorize(cells, sort=True)[0]
    return pd.Series(np.where(codes < 0, np.nan, codes))


def _one_way(steps: pd.Series, fewest: int) -> bool:
    forward, back = (steps > 0).sum(), (steps < 0).sum()
    return bool(forward + back >= fewest and max(forward, back) >= ONE_WAY * (forward + back))


def _runs_in_order(cells: pd.Series, table: pd.DataFrame) -> bool:
    ranks = _ranks(cells).dropna()
    if len(ranks) < FEWEST_ROWS or ranks.nunique() < FEWEST_MOMENTS:
        return False
    if _one_way(ranks.diff(), FEWEST_MOMENTS - 1):
        return True
    # Or in order within each machine, whichever column names it.
    ranks = ranks[:ROWS_TO_TELL]
    for _, others in table.iloc[: ranks.index[-1] + 1, :MOST_MACHINE_COLUMNS].items():
        steps = ranks.groupby(pd.factorize(others)[0][ranks.index]).diff()
        if _one_way(steps, max(FEWEST_STEPS, ranks.nunique() // 3)):
            return True
    return False


def find_clocks(table: pd.DataFrame, times_of_day: Collection[str] = ()) -> list[str]:
    """The date columns that the rows run in the order of, the finest first; or else such times of day.

    Beside a date, the time of day comes round again and is a fair feature. A duration is a measurement.
    """
    dates = [
        name for name, dtype in table.dtypes.items() if dtype.kind in "MO" and dtype != "str" and _is_date(table[name])
    ]
    for candidates in (dates, times_of_day):
        if clocks := [name for name in candidates if _runs_in_order(table[name], table)]:
            return sorted(clocks, key=lambda name: -table[name].nunique())
    return []


def clocks_with(name: str, table: pd.DataFrame) -> list[str]:
    """The clock that the user named, and any other date that keeps step with it."""
    cells = table[name]
    if not (_is_date(cells) or cells.dtype.kind == "m" or pd.api.types.is_numeric_dtype(cells)):
        raise UserError(f"the time column {name!r} must hold dates, times or numbers")
    if cells.isna().any():
        raise UserError(f"line {cells.index[cells.isna()][0]} has no value in the time column {name!r}")
    return list(dict.fromkeys([name, *find_clocks(table.sort_values(name, kind="stable"))]))


def moments_of(clock: pd.Series) -> Array:
    """Each row's rank in time. A row of an ordered log that lacks its time takes its neighbour's."""
    if clock.dtype.kind == "m" and clock.max() <= pd.Timedelta(days=1) and _one_way(_ranks(clock).diff(), FEWEST_STEPS):
        clock = pd.Series(np.unwrap(clock.ffill().bfill().dt.total_seconds(), period=DAY))  # past midnight
    return np.asarray(_ranks(clock).ffill().bfill(), dtype=np.int64)
