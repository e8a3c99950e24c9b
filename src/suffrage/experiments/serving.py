"""Answering a request that MLflow has parsed, with what it did to the cells undone or refused."""

import re
import sys
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import Column, category_positions, category_text, parse_text_cells
from suffrage.data.readers.cells import Conventions
from suffrage.data.readers.numbers import is_plain, shown_marks
from suffrage.errors import DoubtWarning, UserError, listed
from suffrage.experiments.scores import PROBA
from suffrage.public_model import Model

PROBABILITIES = "probabilities"
# MLflow's `read_csv` turns these into gaps, whatever the column's type.
GAP_WORDS = (
    "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN",
    "<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null",
)  # fmt: skip


@dataclass(frozen=True)
class Input:
    """A column that the model needs, and whether training had gaps in it.

    If its type `is_open`, nothing shows whether a gap came from a CSV.
    """

    column: Column
    had_gaps: bool
    is_open: bool = False


def lost_categories(column: Column) -> list[str]:
    """The categories that pandas may read as a gap."""
    positions = category_positions(GAP_WORDS, column) if column.nominal else np.empty(0)
    return sorted({column.values[int(position)] for position in positions if position >= 0})


def _as_rows(table: pd.DataFrame) -> pd.DataFrame:
    """MLflow makes one row of lists from `inputs` that are given by column, if they are all text."""
    nested = [name for name, cells in table.items() if cells.dtype == object and any(map(_is_nested, cells))]
    if not nested:
        return table
    if len(table) == 1 and all(isinstance(cell, list) for cell in table.iloc[0]):
        columns = dict(table.iloc[0])
        if len({len(cells) for cells in columns.values()}) > 1:
            lengths = ", ".join(f"{name!r} has {len(cells)}" for name, cells in columns.items())
            raise UserError(f"the columns differ in length: {lengths}")
        if not any(_is_nested(cell) for cells in columns.values() for cell in cells):
            return pd.DataFrame(columns)
    raise UserError(f"a cell of {listed(nested)} holds several values; send rows, or a list for every column")


def _is_nested(cell: object) -> bool:
    return isinstance(cell, list | dict | np.ndarray)


def _has_csv_gaps(cells: pd.Series) -> bool:
    """A `string` column of a CSV arrives as objects, text and NaN. From JSON it has pandas' `str` type, or None."""
    if cells.dtype != object or not (gaps := cells.isna()).any():
        return False
    return all(isinstance(cell, float if gap else str) for cell, gap in zip(cells, gaps, strict=True))


def _may_have_lost(item: Input, cells: pd.Series) -> bool:
    if item.is_open:
        return bool(cells.isna().any()) and not set(item.column.values).isdisjoint(GAP_WORDS)
    return _has_csv_gaps(cells)


def _as_sent(cells: pd.Series, column: Column) -> pd.Series:
    """Restore the numbers of JSON `inputs`, which MLflow makes text for a `string` column, or 1.125 would be 1125."""
    if column.notation.decimal != "," or (cells.dtype == object and np.str_ not in set(map(type, cells))):
        return cells
    texts = [str(cell) for cell in cells.dropna().unique() if isinstance(cell, str)]
    # Any other form shows that they were text, as 2.070 and 1,4 do, or that the point is a decimal one, as 1.4 does.
    if all(re.fullmatch(r"-?(\d+|[1-9]\d{0,2}\.\d\d[1-9])", text) for text in texts) and (
        doubtful := next((text for text in texts if "." in text), None)
    ):
        whole, fraction = doubtful.replace(".", ""), doubtful.replace(".", ",")
        raise UserError(
            f"column {column.name!r} had a decimal comma in training, and MLflow hides whether {doubtful} was sent "
            f"as text or as a number; write {whole!r} or {fraction!r}"
        )
    distinct = pd.Series(texts, dtype="str")
    return pd.to_numeric(cells) if shown_marks(distinct) == {"."} and is_plain(distinct, codes_too=True) else cells


def _cannot_tell(column: Column) -> str:
    lost = listed(map(repr, lost_categories(column)))
    return f"MLflow's CSV reader cannot tell {lost} from an empty cell in column {column.name!r}"


def _refusal(cause: UserError) -> Exception:
    """MLflow's server hides the message of any exception but its own. It is the caller, so it is loaded already."""
    if exceptions := sys.modules.get("mlflow.exceptions"):
        refusal: Exception = exceptions.MlflowException.invalid_parameter_value(str(cause))
        return refusal
    return cause


@dataclass(frozen=True)
class ServedModel:
    """A Model or a black box, as MLflow calls it. Those that earlier versions logged have no `inputs`."""

    model: Any
    inputs: tuple[Input, ...] = ()

    def get_raw_model(self) -> Any:
        return self.model

    def predict(self, table: pd.DataFrame, params: dict[str, Any] | None = None) -> Any:
        try:
            rows = self._with_lost_categories(_as_rows(table))
            sent = {item.column.name: _as_sent(rows[item.column.name], item.column) for item in self.inputs}
            rows = pd.DataFrame(dict(rows.items()) | sent)
            if not isinstance(self.model, Model):  # a black box may not read text as training did
                rows = parse_text_cells(rows, [item.column for item in self.inputs], Conventions())
            return self._with_probabilities(rows) if (params or {}).get(PROBABILITIES) else self.model.predict(rows)
        except UserError as error:
            raise _refusal(error) from None

    def _with_probabilities(self, rows: pd.DataFrame) -> pd.DataFrame:
        if not hasattr(self.model, "predict_proba"):
            raise UserError("this classifier gives no probabilities")
        names = [PROBA + category_text(label) for label in self.model.classes_]
        reply = pd.DataFrame(self.model.predict_proba(rows), columns=names)
        reply.insert(0, "prediction", np.ravel(self.model.predict(rows)))
        return reply

    def _with_lost_categories(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A CSV's gap is taken for a category such as `None`, if nothing else in training would have become one."""
        restored, doubts = rows, []
        for item in self.inputs:
            column = item.column
            if not (lost := lost_categories(column)) or not _may_have_lost(item, rows[column.name]):
                continue
            remedy = "send a gap as one space, in JSON" if item.is_open else "send the rows as JSON"
            if item.had_gaps or len(lost) > 1 or lost[0] not in GAP_WORDS:
                raise UserError(f"{_cannot_tell(column)}; {remedy}")
            restored = restored.fillna({column.name: lost[0]})
            doubts.append(_cannot_tell(column))
        if doubts and self._clears_an_alarm(rows, restored):
            raise UserError(f"{doubts[0]}, and an empty cell would raise the alarm; {remedy}")
        for doubt in doubts:
            warnings.warn(f"{doubt}; training had no empty cell, so it is read as that category", DoubtWarning, 2)
        return restored

    def _clears_an_alarm(self, rows: pd.DataFrame, restored: pd.DataFrame) -> bool:
        if not isinstance(self.model, Model) or not self.model.positive:
            return False
        with warnings.catch_warnings(action="ignore", category=DoubtWarning):  # these readings are only tried
            before, after = (self.model.decide(self.model.predict_proba(table)) for table in (rows, restored))
        return bool((np.isin(before, self.model.positive) & ~np.isin(after, self.model.positive)).any())
