"""The command that tests a saved model on labelled data."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from suffrage.cli import options
from suffrage.cli.checks import check_for_recordings, check_page, report_doubts
from suffrage.cli.options import Against, Agree, ModelFile
from suffrage.errors import UserError, listed

FLATTERED = "the model was trained on some or all of these recordings, so the figures flatter it"


def score(
    model: ModelFile,
    data: Annotated[str, Argument(help="A labelled table, a folder of recordings, or a recording with a label file.")],
    target: Annotated[str | None, Option(metavar="COLUMN", help="The labels. Default: as in training.")] = None,
    positive: Annotated[list[str] | None, Option(metavar="CLASS", help="Default: the model's own.")] = None,
    agree: Agree = None,
    against: Against = None,
    page: options.Page = None,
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
    from suffrage.applying.review import changed_rows_text, rule_scores_text
    from suffrage.applying.score import (
        labelled_sounds,
        labelled_table,
        scan_against_labels,
        trained_on,
        with_independent_rows,
    )
    from suffrage.data.columns import category_text
    from suffrage.data.readers.cells import Conventions
    from suffrage.data.readers.formats import is_sound
    from suffrage.estimator.training import positive_positions
    from suffrage.experiments.reporting.summaries import end_to_end_text
    from suffrage.model.doubts import with_examples
    from suffrage.model.judging import labelled_by, purpose_after
    from suffrage.model.labelled import UNKNOWN
    from suffrage.model.loading import load_model
    from suffrage.model.purpose import Purpose
    from suffrage.model.report import report_of
    from suffrage.progress import say, say_notes
    from suffrage.signal import Recipe
    from suffrage.signal.labels import NoLabels

    check_for_recordings(data, agree=agree, misses=misses)
    check_page(page)
    if misses:
        check_misses_folder(misses, Path(data))
    loaded, parts, doubts = load_model(model), [], []
    known = trained_on(loaded, Path(data)) if is_sound(data) else []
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
    if dataset is not None:
        say_notes(dataset.notes)
        doubts = with_examples(loaded.doubts_in(loaded.encode(dataset.X)), dataset.X)
        old, before = load_model(against) if against else None, None
        if old:  # it may need other columns
            if is_sound(data):
                old_X = labelled_sounds(old, Path(data)).X
            else:
                old_X = read_for(old, data, Conventions(decimal, date_order), **layout).X
            if not dataset.X.index.isin(old_X.index).all():
                raise UserError(f"{against} finds other rows in {data}, so the two cannot be compared")
            before = labelled_by(old, old_X.loc[dataset.X.index], dataset.y)
        purpose, labelled = purpose_after(loaded, old), labelled_by(loaded, dataset.X, dataset.y)
        if positive and set(positions) != set(purpose.positive):
            purpose = Purpose(tuple(positions))
        labelled = with_independent_rows(labelled, dataset, purpose.positive)
        if known:
            labelled = replace(labelled, origin=UNKNOWN)
        report = report_of(loaded, labelled, purpose=purpose, before=before)
        parts.append(report.text())
        say_notes(report.notes)
        if loaded.has_rules:
            parts.append(rule_scores_text(loaded, dataset))
        if before:
            parts.append(changed_rows_text(before, labelled, dataset))
    if known:
        parts.insert(0, f"The model was trained on {listed(known, 3)}, so these figures flatter it.")
    print("\n\n".join(filter(None, parts)))
    if page and dataset is None:
        raise UserError(f"{data} has no labelled impacts, so there is no page to write")
    if page:
        from suffrage.files import write_whole
        from suffrage.model.page.render import model_page

        if known:  # the page is passed around, so it names no file
            report = replace(report, notes=[FLATTERED, *report.notes])
        write_whole(page, model_page(loaded, report))
        say(f"Wrote {page}")
    if misses:
        wrong = find_misses(loaded, dataset, tally)
        write_misses(wrong, Path(data), Recipe.of_model(loaded.recipe).channel, misses)
        say(f"Wrote the wrong clips, {len(wrong)} in all, to {misses}")
    report_doubts(doubts, loaded.drift(dataset.X) if dataset is not None else "")
    if deaf:
        raise Exit(options.CANNOT_JUDGE)
