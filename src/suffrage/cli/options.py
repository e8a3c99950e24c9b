"""The options that several commands share."""

import tomllib
from typing import Annotated, Any

from typer import Option

from suffrage.errors import UserError

Target = Annotated[str | None, Option(metavar="COLUMN", help="The column to predict. Default: the last.")]
Drop = Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave a column out. May be repeated.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Set a method's parameter. May be repeated.")
]
Seed = Annotated[int, Option(help="Fixes the folds and the search.")]
StorePlace = Annotated[
    str | None, Option("--store", help="A folder or an MLflow URI. Default: MLFLOW_TRACKING_URI, or else ./mlruns.")
]
Jobs = Annotated[int | None, Option(min=1, help="How many runs at a time. Default: one on each core.")]
AsJson = Annotated[bool, Option("--json", help="Print a JSON list with one record a run.")]


def parse_settings(settings: list[str] | None) -> dict[str, Any]:
    """Values are read as in a grid file, except that text needs no quotes."""
    parsed = {}
    for setting in settings or []:
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise UserError(f"--set takes KEY=VALUE, such as generations=50, not {setting!r}")
        try:
            parsed[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            parsed[key] = {"none": None, "true": True, "false": False}.get(text.lower(), text)
    return parsed
