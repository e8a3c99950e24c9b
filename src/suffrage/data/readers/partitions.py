"""A folder of KEEL's *tra.dat and *tst.dat files, as one table with its published folds."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd

from suffrage.data.limits import check_size
from suffrage.data.readers.arff import parse_arff
from suffrage.data.readers.raw import RawTable
from suffrage.data.readers.unpacking import decoded
from suffrage.errors import UserError, listed, naming

_PART = re.compile(r"(?!\.)(?P<series>.*?)(?P<fold>\d*)[-_.]?(?P<role>tra|tst)\.dat", re.IGNORECASE)
MOST_FOLDS = 1000


def holds_partitions(folder: Path) -> bool:
    return any(_PART.fullmatch(path.name) for path in folder.iterdir())


def _pairs(folder: Path) -> list[tuple[Path, Path]]:
    """Each fold's training and test file, in the order of their numbers."""
    parts = [(path, name) for path in folder.iterdir() if (name := _PART.fullmatch(path.name))]
    if len(series := sorted({name["series"] for _, name in parts})) > 1:
        raise UserError(f"it mixes the partitions {listed(f'{name}*' for name in series)}; give each its own folder")
    folds: dict[int, dict[str, Path]] = {}
    for path, name in parts:
        folds.setdefault(int(name["fold"] or 0), {})[name["role"].lower()] = path
    for pair in folds.values():
        for role in {"tra", "tst"} - pair.keys():
            raise UserError(f"{min(pair.values()).name} has no *{role}.dat file to go with it")
    promised = re.search(r"[-_](\d{1,2})(?:dobscv|fold)?[-_]$", series[0])  # KEEL names them NAME-FOLDS-FOLD
    last = max(*folds, int(promised[1]) - (0 in folds) if promised else 0)
    if last < MOST_FOLDS and (absent := sorted(set(range(1, last + 1)) - folds.keys())):
        raise UserError(f"it lacks both files of partition {listed(absent)}, so it is not as published")
    return [(pair["tra"], pair["tst"]) for _, pair in sorted(folds.items())]


def _read(path: Path, encoding: str | None) -> RawTable:
    with naming(path.name):
        text, note = decoded(path, encoding)
        if not len((table := parse_arff(text)).cells):
            raise UserError("it has no rows")
    return table.with_encoding_note(note)


def _refuse_tests_in_training(
    pairs: list[tuple[Path, Path]], trains: list[pd.DataFrame], tests: list[pd.DataFrame]
) -> None:
    """A table's own repeated rows may be on both sides, but they are in other test files too, or repeat a lot."""
    tested = pd.concat(tests).index.get_level_values(0)
    for (train_file, test_file), train, test in zip(pairs, trains, tests, strict=True):
        learnt, own = train.index.get_level_values(0), test.index.get_level_values(0)
        in_training = own.isin(learnt)
        only_here = own.map(own.value_counts()) == own.map(tested.value_counts())
        is_partition = len(pairs) > 1 and learnt.isin(tested).all()
        mostly_copied = in_training.mean() > 0.5 + learnt.duplicated(keep=False).mean()
        if mostly_copied or (is_partition and (in_training & only_here).any()):
            raise UserError(
                f"{in_training.sum()} rows of {test_file.name} are in {train_file.name} too, so it is no test"
            )


def read_partitions(folder: Path, encoding: str | None = None) -> RawTable:
    """The rows are the test files', in order, and then any that only training files have."""
    pairs = _pairs(folder)
    first = _read(pairs[0][1], encoding)
    tested = Counter[int]()  # how often each content has been a test row so far
    tests, trains = [], []
    for paths in pairs:
        train, test = frames = [_read(path, encoding).frame() for path in paths]
        for path, frame in zip(paths, frames, strict=True):
            if list(frame.columns) != first.names:
                raise UserError(f"{path.name} has other attributes than {pairs[0][1].name}")
        rows = pd.concat([test, train], ignore_index=True)
        content = pd.util.hash_pandas_object(rows, index=False)
        # A row is known by its content and by which of its duplicates it is. Duplicates take turns to be tested.
        duplicates = content.groupby(content)
        turn = (duplicates.cumcount() + content.map(tested)) % duplicates.transform("size")
        rows.index = pd.MultiIndex.from_arrays([content, turn])
        tested.update(content[: len(test)])
        tests.append(rows[: len(test)])
        trains.append(rows[len(test) :])
        check_size(sum(map(len, tests)), rows.shape[1])
    _refuse_tests_in_training(pairs, trains, tests)
    table = pd.concat(tests + trains)
    table = table[~table.index.duplicated()]
    folds = [
        (table.index.get_indexer(train.index) + 1, table.index.get_indexer(test.index) + 1)
        for train, test in zip(trains, tests, strict=True)
    ]
    return replace(first, cells=table.set_axis(range(1, len(table) + 1)), folds=folds)
