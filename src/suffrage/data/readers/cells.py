"""Telling whether a column of text holds numbers, dates, times or categories, and converting it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from suffrage.data.notation import PLAIN, Notation
from suffrage.data.readers.dates import in_either_order, is_date, shown_orders, to_dates
from suffrage.data.readers.numbers import either_way, is_number, is_plain, shown_marks, split_unit, to_numbers
from suffrage.data.readers.times import is_time, refuse_two_readings, to_times
from suffrage.errors import UserError

MOST_EXAMPLES = 5  # of stray cells in one message

# Among numbers or dates these mean missing. Among categories they are categories.
GAP_WORDS = {
    "", "?", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "-", "--", "\N{EN DASH}", "\N{EM DASH}", ".",
    "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", r"\n",
}  # fmt: skip


@dataclass(frozen=True)
class Conventions:
    """What the user said of the file, where `decimal` and `date_order` are not None, and what training `learnt`.

    `stored` has, by column, the lines where a workbook holds a number. No decimal mark applies to those.
    """

    decimal: str | None = None
    date_order: str | None = None
    separator: str = ""
    learnt: Mapping[str, Notation] = field(default_factory=dict)
    stored: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ",") or self.date_order not in (None, "dmy", "mdy"):
            raise UserError("the decimal mark is '.' or ',', and the date order is dmy or mdy")


def with_values(cells: pd.Series) -> pd.Series:
    return cells[cells.notna() & ~cells.str.lower().isin(GAP_WORDS)]


def is_measure(cells: pd.Series) -> pd.Series:
    """Which cells are numbers, dates or times."""
    if not (has_digits := cells.str.contains("[0-9\uff10-\uff19]")).any():
        return has_digits
    numbers = is_number(split_unit(cells)[0])
    return numbers if numbers.all() else numbers | is_date(cells) | is_time(cells)


def _kind_of(column: pd.Series, cells: pd.Series, bare: pd.Series) -> str:
    """A column that is nearly all numbers or dates counts as that, so that a stray word in it is an error."""
    words = set(column.drop(cells.index).dropna().str.lower())
    if (len(words) > 1 or "none" in words) and cells.nunique() <= 10:
        return "nominal"  # as in none, 1, 2, where it is an answer and not the lack of one
    if not len(cells):
        return "numeric"
    if bare.str.fullmatch(r"0\d+").any() and bare.str.fullmatch(r"\d+").mean() > 0.5:
        return "nominal"  # codes such as 01
    if _mostly(cells, is_number(bare)):
        return "numeric"
    if _mostly(cells, is_date(cells)):
        return "date"
    return "time" if _mostly(cells, is_time(cells)) else "nominal"


def _evident_kind(column: pd.Series) -> str | None:
    """What a column plainly is, which spares testing each of its cells for each kind."""
    if len(column) < 5000:
        words = {text.lower() for text in column.array.unique() if isinstance(text, str)} - GAP_WORDS
        return "nominal" if words and not any(map(str.isdigit, "".join(words))) else None
    if len(sample := with_values(column.iloc[np.random.default_rng(0).integers(len(column), size=1000)])) < 100:
        return None
    if is_measure(sample).mean() < 0.2:
        return "nominal"
    return "date" if sample.nunique() > 10 and is_date(sample).all() else None  # a few may be categories


def _mostly(cells: pd.Series, fits: pd.Series) -> bool:
    """Few values, as in 2, 3, 4 and "5more", are categories unless the odd ones are very rare."""
    if fits.mean() >= 0.98 or fits.mean() < 0.5:
        return bool(fits.mean() >= 0.98)
    distinct = cells[fits].nunique()
    return bool(distinct > max(10, cells[~fits].nunique()) or ((~fits).sum() == 1 and distinct > 3))


def convert_columns(
    cells: pd.DataFrame, kinds: Mapping[str, str], conventions: Conventions
) -> tuple[dict[str, pd.Series], dict[str, Notation]]:
    """The columns of numbers, dates and times, and how each was written. `kinds` overrules inference."""
    numbers, dates, plain, units, times = {}, {}, {}, {}, {}
    strays: dict[str, tuple[str, pd.Series]] = {}
    for name, column in cells.items():
        if (known := kinds.get(name) or _evident_kind(column)) == "nominal":
            continue
        if known in (None, "numeric") and is_plain(column.dropna(), codes_too=name in kinds):
            plain[name] = column.dropna()
            continue
        values = with_values(column)
        if known in (None, "numeric") and name in conventions.stored:
            _refuse_mixed_percentages(name, values[values.index.isin(conventions.stored[name])])
        if kinds.get(name) == "numeric":  # a flag that training had as 1 and 0
            values = values.str.replace("(?i)^true$", "1", regex=True).str.replace("(?i)^false$", "0", regex=True)
        learnt = conventions.learnt.get(name, PLAIN)
        bare, unit = split_unit(values, learnt.unit) if known in (None, "numeric") else (values, "")
        kind = known or _kind_of(column, values, bare)
        if kind == "numeric":
            numbers[name], units[name] = bare, unit
            if unit and unit != (usual := learnt.unit or unit):
                raise UserError(f"column {name!r} is in {unit}, but was in {usual} in training; convert it")
            strays[name] = "number", values[~is_number(bare)]
        elif kind == "date":
            dates[name] = values
            strays[name] = "date", values[~is_date(values)]
        elif kind == "time":
            times[name] = values
            strays[name] = "time", values[~is_time(values, surely=name in kinds)]
    _refuse_strays({name: found for name, found in strays.items() if len(found[1])}, bool(conventions.learnt))
    converted = _convert_numbers(numbers, plain, units, conventions) | _convert_dates(dates, conventions)
    converted |= _convert_times(times, conventions)
    typed = {name: values.reindex(cells.index) for name, (values, _) in converted.items()}
    return typed, {name: notation for name, (_, notation) in converted.items()}


def _convert_numbers(
    numbers: Mapping[str, pd.Series], plain: Mapping[str, pd.Series], units: Mapping[str, str], conventions: Conventions
) -> dict[str, tuple[pd.Series, Notation]]:
    learnt = {name: conventions.learnt.get(name, PLAIN).decimal for name in (*numbers, *plain)}
    if not (numbers or conventions.decimal or conventions.separator == ";" or "," in learnt.values()):
        return {name: (cells.astype(float), PLAIN) for name, cells in plain.items()}  # 1.234 has only one reading
    columns = {**numbers, **plain}
    written = {name: bare[~bare.index.isin(conventions.stored.get(name, ()))] for name, bare in columns.items()}
    shown = {name: shown_marks(bare) for name, bare in written.items()}
    elsewhere = {mark for name, marks in shown.items() for mark in marks if mark != learnt[name]}
    unexpected = {mark for name, marks in shown.items() for mark in marks if mark != (learnt[name] or ".")}
    converted = {}
    for name, bare in written.items():
        stored = columns[name].drop(bare.index).astype(float)
        if len(stored) and not len(bare):
            converted[name] = stored, Notation(unit=units.get(name, ""))
            continue
        given = conventions.decimal
        if not given and name in conventions.learnt:
            given = _mark_of_training(name, bare, learnt[name], shown[name] or unexpected, conventions.separator)
        values, mark = to_numbers(name, bare, given, elsewhere, conventions.separator, units.get(name, ""))
        evident = conventions.decimal or (elsewhere and (mark == "," or conventions.separator == ";"))
        decimal: Any = mark if name in numbers or evident else ""
        converted[name] = pd.concat([values, stored]), Notation(decimal, units.get(name, ""))
    return converted


def _mark_of_training(name: str, bare: pd.Series, learnt: str, shown: set[str], separator: str) -> str | None:
    """Give the mark that a new number such as 1.234 has by itself, if any. Other rows may not overrule it unasked."""
    doubtful = either_way(bare)
    if not learnt:  # training's numbers were plain, which says nothing of commas, or of a file with semicolons
        doubtful = doubtful[doubtful.str.contains(".", regex=False) & (separator != ";")]
    if not len(doubtful):
        return None
    if other := shown - {mark := learnt or "."}:
        raise UserError(
            f"line {doubtful.index[0]}: {doubtful.iloc[0]!r} in column {name!r} can be read in two ways, since the "
            f"decimal mark was {mark!r} in training and other cells have {other.pop()!r}; say which with --decimal"
        )
    return mark


def _convert_times(times: Mapping[str, pd.Series], conventions: Conventions) -> dict[str, tuple[pd.Series, Notation]]:
    converted = {}
    for name, cells in times.items():
        values, form = to_times(name, cells, learnt := conventions.learnt.get(name, PLAIN).time)
        if name in conventions.learnt:
            refuse_two_readings(name, cells, form, learnt)
        converted[name] = values, Notation(time=form)
    return converted


def _convert_dates(dates: Mapping[str, pd.Series], conventions: Conventions) -> dict[str, tuple[pd.Series, Notation]]:
    learnt = {name: {conventions.learnt.get(name, PLAIN).date_order} & {"dmy", "mdy"} for name in dates}
    distinct = {name: cells.drop_duplicates() for name, cells in dates.items()}
    elsewhere = {order for name in dates for order in shown_orders(distinct[name]) if order not in learnt[name]}
    converted = {}
    for name, cells in dates.items():
        other = (shown_orders(distinct[name]) or elsewhere) - learnt[name] if learnt[name] else set()
        if other and not conventions.date_order and len(doubtful := in_either_order(distinct[name])):
            raise UserError(
                f"line {doubtful.index[0]}: {doubtful.iloc[0]!r} in column {name!r} can be read in two ways, since "
                f"dates were {min(learnt[name])} in training and others are {min(other)}; say which with --date-order"
            )
        values, order = to_dates(name, distinct[name], conventions.date_order, set(learnt[name]) or elsewhere)
        converted[name] = pd.Series(values.array[pd.factorize(cells)[0]], cells.index), Notation(date_order=order)
    return converted


def _refuse_mixed_percentages(name: str, stored: pd.Series) -> None:
    """Beside 90%, a stored 0.5 may mean 50% or 0.5%. Zero is the same either way."""
    is_percent = stored.str.endswith("%")
    if is_percent.any() and len(others := stored[~is_percent & (stored != "0")]):
        raise UserError(
            f"line {others.index[0]}: column {name!r} holds percentages, but {others.iloc[0]} is not shown as one; "
            "give all its cells the same format"
        )


def _refuse_strays(strays: Mapping[str, tuple[str, pd.Series]], from_training: bool) -> None:
    """Name, in one message, every column that has cells which are not of its kind."""
    faults = []
    for name, (kind, cells) in strays.items():
        example = repr(cells.iloc[0][:40]) + (f" (and {len(cells) - 1} more)" if len(cells) > 1 else "")
        faults.append(f"line {cells.index[0]}: column {name!r} holds {kind}s, but {example} is not one")
    if not faults:
        return
    if len(faults) > MOST_EXAMPLES:
        faults[MOST_EXAMPLES:] = [f"likewise {', '.join(map(repr, list(strays)[MOST_EXAMPLES:]))}"]
    options = " ".join(f"--categorical {shlex.quote(name)}" for name in strays)
    remedy = "" if from_training else f", or use --drop or {options}"
    them = "it" if len(faults) == 1 else "them"
    raise UserError(f"{'; '.join(faults)}; correct {them} or write ? for missing{remedy}")
