"""What one fold of a run gives, and the file that keeps it until the run has finished."""

import json
from dataclasses import asdict, dataclass, field, replace
from io import BytesIO

import numpy as np

from suffrage.data.columns import Array
from suffrage.experiments.evaluation.results import Fold
from suffrage.experiments.predictions import unzipped, zipped


@dataclass(frozen=True)
class FoldResult:
    """`columns` hold the predictions. The counts of rows that were right or caught are weighted."""

    number: int
    fold: Fold
    columns: dict[str, Array]
    logbook: dict[str, list[float]]
    right_by_size: list[float]
    caught_by_size: list[float]
    right_by_generation: list[tuple[int, float]]
    majority_right: float
    stop_reason: str
    model_text: str
    seconds: float = 0.0
    model: dict[str, bytes] = field(default_factory=dict)  # its file by name, if it can be stored
    files: dict[str, bytes] = field(default_factory=dict)  # other artifacts of the run

    def to_bytes(self) -> bytes:
        """Write it in a form that runs no code when it is read, since a store may be shared."""
        figures = asdict(replace(self, columns={}, model={}, files={})) | {"columns": list(self.columns)}
        np.savez(arrays := BytesIO(), *self.columns.values())
        parts = {"model": zipped(self.model), "files": zipped(self.files), "columns": arrays.getvalue()}
        return zipped(parts | {"figures": json.dumps(figures).encode()})

    @classmethod
    def from_bytes(cls, content: bytes) -> "FoldResult":
        parts = unzipped(content)
        figures = json.loads(parts["figures"])
        figures["columns"] = dict(zip(figures["columns"], np.load(BytesIO(parts["columns"])).values(), strict=True))
        figures |= {
            "fold": Fold(**figures["fold"]),
            "model": unzipped(parts["model"]),
            "files": unzipped(parts["files"]),
        }
        return cls(**figures)
