"""How a file wrote a column's numbers or dates. A model keeps it, and so reads new rows as training's were read."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Literal

import pandas as pd

_KEY = "suffrage.notation"


@dataclass(frozen=True)
class Notation:
    """Plain numbers and ISO dates have none. In a `named` date, a day and a year stand by the month's name."""

    decimal: Literal["", ".", ","] = ""
    unit: str = ""
    date_order: Literal["", "dmy", "mdy", "ymd", "named"] = ""
    time: str = ""  # the form of a time of day or a duration; see readers/times.py


PLAIN = Notation()


def with_notations(frame: pd.DataFrame, notations: Mapping[str, Notation]) -> pd.DataFrame:
    """Notations travel in `attrs`, so that any classifier fitted on these rows, or on some of them, finds them."""
    if kept := {name: asdict(notation) for name, notation in notations.items() if notation != PLAIN and name in frame}:
        frame.attrs[_KEY] = json.dumps(kept)  # as text, since pandas copies attrs deeply at every step
    return frame


def notations_of(frame: pd.DataFrame) -> dict[str, Notation]:
    return {name: Notation(**parts) for name, parts in json.loads(frame.attrs.get(_KEY, "{}")).items()}
