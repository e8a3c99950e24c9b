"""From a file, an embedded name or a DataFrame to a Dataset."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from suffrage.data.arff import parse_arff
from suffrage.data.dataset import Dataset
from suffrage.errors import UserError, listed, unknown

EMBEDDED = ("iris", "segment-challenge", "segment-test", "spambase")


def read_table(
    source: str | Path, target: str | None = None, *, drop: Sequence[str] = (), group: str | None = None
) -> Dataset:
    """Read a table. The target is the last column unless named."""
    path = Path(source)
    if source in EMBEDDED:
        path = Path(__file__).parent / "tables" / f"{source}.csv"
    frame = read_frame(path)
    target = target or frame.columns[-1]
    drop = [*drop, group] if group else drop
    for name in (target, *drop):
        if name not in frame:
            raise unknown("column", name, frame.columns)
    frame = frame[frame[target].notna()].reset_index(drop=True)
    if frame[target].nunique() < 2:
        raise UserError(f"{path} needs rows of at least two classes in column {target!r}")
    return Dataset(
        path.stem,
        frame.drop(columns=[target, *drop]),
        frame[target].astype(str),
        frame[group].to_numpy() if group else None,
    )


def read_frame(path: Path) -> pd.DataFrame:
    if not path.is_file():
        raise UserError(f"no such file: {path}. The embedded tables are {listed(EMBEDDED)}")
    if path.suffix.lower() == ".arff":
        return parse_arff(path.read_text(encoding="utf-8-sig"))[0]
    try:
        return pd.read_csv(path, keep_default_na=False, na_values=["", "?"])
    except ValueError as error:
        raise UserError(f"cannot read {path}: {error}") from None


def read_for_model(source: str, columns: object, named: bool) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    frame = read_table(source).X if source in EMBEDDED else read_frame(Path(source))
    return frame, frame, []


def table_of_frame(frame: pd.DataFrame, name: str, target: str | None = None) -> Dataset:
    target = target or frame.columns[-1]
    return Dataset(name, frame.drop(columns=target), frame[target])


def read_test_table(source: str | Path | pd.DataFrame, data: Dataset) -> Dataset:
    test = (
        table_of_frame(source, "", data.y.name) if isinstance(source, pd.DataFrame) else read_table(source, data.y.name)
    )
    return Dataset(test.name, test.X[data.X.columns], test.y)
