"""The commands that make and use one model."""

import re
import warnings
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Exit, Option

from suffrage.cli import options
from suffrage.cli.default_method import FUZZY, default_method
from suffrage.errors import DoubtWarning, UserError, listed
from suffrage.model.exports import EXPORTS

if TYPE_CHECKING:  # Commands import these late, so that --help starts quickly.
    from suffrage.experiments.evaluation.results import Result
    from suffrage.experiments.studies.fitting import Fitted

ModelFile = Annotated[Path, Argument(metavar="MODEL.json", help="A model that `fit --out` saved.")]
Agree = Annotated[
    str | None,
    Option(metavar="K/N", help="For recordings: an alarm needs K of the last N impacts. Default: the model's, or 1/1."),
]
Against = Annotated[Path | None, Option(metavar="OLD.json", help="Compare the predictions with this model's.")]


def _report_doubts(doubts: Any) -> None:
    from suffrage.model.doubts import are_common, doubt_notes
    from suffrage.progress import say_notes

    say_notes(doubt_notes(doubts))
    if are_common(doubts):
        say_notes(["too many rows are unlike training's to trust these answers; `predict --explain` marks them"])
        raise Exit(options.CANNOT_JUDGE)


def _check_for_recordings(data: str, **settings: Any) -> None:
    from suffrage.data.readers.formats import is_sound

    if (given := options.given(**settings)) and not is_sound(data):
        raise UserError(f"--{next(iter(given))} does not apply to a table; leave it out")


def _refuse_overwriting(path: Path | None, option: str, kind: str, beginning: bytes) -> None:
    """Let an output replace only an empty file or its own kind, which is known by the pattern of its `beginning`."""
    if path and path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if not re.match(beginning, file.read(1000), re.DOTALL):
                raise UserError(f"{option} would overwrite {path}, which is not {kind}; name another file")


def _print_alarm(fitted: "Fitted", result: "Result") -> None:
    from suffrage.experiments.reporting.summaries import alarm_text, trade_off_table
    from suffrage.model.purpose import ACCURACY

    print(alarm_text(result, fitted.model.purpose if fitted.model else ACCURACY), end="\n\n")
    if trade_off := getattr(fitted.whole.estimator, "trade_off_", None):
        print(trade_off_table(trade_off).text(), end="\n\n")


def _print_held_out(fitted: "Fitted", results: list["Result"], *, of_recordings: bool) -> None:
    from suffrage.experiments.reporting.summaries import held_out_events_text, held_out_text
    from suffrage.experiments.studies.fitting import held_out_events

    main = results[0]
    if main.positive:
        _print_alarm(fitted, main)
    print(held_out_text(results, [figure.true_for for figure in fitted.figures]), flush=True)
    if of_recordings and (events := held_out_events_text(held_out_events(fitted.run, main))):
        print(f"\n{events}", flush=True)


def _show_front(fitted: "Fitted", result: "Result") -> None:
    from suffrage.experiments.reporting.front import front_table, plot_front
    from suffrage.progress import say

    if not fitted.model:
        return
    front, name = fitted.whole.estimator.front_, fitted.run.data.name
    print(f"\n{front_table(front, fitted.model, result).text()}", flush=True)
    picture = Path("results", f"{name}-front.png")
    plot_front(front, fitted.model, result, picture, name)
    say(f"Drew {picture}")


def fit(
    context: Context,
    data: Annotated[str, Argument(help="A table file, a folder of recordings, or an embedded table such as iris.")],
    method: Annotated[
        str | None,
        Option(help="A name or module:Class. Default: fuzzy-rules, or rule-list for a table of more than two classes."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="MODEL.json", help="Save the model here.")] = None,
    page: Annotated[
        Path | None, Option(metavar="MODEL.html", help="Write one page about the model, for a reader with no Python.")
    ] = None,
    validate: Annotated[bool, Option(help="Cross-validate, to estimate accuracy on new rows.")] = True,
    front: Annotated[bool, Option("--front", help="For fuzzy-rules: print and plot how each size does.")] = False,
    max_interactions: Annotated[
        int | None, Option(min=0, metavar="N", help="For fuzzy-rules: at most N rules on several columns.")
    ] = None,
    target: options.Target = None,
    drop: options.Drop = None,
    group: options.Group = None,
    time: options.Time = None,
    weight: options.Weight = None,
    derive: options.Derive = None,
    positive: options.Positive = None,
    cost: Annotated[
        float | None, Option(metavar="N", help="With --positive: a miss costs as much as N false alarms.")
    ] = None,
    flag: Annotated[
        str | None, Option(metavar="SHARE", help="With --positive: flag this share of rows, as in 10%.")
    ] = None,
    rules: Annotated[
        Path | None, Option(metavar="RULES.txt", help="Take these rules exactly as written, and learn nothing.")
    ] = None,
    against: Against = None,
    require: Annotated[
        Path | None, Option(metavar="RULES.txt", help="Keep these rules, and learn the rest round them.")
    ] = None,
    increasing: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="More of it never lowers the positive class's probability.")
    ] = None,
    decreasing: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="More of it never raises the positive class's probability.")
    ] = None,
    keep: options.Keep = None,
    categorical: options.Categorical = None,
    ordered: options.Ordered = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    features: options.Features = None,
    channel: options.Channel = None,
    window: options.Window = None,
    sensitivity: options.Sensitivity = None,
    dead_time: options.DeadTime = None,
    gain_range: options.GainRange = None,
    copies: options.Copies = None,
    agree: Agree = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    store: options.StorePlace = None,
    jobs: Annotated[int | None, Option(min=1, help="How many folds at a time. Default: one on each core.")] = None,
) -> None:
    """Learn a model, print it, and say how it does on held-out rows.

    Example: suffrage fit iris --out model.json
    """
    from suffrage.applying.review import unreached_notes
    from suffrage.cli import editing
    from suffrage.data.readers.formats import is_sound
    from suffrage.experiments.evaluation.runs import Run
    from suffrage.experiments.methods.competitors import share_settings
    from suffrage.experiments.methods.user_code import competitor_for
    from suffrage.experiments.protocols import find_protocol
    from suffrage.experiments.reporting.summaries import dear_recall_text, rare_class_notes
    from suffrage.experiments.studies import fitting
    from suffrage.experiments.tracking.store import Store
    from suffrage.progress import say, say_notes

    _refuse_overwriting(out, "--out", "a model", rb'\W*\{\s*"format":\s*"suffrage-model"')
    _refuse_overwriting(page, "--page", "a model's page", rb"\s*<!doctype html>.*default-src 'none'; style-src")
    _check_for_recordings(data, agree=agree)
    place = Store.find(store)
    place.check_reachable()
    if against and not rules:
        raise UserError("--against needs --rules; to compare two saved models, use `suffrage score --against`")
    written = editing.written_competitor(rules, context.params) if rules else None
    params = options.parse_settings(settings, derive) | options.given(max_interactions=max_interactions)
    params |= options.review_settings(cost, flag, require, increasing or (), decreasing or ())
    read = cache(lambda: options.read_data(data, context.params))  # as late as can be, so that mistakes show at once
    if not (method := written.method if written else method):
        method = default_method(params, read, wants_scores=bool(positive or front or is_sound(data)))
    if method != FUZZY and (increasing or decreasing):
        raise UserError(f"{method} cannot keep a column monotonic; use --method {FUZZY}")
    if method != FUZZY and max_interactions is not None:
        raise UserError(f"--max-interactions does not apply to {method}; use --method {FUZZY}")
    competitor = written or share_settings([competitor_for(method, Path(), params)], params)[0]
    if front and (not validate or not hasattr(competitor.new_estimator(), "max_size")):
        raise UserError("--front needs --method fuzzy-rules and validation")

    dataset = read()
    if agree is not None:
        from suffrage.signal.recipe import parse_agreement

        dataset = replace(dataset, recipe=replace(dataset.recipe, agree=parse_agreement(agree)))
    before = editing.earlier_model(against, out, dataset) if rules else None
    positive, validate = positive or editing.positive_labels(before, dataset), validate and not rules
    run = Run(dataset, competitor, find_protocol("cv" if validate else "train"), seed, tuple(positive or ()))

    fitted = fitting.fit_all_rows(run, page=page, out=out)
    if fitted.model and fitted.model.purpose.recall:
        warning = dear_recall_text(fitted.model, fitted.false_alarm_rate(), fitted.whole.estimator.trade_off_)
        print(warning, end="\n\n" if warning else "")
    print(fitted.model.describe() if fitted.model else f"{method} has no readable model.", end="\n\n", flush=True)
    if fitted.model:
        say_notes(options.unused_formula_notes(fitted.model, params, hasattr(fitted.whole.estimator, "require")))
    if fitted.model and (increasing or decreasing):
        print(options.monotonic_text(fitted.model, increasing or (), decreasing or ()), end="\n\n")

    results = fitting.validate(fitted, jobs)
    result = results[0]
    if validate:
        _print_held_out(fitted, results, of_recordings=is_sound(data))
    else:
        if result.positive and not rules:
            say("note: the alarm was not tested on held-out rows; drop --no-validate to see whether it holds.")
        print(f"Accuracy on the training rows, not held out: {result.metrics()['accuracy']:.1%}", flush=True)
    if rules and fitted.model:
        print(f"{editing.changes_text(before, fitted.model, dataset, dataset.X)}\n" if before else "", end="")
        print(editing.NOT_HELD_OUT, flush=True)
        say_notes(unreached_notes(fitted.model))
    if front:
        _show_front(fitted, result)
    say_notes(rare_class_notes(result, fitted.never_predicted()))

    result = fitting.with_page(fitted, results, page)
    say(f"Logged run {fitting.log_fit(fitted, result, place)} in {place.shown}")


def predict(
    model: ModelFile,
    data: Annotated[str, Argument(help="A table with the model's columns, a recording, or a folder of them.")],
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

    Example: suffrage predict model.json iris --explain > predictions.csv
    """
    from suffrage.applying.predict import predict_source
    from suffrage.cli.output import print_csv
    from suffrage.model.loading import load_model

    reading = options.given(header=header, sheet=sheet, decimal=decimal, date_order=date_order, encoding=encoding)
    table, doubts = predict_source(load_model(model), data, keep=keep or (), explain=explain, proba=proba, **reading)
    print_csv(table.columns, table.itertuples(index=False))
    _report_doubts(doubts)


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

    _check_for_recordings(data, agree=agree, misses=misses)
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
    _report_doubts(doubts)
    if deaf:
        raise Exit(options.CANNOT_JUDGE)


def show(
    model: ModelFile,
    form: Annotated[str | None, Option("--format", help=f"One of {listed(EXPORTS)}. Default: text.")] = None,
    dialect: Annotated[str | None, Option(help="For SQL: sqlite, the default, postgresql, duckdb or mysql.")] = None,
    table: Annotated[str | None, Option(metavar="NAME", help="For SQL: write a whole query on this table.")] = None,
    keep: Annotated[list[str] | None, Option(metavar="COLUMN", help="For a query: also return this column.")] = None,
    name: Annotated[str | None, Option(help="For C: what the header's names start with. Default: model.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Also draw it, to a .png, .svg or .pdf file.")] = None,
) -> None:
    """Print a saved model.

    Example: suffrage show model.json --plot model.png
    """
    from suffrage.model.loading import load_model

    loaded = load_model(model)
    settings = {"sql": options.given(dialect=dialect, table=table, keep=keep or None), "c": options.given(name=name)}
    form = form or next((language for language, given in settings.items() if given), "text")
    for language, given in settings.items():
        if given and language != form:
            raise UserError(f"--{next(iter(given))} applies only to --format {language}")
    text = loaded.export(form, **settings.get(form, {}))
    if plot:
        loaded.draw(plot)
    print(text)
