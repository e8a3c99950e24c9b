"""The command that prints, draws and exports a saved model."""

from pathlib import Path
from typing import Annotated

from typer import Option

from suffrage.cli import options
from suffrage.cli.options import ModelFile
from suffrage.errors import UserError, listed
from suffrage.model.exports import EXPORTS


def show(
    model: ModelFile,
    form: Annotated[str | None, Option("--format", help=f"One of {listed(EXPORTS)}. Default: text.")] = None,
    dialect: Annotated[str | None, Option(help="For SQL: sqlite, the default, postgresql, duckdb or mysql.")] = None,
    table: Annotated[str | None, Option(metavar="NAME", help="For SQL: write a whole query on this table.")] = None,
    keep: Annotated[list[str] | None, Option(metavar="COLUMN", help="For a query: also return this column.")] = None,
    reasons: Annotated[int | None, Option(metavar="N", help="For a query: add the N strongest reasons.")] = None,
    name: Annotated[str | None, Option(help="For C: what the header's names start with. Default: model.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Also draw it, to a .png, .svg or .pdf file.")] = None,
) -> None:
    """Print a saved model.

    Example: suffrage show model.json --plot model.png
    """
    from suffrage.public_model import load_model

    loaded = load_model(model)
    for_sql = options.given(dialect=dialect, table=table, keep=keep or None, reasons=reasons)
    settings = {"sql": for_sql, "c": options.given(name=name)}
    form = form or next((language for language, given in settings.items() if given), "text")
    for language, given in settings.items():
        if given and language != form:
            raise UserError(f"--{next(iter(given))} applies only to --format {language}")
    text = loaded.export(form, **settings.get(form, {}))
    if plot:
        loaded.draw(plot)
    print(text)
