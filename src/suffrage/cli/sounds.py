"""The commands for recordings."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TextIO

from typer import Argument, Exit, Option

from suffrage.cli import options
from suffrage.cli.options import Agree, ModelFile
from suffrage.cli.output import print_csv
from suffrage.errors import UserError
from suffrage.files import check_picture_path
from suffrage.progress import say_notes


def simulate(
    folder: Annotated[Path, Argument(help="The folder to write to. It is made if it does not exist.")],
    seed: Annotated[int, Option(min=0, help="Another seed gives other recordings.")] = 0,
) -> None:
    """Write simulated recordings to try the other commands on.

    FOLDER/takes has impacts of steel, magnetite and pebble to train on. FOLDER/monday.wav is a longer recording to
    scan, and FOLDER/monday.txt has its labels. Nothing is overwritten.

    Example: suffrage simulate sounds
    """
    from suffrage.signal.example_recordings import write_example_recordings

    takes, recording, labels = write_example_recordings(folder, seed)
    print(f"Wrote {takes}, with one subfolder of simulated recordings for each class.")
    print(f"Wrote {recording} to scan, and its labels in {labels}.")


def features(
    folder: Annotated[Path, Argument(help="A folder of recordings, with one subfolder a class.")],
    features: options.Features = None,
    channel: options.Channel = None,
    window: options.Window = None,
    sensitivity: options.Sensitivity = None,
    dead_time: options.DeadTime = None,
) -> None:
    """Print a CSV of the features of each impact, with its class last.

    Example: suffrage features sounds/takes --features basic > features.csv

    `suffrage simulate sounds` writes those recordings.
    """
    from suffrage.signal import read_recordings

    recipe = options.given(
        features=features, channel=channel, window=window, sensitivity=sensitivity, dead_time=dead_time
    )
    data = read_recordings(folder, copies=0, **recipe)
    say_notes(data.notes)
    table = data.X.assign(**options.given(group=data.groups), **{"class": data.y.to_numpy()}).reset_index()
    print_csv(table.columns, table.itertuples(index=False))


def scan(
    model: ModelFile,
    recording: Annotated[Path, Argument(help="A WAV or FLAC file of any length, or - for WAV on standard input.")],
    sensitivity: options.Sensitivity = None,
    dead_time: options.DeadTime = None,
    channel: options.Channel = None,
    agree: Agree = None,
    quiet_time: options.QuietTime = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the marked waveform to this file.")] = None,
    labels: Annotated[Path | None, Option(metavar="FILE", help="Write a new label file, for Audacity.")] = None,
) -> None:
    """Find the impacts in a long recording, and print a CSV of time, prediction, probability and rule. An alarm adds
    the column positive_probability. With --agree, rows also say where events start and end. Where the model cannot
    hear, a row says why, and the exit status is 3. The detector's settings default to the model's.

    Example: suffrage scan alarm.json sounds/monday.wav --plot monday.png > impacts.csv

    For those files, run `suffrage simulate sounds` and `suffrage fit sounds/takes --positive steel --out alarm.json`.
    """
    from suffrage.applying.scan import Monitor
    from suffrage.public_model import load_model
    from suffrage.signal import Recipe
    from suffrage.signal.audio import Recording
    from suffrage.signal.labels import Label
    from suffrage.signal.recipe import ONE_STRIKE
    from suffrage.signal.stream import Stream
    from suffrage.signal.windows import block_lengths

    loaded, live = load_model(model), str(recording) == "-"
    changes = options.given(sensitivity=sensitivity, dead_time=dead_time, channel=channel)
    recipe = replace(Recipe.of_model(loaded.recipe), **changes)
    monitor = Monitor(loaded, recipe, agree=agree, quiet_time=quiet_time)
    if quiet_time and monitor.recipe.agree == ONE_STRIKE:
        say_notes(["--quiet-time changes nothing unless several impacts must agree; see --agree"])
    if plot:
        check_picture_path(plot)
    if plot and live:
        raise UserError("--plot needs a file, since a stream is not kept")
    if labels and labels.exists():
        raise UserError(f"{labels} exists, and may hold a person's corrections; name a new file")
    source = (
        Stream(sys.stdin.buffer, recipe.rate, recipe.channel)
        if live
        else Recording.open(recording, recipe.rate, recipe.channel)
    )
    marks: dict[str, list[float]] = {str(label): [] for label in loaded.classes}
    counts = Counter[str]()
    columns = ["time", "prediction", "probability", "rule"]
    if loaded.positive:
        columns.append("positive_probability")

    def rows(label_file: TextIO | None) -> Iterator[list[Any]]:
        for row in monitor.scan(source.blocks(block_lengths(recipe.rate)[1])):
            counts.update(impacts=row.is_impact, deaf=row.is_deaf)
            if plot:
                marks.setdefault(str(row.prediction), []).append(row.time)
            if label_file and row.kind in ("impact", "health"):  # `fit` would take an event's row for a class
                label_file.write(Label(row.time, row.time, str(row.prediction)).line())
            yield [getattr(row, column) for column in columns]

    with labels.open("x", encoding="utf-8", buffering=1) if labels else nullcontext() as label_file:
        print_csv(columns, rows(label_file), live=True)
    if not counts["impacts"]:
        say_notes([f"no impact stands out on channel {recipe.channel}; see --sensitivity and --channel"])
    if plot and isinstance(source, Recording):
        from suffrage.signal.waveform import plot_waveform

        plot_waveform(source, marks, plot)
    if counts["deaf"]:
        say_notes(["the model could not hear all of it, so this is no all-clear; see the rows that say `cannot hear`"])
        raise Exit(options.CANNOT_JUDGE)
