"""The command that tests a saved model on labelled data."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from suffrage.cli import options
from suffrage.cli.checks import check_for_recordings, report_doubts
from suffrage.cli.options import Against, Agree, ModelFile
from suffrage.errors import DoubtWarning, UserError, listed


def score(
    model: ModelFile,
    data: Annotated[str, Argument(help="A labelled table, a folder of recordings, or a recording with a label file.")],
    target: Annotated[str | None, Option(metavar="COLUMN", help="The labels. Default: as in training.")] = None,
    positive: Annotated[list[str] | None, Option(metavar="CLASS", help="Default: the model's own.")] = None,
    agree: Agree = None,
    against: Against = None,
    misses: Annotated[Path | None, Option(metavar="DIR", help="For recordings: write the wrong clips here.")] = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
) -> None:
    """Say how a saved model does on labelled data. Long recordings with label files are also scanned end to end.

    Example: suffrage score model.json iris
    """
    from suffrage.applying.misses import check_misses_folder, find_misses, write_misses
    from suffrage.applying.predict import read_for
    from suffrage.applying.score import labelled_sounds, labelled_table, scan_against_labels, trained_on
    from suffrage.cli.editing import changes_text, rule_scores_text
    from suffrage.data.columns import category_text
    from suffrage.data.readers.cells import Conventions
    from suffrage.data.readers.formats import is_sound
    from suffrage.estimator.training import positive_positions
    from suffrage.experiments.evaluation.runs import score_model
    from suffrage.experiments.reporting.summaries import end_to_end_text, score_text
    from suffrage.model.doubts import with_examples
    from suffrage.model.loading import load_model
    from suffrage.progress import say, say_notes
    from suffrage.signal import Recipe
    from suffrage.signal.labels import NoLabels

    check_for_recordings(data, agree=agree, misses=misses)
    if misses:
        check_misses_folder(misses, Path(data))
    loaded, parts, doubts = load_model(model), [], []
    dataset, deaf = None, list[Any]()
    layout = options.given(header=header, sheet=sheet, encoding=encoding)
    positions = positive_positions(positive, loaded.classes_) if positive else loaded.positive
    names = [category_text(loaded.classes[position]) for position in positions]
    if is_sound(data):
        tally, deaf = scan_against_labels(loaded, Path(data), names, agree)
        if tally.seconds:
            parts.append(end_to_end_text(tally, deaf))
        elif agree:
            say_notes(["--agree changes nothing here, since only recordings with label files are scanned"])
    with suppress(NoLabels):  # a recording in which nothing happened still has its false alarms
        if is_sound(data):
            dataset = labelled_sounds(loaded, Path(data))
        else:
            dataset = labelled_table(loaded, data, target, Conventions(decimal, date_order), **layout)
        say_notes(dataset.notes)
        doubts = with_examples(loaded.doubts_in(loaded.encode(dataset.X)), dataset.X)
        with warnings.catch_warnings(action="ignore", category=DoubtWarning):
            parts.append(score_text(score_model(loaded, dataset, names)))
        if loaded.has_rules:
            parts.append(rule_scores_text(loaded, dataset))
        if against:
            old = load_model(against)
            if is_sound(data):
                old_X = labelled_sounds(old, Path(data)).X
            else:  # it may need other columns
                old_X = read_for(old, data, Conventions(decimal, date_order), **layout).X
            if not dataset.X.index.isin(old_X.index).all():
                raise UserError(f"{against} finds other rows in {data}, so the two cannot be compared")
            parts.append(changes_text(old, loaded, dataset, old_X.loc[dataset.X.index], with_rows=True))
    if is_sound(data) and (known := trained_on(loaded, Path(data))):
        parts.insert(0, f"The model was trained on {listed(known, 3)}, so these figures flatter it.")
    print("\n\n".join(parts))
    if misses:
        wrong = find_misses(loaded, dataset, tally)
        write_misses(wrong, Path(data), Recipe.of_model(loaded.recipe).channel, misses)
        say(f"Wrote the wrong clips, {len(wrong)} in all, to {misses}")
    report_doubts(doubts)
    if deaf:
        raise Exit(options.CANNOT_JUDGE)
