"""The command that applies a saved model."""

from typing import Annotated

from typer import Argument, Option

from suffrage.cli import options
from suffrage.cli.checks import report_doubts
from suffrage.cli.options import ModelFile
from suffrage.cli.output import print_csv


def predict(
    model: ModelFile,
    data: Annotated[str, Argument(help="A table with the model's columns, a recording, or a folder of them.")],
    reasons: Annotated[int | None, Option(metavar="N", help="Add the N strongest reasons, as short phrases.")] = None,
    explain: Annotated[bool, Option("--explain", help="Add the rule that fired, and any doubt.")] = False,
    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False,
    keep: Annotated[list[str] | None, Option(metavar="COLUMN", help="Copy an input column. May be repeated.")] = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
) -> None:
    """Print a CSV with a prediction for each row, in the rows' order. The exit status is 3 if many rows are unlike
    any in training.

    Example: suffrage predict model.json iris --reasons 3 > predictions.csv
    """
    from suffrage.applying.predict import predict_source
    from suffrage.data.readers.cells import Conventions
    from suffrage.public_model import load_model

    loaded, conventions = load_model(model), Conventions(decimal, date_order)
    layout = options.given(header=header, sheet=sheet, encoding=encoding)
    table, doubts, drift = predict_source(
        loaded, data, conventions, keep=keep or (), reasons=reasons, explain=explain, proba=proba, **layout
    )
    print_csv(table.columns, table.itertuples(index=False))
    report_doubts(doubts, drift)
