"""The commands that make and use one model."""

import csv
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from suffrage.cli import options

ModelFile = Annotated[Path, Argument(metavar="MODEL.json", help="A model that `fit --out` saved.")]


def fit(
    data: Annotated[str, Argument(help="A table file, or an embedded table such as iris.")],
    method: Annotated[str, Option(help="The learner.")] = "rule-list",
    out: Annotated[Path | None, Option(metavar="MODEL.json", help="Save the model here.")] = None,
    validate: Annotated[bool, Option(help="Cross-validate, to estimate accuracy on new rows.")] = True,
    target: options.Target = None,
    drop: options.Drop = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    store: options.StorePlace = None,
) -> None:
    """Learn a model, print it, and say how it does on held-out rows.

    Example: suffrage fit plant.csv --target fault --out model.json
    """
    from suffrage.data.table import read_table
    from suffrage.errors import UserError, listed
    from suffrage.experiments.fitting import fit_and_test, log_fit
    from suffrage.experiments.methods import Competitor
    from suffrage.experiments.progress import say
    from suffrage.experiments.protocols import Protocol
    from suffrage.experiments.runs import Run
    from suffrage.experiments.store import Store
    from suffrage.experiments.summaries import held_out_text

    if out and out.exists() and Path(data).exists() and out.samefile(data):
        raise UserError(f"--out would overwrite the data, {data}; name another file")
    place = Store.find(store)
    place.check_reachable()
    competitor = Competitor(method, options.parse_settings(settings))
    dataset = read_table(data, target, drop=drop or ())
    fitted = fit_and_test(Run(dataset, competitor, Protocol("cv" if validate else "train"), seed), out=out)
    print(fitted.model.describe() if fitted.model else f"{method} has no readable model.", end="\n\n")
    if validate:
        print(held_out_text(fitted.result), flush=True)
    else:
        print(f"Accuracy on the training rows, not held out: {fitted.result.metrics()['accuracy']:.1%}", flush=True)
    if fitted.never_predicted:
        advice = "If that matters, try rule-list with --set class_weight=balanced."
        say(f"note: the model never predicts {listed(fitted.never_predicted)}. {advice}")
    say(f"Logged run {log_fit(fitted, place)} in {place.shown}")


def predict(model: ModelFile, data: Annotated[str, Argument(help="A table with the model's columns.")]) -> None:
    """Print a CSV with a prediction for each row.

    Example: suffrage predict model.json new.csv > predictions.csv
    """
    from suffrage.data.table import EMBEDDED, read_frame, read_table
    from suffrage.files import spreadsheet_text
    from suffrage.model.model import load_model

    loaded = load_model(model)
    predictions = loaded.predict(read_table(data).X if data in EMBEDDED else read_frame(Path(data)))
    csv.writer(sys.stdout, lineterminator="\n").writerows(
        [spreadsheet_text(str(p))] for p in ("prediction", *predictions)
    )


def show(model: ModelFile) -> None:
    """Print a saved model.

    Example: suffrage show model.json
    """
    from suffrage.model.model import load_model

    print(load_model(model).describe())
