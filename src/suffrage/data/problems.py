"""The classic problems of evolutionary rule learning, made from a name such as `multiplexer:20,rows=500`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from suffrage.constraints import number, whole
from suffrage.errors import UserError, listed, naming

MULTIPLEXER_ROWS = {6: None, 11: None, 20: 2000, 37: 5000, 70: 20_000, 135: 40_000}
MONK_ROWS, MONK_VALUES = {1: 124, 2: 169, 3: 122}, (3, 3, 2, 3, 4, 2)
MOST_BITS_IN_FULL, MOST_COLUMNS, MOST_CELLS = 12, 1000, 20_000_000
PARITY_ROWS, EPISTASIS_ROWS, TEST_ROWS = 4000, 1600, 10_000
LIMITS = {"rows": whole(10, 1_000_000), "noise": number(0, 0.5), "seed": whole(0, 2**32 - 1)}


@dataclass(frozen=True)
class Problem:
    """`draw` makes rows, and `label` gives their classes. With no number of `rows`, it is a whole truth table."""

    names: list[str]
    draw: Callable[[int, np.random.Generator], np.ndarray]
    label: Callable[[np.ndarray], np.ndarray]
    rows: int | None
    noise: float = 0.0
    are_categories: bool = False
    test_rows: np.ndarray | None = None  # if the field always tests on these
    flips_exactly: bool = False  # The noise is then a share of the rows, and not each row's chance.


def _bits(n_columns: int, label: Callable[[np.ndarray], np.ndarray], rows: int | None) -> Problem:
    names = [f"b{at}" for at in range(n_columns)]
    return Problem(names, lambda n, rng: rng.integers(2, size=(n, n_columns)), label, rows)


def _multiplexer(size: str) -> Problem:
    if size not in map(str, MULTIPLEXER_ROWS):
        raise UserError(f"a multiplexer has {listed(MULTIPLEXER_ROWS)} bits, as in multiplexer:20")
    n_address = int(size).bit_length() - 1

    def label(X: np.ndarray) -> np.ndarray:
        address = (X[:, :n_address] << np.arange(n_address)[::-1]).sum(axis=1)
        return np.asarray(X[np.arange(len(X)), n_address + address])

    return _bits(int(size), label, MULTIPLEXER_ROWS[int(size)])


def _some_of_many(size: str, example: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,4})(?:of([0-9]{1,4}))?", size)
    if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= MOST_COLUMNS:
        raise UserError(f"say how many of up to {MOST_COLUMNS} columns matter, as in {example}")
    return int(found[1]), int(found[2] or found[1])


def _parity(size: str) -> Problem:
    order, n_columns = _some_of_many(size, "parity:5of10")
    rows = PARITY_ROWS if n_columns > MOST_BITS_IN_FULL else None
    return _bits(n_columns, lambda X: X[:, :order].sum(axis=1) % 2, rows)


def _epistasis(size: str) -> Problem:
    order, n_columns = _some_of_many(size, "epistasis:3of50")
    return Problem(
        names=[f"s{at}" for at in range(n_columns)],
        draw=lambda n, rng: rng.binomial(2, 0.5, (n, n_columns)),
        label=lambda X: (X[:, :order] == 1).sum(axis=1) % 2,
        rows=EPISTASIS_ROWS,
        noise=0.1,
        are_categories=True,
    )


def _monk(size: str) -> Problem:
    if size not in map(str, MONK_ROWS):
        raise UserError("there are monk:1, monk:2 and monk:3")
    robots = np.array(list(product(*(range(1, n + 1) for n in MONK_VALUES))))

    def label(X: np.ndarray) -> np.ndarray:
        a1, a2, _, a4, a5, _ = X.T
        concepts = (a1 == a2) | (a5 == 1), (X == 1).sum(axis=1) == 2, ((a5 == 3) & (a4 == 1)) | ((a5 != 4) & (a2 != 3))
        return np.asarray(concepts[int(size) - 1], dtype=int)

    return Problem(
        names=[f"a{at}" for at in range(1, 7)],
        draw=lambda n, rng: rng.choice(robots, n, replace=n > len(robots)),
        label=label,
        rows=MONK_ROWS[int(size)],
        noise=0.05 if size == "3" else 0.0,
        are_categories=True,
        test_rows=robots,
        flips_exactly=True,
    )


PROBLEMS = {"multiplexer": _multiplexer, "parity": _parity, "monk": _monk, "epistasis": _epistasis}
EXAMPLES = "multiplexer:20, parity:5of10, monk:2 and epistasis:3of50"


def is_problem(source: object) -> bool:
    return isinstance(source, str) and ":" in source and source.partition(":")[0] in PROBLEMS


def _settings(parts: list[str]) -> dict[str, float]:
    settings: dict[str, float] = {}
    for part in parts:
        found = re.fullmatch(r"(rows|noise|seed)=([0-9]{1,10}|[0-9]?\.[0-9]+)", part)
        if not found:
            raise UserError(f"{part!r} is no setting; write rows=500, noise=0.1, seed=1 or test after a comma")
        settings[found[1]] = float(found[2]) if "." in found[2] else int(found[2])
        LIMITS[found[1]].check(found[1], settings[found[1]])
    return settings


def _frame(problem: Problem, X: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    draws = rng.random(len(X))
    flipped = draws < problem.noise
    if problem.flips_exactly:
        flipped = draws.argsort().argsort() < round(problem.noise * len(X))
    y = problem.label(X) ^ flipped
    columns = pd.DataFrame(X, columns=problem.names)
    return (columns.astype(str) if problem.are_categories else columns).assign(y=y.astype(str))


def problem_tables(source: str) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Make the rows that a name asks for, and the problem's test rows if it has any. Those have no noise."""
    kind, _, rest = source.partition(":")
    size, *parts = rest.replace(" ", "").split(",")
    with naming(source):
        problem, settings = PROBLEMS[kind](size), _settings([part for part in parts if part != "test"])
        problem = replace(problem, noise=settings.get("noise", problem.noise))
        n_rows, n_columns = int(settings.get("rows", problem.rows or 0)), len(problem.names)
        if n_rows * n_columns > MOST_CELLS:
            raise UserError(f"that is past the limit of {MOST_CELLS:,} cells; ask for fewer rows")
        rng, test_rng = np.random.default_rng(int(settings.get("seed", 0))).spawn(2)
        if not n_rows:
            if "seed" in settings and not problem.noise:
                raise UserError("it is the whole truth table, which no seed changes; add rows=500 to get a sample")
            if "test" in parts:
                raise UserError("it is the whole truth table, and has no test set; add rows=500 to get a sample")
            return _frame(problem, np.array(list(product((0, 1), repeat=n_columns))), rng), None
        test_X = problem.draw(TEST_ROWS, test_rng) if problem.test_rows is None else problem.test_rows
        test = _frame(replace(problem, noise=0.0), test_X, test_rng)
        return (test, None) if "test" in parts else (_frame(problem, problem.draw(n_rows, rng), rng), test)
