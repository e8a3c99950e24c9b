"""Fill the page's template. Jinja escapes every value, except the exported script, which escapes its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from suffrage.data.columns import category_text
from suffrage.experiments.evaluation.predictions import MODELS, unpack_models
from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.page import figures
from suffrage.experiments.page.rules import class_words, shown_rules
from suffrage.model.model import Model

MOST_CATEGORIES_OFFERED = 50  # more are likely to be names, which belong to the training rows


def _form(model: Model) -> dict[str, Any]:
    """Gather what form.js needs. `order` has the page's rule for each of the script's."""
    adding = [(number, rule) for number, rule in enumerate(model.records, 1) if not rule.decides]
    return {
        "names": [model.columns[at].name for at in model.used],
        "classes": class_words(model),
        "adding": [
            {"number": number, "name": rule.name if rule.is_column_line else None, "points": rule.points}
            for number, rule in adding
        ],
        "signedFor": model.records[-1].signed_for,
        "nDeciding": model.n_rules_ - len(adding),
        "order": model.rule_order,
    }


def _rules(model: Model, run: Run, result: Result) -> dict[str, Any]:
    folds = unpack_models(result.files[MODELS], trust=False) if run.protocol.held_out else []
    importances = model.feature_importances_
    ranked = [at for at in np.argsort(-importances, kind="stable") if importances[at]]
    return {
        "rules": shown_rules(model, folds, run.data.X),
        "n_folds": len(folds),
        "n_deciding": sum(rule.decides for rule in model.records) * (not model.is_crisp),
        "signed_for": model.records[-1].signed_for,
        "is_list": not model.records[-1].conditions,
        "importances": [(model.columns[at].name, importances[at]) for at in ranked],
        "fields": [model.columns[at] for at in model.used],
        "form": _form(model),
        "script": model.export("javascript"),
    }


def _held_out(model: Model, results: Sequence[Result], true_for: Sequence[str]) -> dict[str, Any]:
    first, words = results[0], dict(zip(map(category_text, model.classes), class_words(model), strict=True))
    return {
        "validations": [(scope, result.validation) for result, scope in zip(results, true_for, strict=True)],
        "rates": [*map(figures.accuracy, results, true_for), *figures.recalls(first)],
        "baseline": max(first.baseline, first.confusion.sum(axis=1).max() / first.confusion.sum()),
        "auc": first.metrics().get("roc_auc"),
        "scored": " or ".join(words.get(name, name) for name in figures.scored_names(first)),
        "calibration": figures.calibration(*figures.probabilities(first)),
        "thresholds": figures.other_thresholds(first),
    }


def model_page(model: Model, run: Run, results: Sequence[Result], true_for: Sequence[str]) -> str:
    """The HTML. `results` are those of `fitting.validate`, each with what its figure is true for."""
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"percent": "{:.1%}".format, "count": "{:,.0f}".format, "label": category_text}
    structure, provenance = model.structure, model.provenance or {}
    return environment.get_template("page.html").render(
        model=model,
        n_rows=len(run.data.y),
        names=class_words(model),
        threshold=getattr(structure, "threshold", None),
        formulas=[formula.text(model.columns) for formula in model.formulas],
        shown=_rules(model, run, results[0]) if model.has_rules else None,
        held_out=_held_out(model, results, true_for) if run.protocol.held_out else None,
        training_accuracy=results[0].metrics()["accuracy"],
        provenance=provenance,
        cost=provenance.get("parameters", {}).get("cost"),
        most_categories=MOST_CATEGORIES_OFFERED,
    )
