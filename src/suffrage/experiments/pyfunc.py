"""A saved model as `mlflow.pyfunc.load_model` finds it: JSON and a pointer to this module, with no pickle."""

import platform
from typing import Any

from suffrage.model.model import Model, load_model


def model_files(model: Model) -> dict[str, str]:
    description = (
        "flavors:\n  python_function:\n"
        f"    loader_module: {__name__}\n    data: model.json\n    python_version: {platform.python_version()}\n"
    )
    return {"model/MLmodel": description, "model/model.json": model.to_json()}


def _load_pyfunc(path: str) -> Any:
    """MLflow calls this by name, and stored runs name this module, so neither may move."""
    return load_model(path)
