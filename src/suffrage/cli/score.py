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
from suffrage.files import write_whole
from suffrage.progress import say, say_notes

FLATTERED = "the model was trained on some or all of these recordings, so the figures flatter it"


def score(
    model: ModelFile,
    data: Annotated[str, Argument(help="A labelled table, a folder of recordings, or a recording with a label file.")],
    target: Annotated[str | None, Option(metavar="COLUMN", help="The labels. Default: as in training.")] = None,
    positive: Annotated[list[str] | None, Option(metavar="CLASS", help="Default: the model's own.")] = None,
    label: Annotated[
        list[str] | None, Option(metavar="LABEL=CLASS", help="Say which class a label means. May be repeated.")
    ] = None,
    weight: Annotated[
        str | None, Option(metavar="COLUMN", help="Row weights, or none. Default: as in training.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="The subject, or none. Default: as in training.")
    ] = None,
    agree: Agree = None,
    quiet_time: options.QuietTime = None,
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
        with_row_columns,
    )
    from suffrage.data.columns import category_text
    from suffrage.data.labels import parse_label_map
    from suffrage.data.readers.cells import Conventions
    from suffrage.data.readers.formats import is_sound
    from suffrage.experiments.reporting.summaries import end_to_end_text
    from suffrage.model.purpose import Purpose
    from suffrage.monitoring.doubts import find_doubts, with_examples
    from suffrage.monitoring.drift import drift_note
    from suffrage.monitoring.weights import weighing_of
    from suffrage.public_model import load_model
    from suffrage.review.judging import labelled_by, labelled_by_earlier, purpose_after
    from suffrage.review.labelled import UNKNOWN
    from suffrage.review.report import report_of
    from suffrage.signal import Recipe
    from suffrage.signal.labels import NoLabels

    check_for_recordings(data, agree=agree, quiet_time=quiet_time, misses=misses)
    check_page(page)
    if misses:
        check_misses_folder(misses, Path(data))
    named = [name for name in (weight, group) if name is not None and name.lower() != "none"]
    if named and is_sound(data):
        raise UserError("--weight and --group do not apply to recordings; leave them out")
    loaded, parts, doubts, drift = with_row_columns(load_model(model), weight, group), [], [], ""
    label_map = parse_label_map(label or (), loaded.known_labels)
    known = trained_on(loaded, Path(data)) if is_sound(data) else []
    dataset, labelled, deaf = None, None, list[Any]()
    layout = options.given(header=header, sheet=sheet, encoding=encoding)
    positions = list(loaded.positive)
    if positive:
        from suffrage.estimator.training import positive_positions  # late, since it needs numba and scikit-learn

        positions = positive_positions(positive, loaded.classes_)
    names = [category_text(loaded.classes[position]) for position in positions]
    if is_sound(data):
        loaded = loaded.with_recipe(Recipe.of_model(loaded.recipe).with_agreement(agree, quiet_time))
        tally, deaf = scan_against_labels(loaded, Path(data), names, label_map)
        if not tally.seconds and (agree or quiet_time):
            option = "--agree" if agree else "--quiet-time"
            say_notes([f"{option} changes nothing here, since no take or label file gives an event to count"])
    with suppress(NoLabels):  # a recording in which nothing happened still has its false alarms
        if is_sound(data):
            dataset = labelled_sounds(loaded, Path(data), names, label_map)
        else:
            dataset = labelled_table(loaded, data, target, Conventions(decimal, date_order), label_map, named, **layout)
    if dataset is not None:
        say_notes(dataset.notes)
        matrix = loaded.encode(dataset.X)
        weighing = weighing_of(loaded, dataset.X, len(matrix), dataset.weights, dataset.groups, dataset.y)
        doubts = with_examples(find_doubts(loaded, matrix), dataset.X)
        drift = drift_note(loaded, matrix, loaded.probabilities_in(matrix), weighing)
        old, before = load_model(against) if against else None, None
        if old:  # it may need other columns
            if is_sound(data):
                old_sounds = labelled_sounds(loaded, Path(data), names, label_map, Recipe.of_model(old.recipe))
                old_X = old_sounds.X
            else:
                old_X = read_for(old, data, Conventions(decimal, date_order), **layout).X
            if not dataset.X.index.isin(old_X.index).all():
                raise UserError(f"{against} finds other rows in {data}, so the two cannot be compared")
            before = labelled_by_earlier(old, old_X.loc[dataset.X.index], dataset.y, weighing)
        purpose = purpose_after(loaded, old)
        if positive and set(positions) != set(purpose.positive):
            purpose = Purpose(tuple(positions))
        labelled = labelled_by(loaded, dataset.X, dataset.y, weighing, strict=bool(purpose.positive) or None)
        labelled = labelled.as_scanned(dataset.undetected, purpose.positive)
        before = before and before.as_scanned(dataset.undetected, old.positive if old else ())
        if known:
            labelled = replace(labelled, origin=UNKNOWN)
        events = tally.caught_and_total if is_sound(data) else (0, 0)
        report = report_of(loaded, labelled, purpose=purpose, before=before, events=events)
        parts.append(report.text())
        say_notes(report.notes)
        if loaded.has_rules:
            parts.append(rule_scores_text(loaded, dataset, weighing.weights))
        if before:
            parts.append(changed_rows_text(purpose, before, labelled, dataset))
    if is_sound(data) and tally.seconds:
        parts.insert(0, end_to_end_text(tally, deaf, labelled))
    elif deaf:
        names_of_deaf = listed(list(dict.fromkeys(name for name, _ in deaf)), 3)
        parts.insert(0, f"A scan says `cannot hear` on {names_of_deaf}, so it would not vouch for these figures.")
    if known:
        parts.insert(0, f"The model was trained on {listed(known, 3)}, so these figures flatter it.")
    print("\n\n".join(filter(None, parts)))
    if page and dataset is None:
        raise UserError(f"{data} has no labelled impacts, so there is no page to write")
    if page:
        from suffrage.review.page.render import model_page

        if known:  # the page is passed around, so it names no file
            report = replace(report, notes=[FLATTERED, *report.notes])
        write_whole(page, model_page(loaded, report))
        say(f"Wrote {page}")
    if misses:
        wrong = find_misses(loaded, dataset, tally)
        write_misses(wrong, Path(data), Recipe.of_model(loaded.recipe).channel, misses)
        say(f"Wrote the wrong clips, {len(wrong)} in all, to {misses}")
    report_doubts(doubts, drift)
    if deaf:
        raise Exit(options.CANNOT_JUDGE)
