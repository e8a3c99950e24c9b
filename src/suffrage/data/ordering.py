"""Categories that a user has put in order, such as low, mid and high."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from suffrage.data.columns import UNSEEN, Column, as_text, category_positions, category_text
from suffrage.errors import UserError, listed


def in_order(cells: pd.Series, order: Sequence[object]) -> pd.Series:
    """Make the cells an ordered categorical. A cell matches a value of `order` as it would a model's category."""
    name = str(cells.name)
    if not isinstance(order, list | tuple | np.ndarray | pd.Index) or len(order) < 2:
        raise UserError(f"the order of column {name!r} must list two values or more, from the lowest to the highest")
    values = pd.Index(map(category_text, order))
    if values.has_duplicates:
        raise UserError(f"the order of column {name!r} lists {values[values.duplicated()][0]!r} twice")
    codes, distinct = pd.factorize(as_text(cells))
    positions = category_positions(list(distinct), Column(name, "nominal", tuple(values)))
    if len(unlisted := distinct[positions == UNSEEN]):
        raise UserError(
            f"column {name!r} holds {listed(map(repr, unlisted), 5)}, which its order does not list; "
            f"add each in its place among {listed(values)}"
        )
    ranks = np.append(np.nan_to_num(positions, nan=-1), -1).astype(int)[codes]
    return pd.Series(pd.Categorical.from_codes(ranks, values, ordered=True), cells.index, name=cells.name)
