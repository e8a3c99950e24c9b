"""Chaining the steps of a query and naming its results, within an engine's limits."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from suffrage.data.columns import category_text
from suffrage.errors import UserError
from suffrage.model.exports.dialects import Dialect

MOST_COLUMNS_BY_STAR = 200  # a step with no more than these passes on all of the last one's, which is easier to read

Step = Mapping[str, str]  # the SQL of each new column, by its name


def _as_compared(name: str, dialect: Dialect) -> str:
    return name.casefold() if dialect.ignores_case_of_names else name


def probability_titles(classes: Sequence[object], dialect: Dialect) -> list[str]:
    """Name a column `p(CLASS)` for each class.

    Where the engine would refuse that name, cut it or take it for another, it is made to fit and ends in the class's
    number, as in `p(a)_2`.
    """
    names = [category_text(label) for label in classes]
    counts, titles = Counter(_as_compared(name, dialect) for name in names), []
    for number, name in enumerate(names, 1):
        ending = f")_{number}"
        if _fitted(name, ")", dialect) == name and counts[_as_compared(name, dialect)] == 1:
            ending = ")"
        titles.append(f"p({_fitted(name, ending, dialect)}{ending}")
    return titles


def _fitted(name: str, ending: str, dialect: Dialect) -> str:
    """Keep as much of a class's name as the engine takes between `p(` and this ending."""
    if dialect.names_lack_emoji:
        name = "".join(letter if ord(letter) < 0x10000 else "?" for letter in name)
    room = dialect.longest_name and dialect.longest_name - len(f"p({ending}")
    return name.encode()[:room].decode(errors="ignore")


def check_kept(kept: Sequence[str], results: Sequence[str], dialect: Dialect) -> None:
    """Refuse to keep a column whose name the query returns already."""
    taken = {_as_compared(title, dialect): title for title in results}
    for name in kept:
        if clash := taken.get(_as_compared(name, dialect)):
            raise UserError(f"cannot keep {name!r}, since the query returns {clash!r} too; rename it in a view")
        taken[_as_compared(name, dialect)] = name


def _last_uses(steps: Sequence[Step]) -> dict[str, int]:
    """Find the last step in which each word occurs. A text that looks like a name only keeps that column longer."""
    words = (re.findall(r"[\w\x80-\uffff]+", " ".join(step.values())) for step in steps)
    return {word: at for at, own in enumerate(words) for word in own}


def _select(passed_on: Sequence[str], step: Step, source: str) -> str:
    items = [*passed_on, *(f"{value} AS {name}" for name, value in step.items())]
    return "SELECT\n  " + ",\n  ".join(items) + f"\nFROM {source}"


def _check_width(n_columns: int, dialect: Dialect) -> None:
    if n_columns > dialect.most_columns:
        raise UserError(
            f"this query needs {n_columns:,} columns at once, and {dialect.title} allows {dialect.most_columns:,}; "
            "leave out the reasons or the table, or fit a smaller model"
        )


def chained(steps: Sequence[Step], results: Step, table: str, dialect: Dialect) -> str:
    """Write a query whose first step reads the table. Each later one may read the columns of all before it."""
    source, prefix = ".".join(map(dialect.name, table.split("."))), "step"
    if table.lower().startswith(prefix):
        prefix = "stage"
    last_uses, clauses = _last_uses([*steps, results]), []
    columns: list[str] = []
    for at, step in enumerate(steps):
        passed_on = ["*"] if columns else []
        if len(columns) + len(step) > MOST_COLUMNS_BY_STAR:
            passed_on = columns = [name for name in columns if last_uses.get(name, 0) > at]
        clauses.append(f"{prefix}_{at + 1} AS {dialect.step.format(_select(passed_on, step, source))}")
        source, columns = f"{prefix}_{at + 1}", [*columns, *step]
        _check_width(len(columns), dialect)
    _check_width(len(results), dialect)
    return "WITH " + ",\n".join(clauses) + "\n" + _select([], results, source)
