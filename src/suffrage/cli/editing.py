"""What `fit` does for a person who edits a model's text, or sets limits on a model."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from suffrage.cli.options import given
from suffrage.data.columns import category_text
from suffrage.data.dataset import Dataset
from suffrage.data.row_roles import column_called
from suffrage.errors import UserError
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.methods.competitors import Competitor
from suffrage.progress import say_notes
from suffrage.public_model import Model, load_model
from suffrage.review.judging import labelled_by_earlier
from suffrage.review.labelled import Labelled
from suffrage.review.report.figures import bias
from suffrage.rules.refitted_rules import RefittedRulesClassifier
from suffrage.rules.written_rules import WrittenRulesClassifier
from suffrage.syntax.rules import spoken_class

TARGETS = {"cost", "flag", "min_recall", "confidence"}
FOR_SEARCHING = "method", "front", "derive", "require", "max_interactions"
FOR_FITTING = "settings", "cost", "flag", "increasing", "decreasing"
NOT_HELD_OUT = "Whoever wrote the rules may have seen these rows. To test them, run `suffrage score` on new rows."


def rules_text(path: Path) -> str:
    """Read the file of --rules or --require."""
    if not path.exists():
        raise UserError(f"no such file: {path}; write rules in it as `suffrage show MODEL.json` prints them")
    content = path.read_bytes()
    try:  # Windows PowerShell's > writes UTF-16
        return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text; save it as that") from None


def review_settings(
    cost: float | None, flag: str | None, require: Path | None, increasing: Sequence[str], decreasing: Sequence[str]
) -> dict[str, Any]:
    """The learner's parameters for what a review asks of it."""
    settings = given(cost=cost)
    if flag is not None:
        try:
            settings["flag"] = float(flag.strip().removesuffix("%")) / (100 if "%" in flag else 1)
        except ValueError:
            raise UserError(f"--flag takes a share, such as 10% or 0.1, not {flag!r}") from None
    if require is not None:
        settings["require"] = rules_text(require)
    if both := sorted(set(increasing) & set(decreasing)):
        raise UserError(f"{both[0]!r} cannot be both --increasing and --decreasing; use --drop to leave it out")
    if increasing or decreasing:
        settings["monotonic_cst"] = dict.fromkeys(increasing, 1) | dict.fromkeys(decreasing, -1)
    return settings


def _first_given(arguments: Mapping[str, Any], names: Sequence[str]) -> str:
    """Spell the first of these options that the command was given, or return an empty text."""
    for name in names:
        if arguments[name] is not False and arguments[name] not in (None, (), []):
            return "--set" if name == "settings" else f"--{name.replace('_', '-')}"
    return ""


def check_options(arguments: Mapping[str, Any]) -> None:
    """Refuse those of the command's `arguments` that do not go with --rules, or that need it."""
    if arguments["rules"] is None:
        if arguments["against"]:
            raise UserError("--against needs --rules; to compare two saved models, use `suffrage score --against`")
        if arguments["refit"]:
            raise UserError("--refit needs --rules, with the text whose points are to be fitted")
    elif option := _first_given(arguments, FOR_SEARCHING):
        if arguments["refit"]:
            raise UserError(f"--refit keeps the written conditions, so leave out {option}")
        raise UserError(f"--rules takes the rules as they are written, so leave out {option}")
    elif not arguments["refit"] and (option := _first_given(arguments, FOR_FITTING)):
        raise UserError(f"--rules takes the rules as they are written, so leave out {option}, or add --refit")


def written_competitor(path: Path, params: Mapping[str, Any], *, refit: bool) -> Competitor:
    name, learner = ("refitted-rules", RefittedRulesClassifier) if refit else ("written-rules", WrittenRulesClassifier)
    return Competitor(name, {"rules": rules_text(path), **params}, name=name, learner=learner)


def earlier_model(against: Path | None, out: Path | None, data: Dataset) -> Model | None:
    """The model to compare with: the one that was named, or else the one that `out` would replace."""
    if not (path := against or (out if out and out.is_file() else None)):
        return None
    try:
        labelled_by_earlier(model := load_model(path), data.X, data.y, data.weighing)
    except UserError as error:
        if against:
            raise
        say_notes([f"cannot compare with the model that --out replaces: {error}"])
        return None
    return model


def row_columns_of(earlier: Model | None, data: Dataset) -> dict[str, str]:
    """Give the --weight and the --group that the earlier model had, where the data would learn from those columns."""
    columns = {"weight": earlier.weight_column, "group": earlier.group_column} if earlier else {}
    taken = {"weight": data.weight_column, "group": data.group_column}
    return {option: name for option, name in columns.items() if column_called(name, data.X) and not taken[option]}


def positive_labels(model: Model | None, data: Dataset) -> list[str]:
    """The data's classes that the model must not miss."""
    if model is None:
        return []
    positive = {category_text(model.classes[position]) for position in model.positive}
    pairs = zip(data.classes, model.as_predicted(data.classes), strict=True)
    return [category_text(label) for label, predicted in pairs if category_text(predicted) in positive]


def with_target_of(earlier: Model | None, competitor: Competitor, *, has_positive: bool) -> Competitor:
    """Keep the cost, share or recall that the earlier model was fitted for, unless the user gave a target."""
    if earlier is None or TARGETS & competitor.params.keys():
        return competitor
    purpose = earlier.purpose
    target = given(cost=purpose.cost, flag=purpose.share, min_recall=purpose.recall, confidence=purpose.confidence)
    if not target and not has_positive:  # so that a written threshold stays
        target = {"positive_class": None}
    return replace(competitor, params={**competitor.params, **target})


def with_same_purpose(earlier: Model | None, rules: str) -> Model | None:
    """Return the earlier model if the edited rules may take over its purpose, as they do unless for another class."""
    if earlier is None or not earlier.positive or len(earlier.classes) != 2:
        return earlier
    with suppress(UserError):  # the rules name a class that it lacks
        if spoken_class(rules, earlier.classes) in (None, *earlier.positive):
            return earlier
    say_notes(["the rules speak of another class than the earlier model did, so they do not take over its target"])
    return None


def with_points_for(run: Run) -> Run:
    """Make --increasing and --decreasing speak of the class that would get the points without them, in every fold."""
    estimator = run.estimator()
    classes, positions = estimator.predicted_classes(run.data.classes)
    if len(classes) != 2 or estimator.positive_class is not None or estimator.points_for is not None:
        return run
    text = run.competitor.params.get("rules") or run.competitor.params.get("require") or ""
    if (at := spoken_class(text, classes.tolist())) is None:
        totals = np.bincount(positions[np.searchsorted(run.data.classes, run.data.y)], run.data.weights)
        at = positions[run.positive_positions()[0]] if run.positive else int(totals[1] <= totals[0])
    params = {**run.competitor.params, "points_for": classes.tolist()[at]}
    return replace(run, competitor=replace(run.competitor, params=params))


def lost_guarantee_notes(earlier: Model | None, model: Model) -> list[str]:
    """Name the columns that were monotonic in the earlier model, and whose points were now fitted freely."""
    if earlier is None or earlier.focus is None or model.focus is None:
        return []
    freed = {model.columns[at].name for at in set(model.used) - dict(model.monotonic).keys()}
    is_turned = category_text(earlier.classes[earlier.focus]) != category_text(model.classes[model.focus])
    return [
        f"the earlier model kept {name!r} monotonic; "
        f"give --{'increasing' if (direction > 0) != is_turned else 'decreasing'} {shlex.quote(name)} to keep that"
        for at, direction in earlier.monotonic
        if (name := earlier.columns[at].name) in freed
    ]


def refit_notes(model: Model, labelled: Labelled) -> list[str]:
    """Point to --refit if written points give probabilities that are off. Crisp rules count theirs from the rows."""
    if model.is_crisp or not (off := bias(model.purpose, labelled)):
        return []
    return [f"as written, the rules give probabilities that are {off}; add --refit to fit their points again"]
