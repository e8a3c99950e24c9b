"""The commands for recordings."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from suffrage.cli import options
from suffrage.cli.models import ModelFile
from suffrage.cli.output import print_csv


def features(
    folder: Annotated[Path, Argument(help="A folder of recordings, with one subfolder a class.")],
    features: options.Features = None,
    channel: options.Channel = None,
    window: options.Window = None,
    sensitivity: options.Sensitivity = None,
    dead_time: options.DeadTime = None,
) -> None:
    """Print a CSV of the features of each impact, with its class last.

    Example: suffrage features sounds/ --features basic > features.csv
    """
    from suffrage.progress import say_notes
    from suffrage.signal import read_recordings

    recipe = options.given(
        features=features, channel=channel, window=window, sensitivity=sensitivity, dead_time=dead_time
    )
    data = read_recordings(folder, **recipe)
    say_notes(data.notes)
    table = data.X.assign(**options.given(group=data.groups), **{"class": data.y.to_numpy()}).reset_index()
    print_csv(table.columns, table.itertuples(index=False))


def scan(
    model: ModelFile,
    recording: Annotated[Path, Argument(help="A WAV or FLAC file of any length.")],
    sensitivity: options.Sensitivity = None,
    dead_time: options.DeadTime = None,
    channel: options.Channel = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the marked waveform to this file.")] = None,
) -> None:
    """Find the impacts in a long recording, and print a CSV of time, prediction and rule. The detector's
    settings default to the model's.

    Example: suffrage scan mill.json monday.wav --plot monday.png > impacts.csv
    """
    from suffrage.applying.scan import scan_recording
    from suffrage.model.model import load_model

    changes = options.given(sensitivity=sensitivity, dead_time=dead_time, channel=channel)
    print_csv(["time", "prediction", "rule"], scan_recording(load_model(model), recording, plot=plot, **changes))
