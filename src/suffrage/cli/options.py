"""The options that several commands share."""

import csv
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from suffrage.errors import UserError

if TYPE_CHECKING:
    from suffrage.data.dataset import Dataset

CANNOT_JUDGE = 3  # an exit status


def _one_channel(channels: list[int] | None) -> list[int] | None:
    if channels and len(set(channels)) > 1:
        raise UserError("--channel was given more than once, but a model hears one channel; run once for each")
    return channels


ModelFile = Annotated[Path, Argument(metavar="MODEL.json", help="A model that `fit --out` saved.")]
Agree = Annotated[
    str | None,
    Option(metavar="K/N", help="For recordings: an alarm needs K of the last N impacts. Default: the model's, or 1/1."),
]
QuietTime = Annotated[
    float | None,
    Option(
        metavar="SECONDS",
        help="With --agree: a longer pause ends an event and restarts the count. Default: from the training takes.",
    ),
]
Page = Annotated[
    Path | None, Option(metavar="MODEL.html", help="Write one page about the model, for a reader with no Python.")
]
Against = Annotated[Path | None, Option(metavar="OLD.json", help="Compare the predictions with this model's.")]
Target = Annotated[str | None, Option(metavar="COLUMN", help="The column to predict. Default: the last.")]
Drop = Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave a column out. May be repeated.")]
Keep = Annotated[list[str] | None, Option(metavar="COLUMN", help="Keep a column that looks like an identifier.")]
Categorical = Annotated[list[str] | None, Option(metavar="COLUMN", help="Read a column as categories.")]
Ordered = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=A,B,C", help='Put categories in order, as in "grade=low,mid,high". May be repeated.'),
]
Codes = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=A,B,C", help='Numbers that are no amounts, as in "months=-9,-8", or "months=none".'),
]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether the first row holds names, if that is unclear.")
]
Sheet = Annotated[str | None, Option(help="A workbook's sheet, if several hold a table.")]
Decimal = Annotated[str | None, Option(metavar="MARK", help="The decimal mark, '.' or ',', if that is unclear.")]
DateOrder = Annotated[str | None, Option(help="dmy or mdy, if that is unclear.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Such as cp1251 or gbk. Default: Unicode, or else Windows-1252.")
]
Group = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Keep rows that share this column's value in one fold; or `none`, for plain folds."),
]
Time = Annotated[str | None, Option(metavar="COLUMN", help="The clock of a log, to test on later rows; or `none`.")]
Weight = Annotated[
    str | None, Option(metavar="COLUMN", help="What each row counts for, in training and in every figure.")
]
Derive = Annotated[
    list[str] | None,
    Option(metavar="NAME=FORMULA", help='Offer a formula, such as "power = torque * speed". May be repeated.'),
]
Positive = Annotated[
    list[str] | None, Option(metavar="CLASS", help="A class that must not be missed. May be repeated.")
]
Features = Annotated[str | None, Option(help="For recordings: basic, Mendoza's three, or full, the default.")]
# A list, since Typer would keep only the last of several. `given` and `read_data` hand on the one number.
Channel = Annotated[
    list[int] | None,
    Option(min=0, callback=_one_channel, help="For recordings: the channel, counted from 0. Default: the first."),
]
Window = Annotated[float | None, Option(help="For recordings: seconds in a window. Default: a clip's length, or 0.05.")]
Sensitivity = Annotated[float | None, Option(help="2 halves the rise in dB that makes an impact. Default: 1.")]
DeadTime = Annotated[float | None, Option(help="Of impacts within this many seconds, only the loudest counts.")]
GainRange = Annotated[
    float | None, Option(help="For recordings: augmented rows are up to this many dB louder or quieter. Default: 9.")
]
Copies = Annotated[int | None, Option(help="For recordings: augmented rows to train on for each impact. Default: 2.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Set a parameter; METHOD.KEY=VALUE, for one method only."),
]
Seed = Annotated[int, Option(help="Fixes the folds and the search.")]
StorePlace = Annotated[
    str | None, Option("--store", help="A folder or an MLflow URI. Default: MLFLOW_TRACKING_URI, or else ./mlruns.")
]
Jobs = Annotated[int | None, Option(min=1, help="How many runs at a time. Default: one on each core.")]
AsJson = Annotated[bool, Option("--json", help="Print a JSON list with one record a run.")]


def parse_settings(settings: list[str] | None, derive: list[str] | None = None) -> dict[str, Any]:
    """Values are read as in a grid file, except that text needs no quotes."""
    from suffrage.experiments.methods.user_code import resolve_setting

    parsed = {}
    for setting in settings or []:
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise UserError(f"--set takes KEY=VALUE, such as generations=50, not {setting!r}")
        try:
            parsed[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            parsed[key] = {"none": None, "true": True, "false": False}.get(text.lower(), text)
    if derive:
        if any(key.rpartition(".")[2] == "derive" for key in parsed):
            raise UserError("give formulas with --derive or with --set derive=..., and not with both")
        parsed["derive"] = _named_formulas(derive)
    return {key: resolve_setting(key.rpartition(".")[2], value, Path()) for key, value in parsed.items()}


def unused_formula_notes(model: Any, params: dict[str, Any], can_require: bool) -> list[str]:
    """Name each of the user's formulas that the model does without, unless it is a part of one that is used."""
    derive = next((value for key, value in params.items() if key.rpartition(".")[2] == "derive"), None) or {}
    used = {formula.name for formula in model.formulas} & derive.keys()
    for name in reversed(derive):
        if any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", derive[later], re.IGNORECASE) for later in used):
            used.add(name)
    why = "it did not improve the model enough."
    if can_require:
        why += " To keep it, move it to a file for --require, as a LET line with a rule on it."
    return [f"the model does not use the formula {name!r}: {why}" for name in derive if name not in used]


def _named_formulas(definitions: list[str]) -> dict[str, str]:
    formulas: dict[str, str] = {}
    for definition in definitions:
        name, _, formula = (part.strip() for part in definition.partition("="))
        if not name or not formula:
            raise UserError(f'--derive takes NAME = FORMULA, such as "power = torque * speed", not {definition!r}')
        if name in formulas:
            raise UserError(f"--derive defines {name!r} twice; rename one")
        formulas[name] = formula
    return formulas


def _lists(option: str, example: str, declarations: Sequence[str]) -> dict[str, list[str]]:
    """Read each COLUMN=A,B,C. As in a CSV file, a value that holds a comma stands in double quotes."""
    lists: dict[str, list[str]] = {}
    for declaration in declarations:
        name, _, line = (part.strip() for part in declaration.partition("="))
        values = [value.strip() for row in csv.reader(line.splitlines(), skipinitialspace=True) for value in row]
        if not (name and values and all(values)):
            raise UserError(f'{option} takes COLUMN=VALUES, such as "{example}", not {declaration!r}')
        if name in lists:
            raise UserError(f"{option} names column {name!r} twice; list all of its values once")
        lists[name] = values
    return lists


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set."""
    if isinstance(channels := options.get("channel"), list | tuple):
        options["channel"] = channels[0] if channels else None
    return {name: value for name, value in options.items() if value is not None}


def read_data(source: str, arguments: Mapping[str, Any]) -> "Dataset":
    """Read DATA with those of a command's `arguments` that say how."""
    from suffrage.experiments.studies.sources import SOUND_OPTIONS, TABLE_OPTIONS, read_source

    chosen = given(**{name: arguments[name] for name in (*TABLE_OPTIONS, *SOUND_OPTIONS)})
    chosen["ordered"] = _lists("--ordered", "grade=low,mid,high", chosen.get("ordered", ())) or None
    chosen["codes"] = _lists("--codes", "months=-9,-8", chosen.get("codes", ())) or None
    data = read_source(source, **{name: value for name, value in chosen.items() if value not in (None, ())})
    if data.recipe or "target" in chosen:
        return data
    return replace(data, notes=(f"predicting column {data.y.name!r}; --target names another", *data.notes))
