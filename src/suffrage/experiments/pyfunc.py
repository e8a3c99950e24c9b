"""A model as MLflow loads and serves it: its file, and a pointer to this module."""

import json
import pickle
import platform
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from suffrage.data.columns import Column, as_frame, category_positions, category_text, find_columns
from suffrage.experiments.predictions import model_file
from suffrage.experiments.serving import PROBABILITIES, Input, ServedModel, lost_categories
from suffrage.experiments.versions import package_versions
from suffrage.model.storage import from_plain, to_plain
from suffrage.public_model import Model, load_model

FOLDER, _INPUTS = "model", "inputs.json"
_PARAMS = [{"name": PROBABILITIES, "type": "boolean", "default": False, "shape": None}]
_PINNED = ("mlflow", "numpy", "pandas", "scikit-learn")


def _own_requirement() -> str:
    """Where this installation came from. The bare name might fetch someone else's package."""
    origin = json.loads(distribution("suffrage").read_text("direct_url.json") or "{}")
    if "vcs_info" in origin:
        return f"suffrage @ {origin['vcs_info']['vcs']}+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return f"suffrage @ {origin['url']}" if origin else f"suffrage=={version('suffrage')}"


def _input_type(column: Column, cells: pd.Series) -> str:
    """A type would make MLflow refuse cells that the model reads, such as whole numbers or `3 kg`.

    But with none, pandas guesses at a CSV's cells, so a column is `string` where the guess could change an answer.
    That type refuses pandas' categoricals, so a column that came as one stays open, and its gaps are checked later.
    """
    if not column.nominal:
        return "string" if column.notation.decimal == "," else "any"  # where 6.965 is not a fraction
    numbers = pd.to_numeric(pd.Series(column.values, dtype=object), errors="coerce").dropna()
    positions = category_positions([category_text(number) for number in numbers], column)
    codes_stay_apart = list(positions) == list(numbers.index)  # unlike 1 and 01
    is_categorical = isinstance(cells.dtype, pd.CategoricalDtype)
    return "any" if codes_stay_apart and (is_categorical or not lost_categories(column)) else "string"


def _used(model: Any, X: pd.DataFrame) -> list[str]:
    return list(X.columns[list(model.used)] if isinstance(model, Model) else X.columns)


def _needed(model: Any, X: pd.DataFrame) -> list[str]:
    """A model that uses no column still needs them, since MLflow would otherwise pass on no rows."""
    return (_used(model, X) if getattr(model, "named", False) else []) or list(X.columns)


def _example(X: pd.DataFrame, used: list[str], needed: list[str]) -> dict[str, Any]:
    """Take three rows. An unused column may be confidential, so it is left out, or 0 if it must be there."""
    rows = X[used].iloc[X[used].isna().sum(axis=1).to_numpy().argsort(kind="stable")[:3]]
    rows = rows.reindex(columns=needed, fill_value=0)
    return dict(json.loads(rows.to_json(orient="split", index=False, date_format="iso", double_precision=15)))


def model_files(model: Any, X: pd.DataFrame, y: pd.Series) -> dict[str, bytes]:
    """MLflow's folder for a Model, or for a black box, that was fitted on these rows."""
    if not (file := model_file(model)):
        return {}
    X, data = as_frame(X), f"model.{file[0]}"
    used, needed = _used(model, X), _needed(model, X)
    types = {column: _input_type(column, X[column.name]) for column in find_columns(X) if column.name in used}
    inputs = tuple(Input(column, bool(X[column.name].isna().any()), kind == "any") for column, kind in types.items())
    by_name = {column.name: kind for column, kind in types.items()}
    specs = [{"type": by_name.get(name, "any"), "name": name, "required": name in needed} for name in X.columns]
    output = {"f": "double", "i": "long", "u": "long", "b": "boolean"}.get(y.dtype.kind, "string")
    output = "string" if getattr(model, "merged", ()) else output
    requirements = [_own_requirement(), *(f"{name}=={version(name)}" for name in _PINNED)]
    if not isinstance(model, Model):
        requirements += [f"{name}=={number}" for name, number in package_versions(model).items()]
    python, example = platform.python_version(), _example(X, used, needed)
    flavour = {"loader_module": __name__, "data": data, "python_version": python}
    description = {
        "flavors": {"python_function": flavour | {"env": {"virtualenv": "python_env.yaml", "conda": "conda.yaml"}}},
        "signature": {
            "inputs": json.dumps(specs),
            "outputs": json.dumps([{"type": output, "required": True}]),
            "params": json.dumps(_PARAMS),
        },
        "saved_input_example_info": {
            "artifact_path": "input_example.json",
            "serving_input_path": "serving_input_example.json",
            "type": "dataframe",
            "pandas_orient": "split",
        },
        "mlflow_version": version("mlflow"),
    }
    conda = {"channels": ["conda-forge"], "dependencies": [f"python={python}", "pip", {"pip": requirements}]}
    texts = {
        "MLmodel": yaml.safe_dump(description),
        "requirements.txt": "\n".join([*requirements, ""]),
        "python_env.yaml": yaml.safe_dump(
            {"python": python, "build_dependencies": ["pip"], "dependencies": ["-r requirements.txt"]}
        ),
        "conda.yaml": yaml.safe_dump(conda),
        _INPUTS: json.dumps(to_plain(inputs, tuple[Input, ...])),
        "input_example.json": json.dumps(example),
        "serving_input_example.json": json.dumps({"dataframe_split": example}),
    }
    return {f"{FOLDER}/{data}": file[1]} | {f"{FOLDER}/{name}": text.encode() for name, text in texts.items()}


def _load_pyfunc(path: str) -> ServedModel:
    """MLflow calls this by name, and stored runs name this module, so neither may move."""
    model = pickle.loads(Path(path).read_bytes()) if path.endswith(".pkl") else load_model(path)
    file = Path(path).with_name(_INPUTS)
    return ServedModel(model, from_plain(json.loads(file.read_bytes()), tuple[Input, ...]) if file.exists() else ())
