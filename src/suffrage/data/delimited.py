"""CSV as cells of text."""

from pathlib import Path

import pandas as pd


def read_delimited(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
