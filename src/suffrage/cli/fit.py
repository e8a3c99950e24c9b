"""The command that learns one model."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from suffrage.cli import options
from suffrage.cli.checks import check_for_recordings, check_page, refuse_overwriting
from suffrage.cli.default_method import FUZZY, SCORECARD, default_method
from suffrage.cli.options import Against, Agree
from suffrage.errors import UserError

if TYPE_CHECKING:  # Commands import these late, so that --help starts quickly.
    from suffrage.applying.events import EventTally
    from suffrage.experiments.evaluation.results import Result
    from suffrage.experiments.methods.competitors import Competitor
    from suffrage.experiments.studies.fitting import Fitted
    from suffrage.public_model import Model


def _learner(method: str, params: dict[str, Any], arguments: Mapping[str, Any]) -> "Competitor":
    """Set the method up, and refuse those of the command's `arguments` that it cannot follow."""
    from suffrage.experiments.methods.competitors import share_settings
    from suffrage.experiments.methods.user_code import competitor_for

    if method not in (SCORECARD, FUZZY) and (arguments["increasing"] or arguments["decreasing"]):
        raise UserError(f"{method} cannot keep a column monotonic; use --method {SCORECARD} or {FUZZY}")
    if method not in (SCORECARD, FUZZY) and arguments["max_interactions"] is not None:
        raise UserError(f"--max-interactions does not apply to {method}; use --method {SCORECARD} or {FUZZY}")
    competitor = competitor_for(method, Path(), params)
    accepted = competitor.new_estimator().get_params()
    for option in ("cost", "flag"):
        if arguments[option] is not None and option not in accepted:
            raise UserError(
                f"{method} cannot aim for --{option}; leave that out, or use --method scorecard or rule-list"
            )
    (competitor,) = share_settings([competitor], params)
    if arguments["front"] and not (arguments["validate"] and hasattr(competitor.new_estimator(), "max_size")):
        raise UserError("--front needs --method scorecard or fuzzy-rules, and validation")
    return competitor


def _print_model(fitted: "Fitted", model: "Model", params: dict[str, Any]) -> None:
    from suffrage.experiments.reporting.summaries import dear_recall_text
    from suffrage.progress import say_notes

    estimator = fitted.whole.estimator
    trade_off = getattr(estimator, "trade_off_", ())
    if model.purpose.recall and (warning := dear_recall_text(model, fitted.false_alarm_rate(), trade_off)):
        print(warning, end="\n\n")
    print(model.describe(), end="\n\n", flush=True)
    say_notes(options.unused_formula_notes(model, params, hasattr(estimator, "require")))


def _events_of(fitted: "Fitted", result: "Result") -> "EventTally":
    from suffrage.experiments.predictions import MODELS, unpack_models
    from suffrage.experiments.studies.held_out_events import held_out_events

    models = unpack_models(result.files[MODELS], trust=True) if fitted.model and result.positive else []
    return held_out_events(fitted.run, result, models)


def _print_beside_report(fitted: "Fitted", result: "Result", tally: "EventTally | None") -> None:
    from suffrage.experiments.reporting.summaries import held_out_events_text, trade_off_table

    if len(trade_off := getattr(fitted.whole.estimator, "trade_off_", ())) > 1:  # One pair leaves nothing to choose.
        print(f"\n{trade_off_table(trade_off).text()}", flush=True)
    if tally:
        labelled = result.labelled(fitted.figures[0].true_for, held_out=True)
        if events := held_out_events_text(tally, labelled, only_rows=not (fitted.model and result.positive)):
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
    data: Annotated[str, Argument(help="A table file, a folder of recordings, or a name such as iris or monk:2.")],
    method: Annotated[
        str | None,
        Option(help="A name or module:Class. Default: scorecard, or rule-list for a table of more than two classes."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="MODEL.json", help="Save the model here.")] = None,
    page: options.Page = None,
    validate: Annotated[bool, Option(help="Cross-validate, to estimate accuracy on new rows.")] = True,
    front: Annotated[bool, Option("--front", help="With points: print and plot how each size does.")] = False,
    max_interactions: Annotated[
        int | None, Option(min=0, metavar="N", help="With points: at most N rules on several columns.")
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
    refit: Annotated[
        bool, Option("--refit", help="With --rules: keep the conditions, and fit the points and the threshold again.")
    ] = False,
    against: Against = None,
    require: Annotated[
        Path | None, Option(metavar="RULES.txt", help="Keep these rules, and learn the rest round them.")
    ] = None,
    increasing: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="More of it never lowers a scorecard's points.")
    ] = None,
    decreasing: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="More of it never raises a scorecard's points.")
    ] = None,
    keep: options.Keep = None,
    categorical: options.Categorical = None,
    ordered: options.Ordered = None,
    codes: options.Codes = None,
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
    quiet_time: options.QuietTime = None,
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
    from suffrage.experiments.protocols import find_protocol
    from suffrage.experiments.studies import fitting
    from suffrage.experiments.tracking.store import Store
    from suffrage.progress import say, say_notes

    refuse_overwriting(out, "--out", "a model", rb'\W*\{\s*"format":\s*"suffrage-model"')
    check_page(page)
    check_for_recordings(data, agree=agree, quiet_time=quiet_time)
    place = Store.find(store)
    place.check_reachable()
    editing.check_options(context.params)
    params = options.parse_settings(settings, derive) | options.given(max_interactions=max_interactions)
    params |= editing.review_settings(cost, flag, require, increasing or (), decreasing or ())
    read = cache(lambda: options.read_data(data, context.params))  # as late as can be, so that mistakes show at once
    if rules:
        competitor = editing.written_competitor(rules, params, refit=refit)
    else:
        method = method or default_method(params, read, wants_scores=front or is_sound(data), is_alarm=bool(positive))
        competitor = _learner(method, params, context.params)

    dataset = read()
    if is_sound(data):
        dataset = replace(dataset, recipe=dataset.recipe.with_agreement(agree, quiet_time))
    before = editing.earlier_model(against, out, dataset) if rules else None
    if row_columns := editing.row_columns_of(before, dataset):
        say_notes([f"taking --{option} {name} from the earlier model" for option, name in row_columns.items()])
        dataset = options.read_data(data, context.params | row_columns)
    inherited = editing.with_same_purpose(before, competitor.params["rules"]) if before else None
    if refit:
        competitor = editing.with_target_of(inherited, competitor, has_positive=bool(positive))
    positive, validate = positive or editing.positive_labels(inherited, dataset), validate and not rules
    protocol = "test" if dataset.test else "cv"
    run = Run(dataset, competitor, find_protocol(protocol if validate else "train"), seed, tuple(positive or ()))
    if increasing or decreasing:
        run = editing.with_points_for(run)

    fitted = fitting.fit_all_rows(run, page=page, out=out, earlier=inherited)
    if fitted.model:
        _print_model(fitted, fitted.model, params)
    else:
        print(f"{method} has no readable model.", end="\n\n", flush=True)

    results = fitting.validate(fitted, jobs)
    result = results[0]
    tally = _events_of(fitted, result) if validate and is_sound(data) else None
    report = fitted.report(results, before, tally.caught_and_total if tally else (0, 0))
    print(report.text(), flush=True)
    if validate:
        _print_beside_report(fitted, result, tally)
    elif result.positive and not rules:
        say("note: the alarm was not tested on held-out rows; drop --no-validate to see whether it holds.")
    if rules and fitted.model:
        print(f"\n{editing.NOT_HELD_OUT}", flush=True)
        say_notes(unreached_notes(fitted.model))
        if refit:
            say_notes(editing.lost_guarantee_notes(before, fitted.model))
        else:
            say_notes(editing.refit_notes(fitted.model, result.labelled(held_out=False)))
    if front:
        _show_front(fitted, result)
    say_notes(report.notes)

    result = fitting.with_page(fitted, result, report, page)
    say(f"Logged run {fitting.log_fit(fitted, result, place)} in {place.shown}")
