"""Fill the page's template. Jinja escapes every value, except the exported script, which escapes its own."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from suffrage.data.columns import category_text
from suffrage.explaining import rule_tables
from suffrage.explaining.explainer import Explainer
from suffrage.model.data import ModelData
from suffrage.model.description import description_of
from suffrage.model.fuzzy_rules import AddsPoints
from suffrage.model.scorecard_lines import signed
from suffrage.review.page.form import form_of
from suffrage.review.page.rules import shown_rules
from suffrage.review.report import Report

LONGEST_CLASSES_IN_TITLE = 50  # characters


def _title(model: ModelData) -> str:
    names = list(map(category_text, model.classes))
    if flagged := " or ".join(names[at] for at in model.positive):
        subject = "the sound of " if model.recipe else f"rows whose {model.target} is " if model.target else ""
        return f"A model that flags {subject}{flagged}"
    title = "A model that tells sounds apart" if model.recipe else f"A model that predicts {model.target or 'a class'}"
    choices = f"{', '.join(names[:-1])} or {names[-1]}"
    return f"{title}: {choices}" if len(names) > 1 and len(choices) <= LONGEST_CLASSES_IN_TITLE else title


def _rules(model: ModelData, n_similar: Sequence[int]) -> dict[str, Any]:
    importances, records = rule_tables.importances(model), model.records
    ranked = [at for at in np.argsort(-importances, kind="stable") if importances[at]]
    points = [own for rule in records if rule.is_column_line for own in (*rule.points, *rule.otherwise)]
    return {
        "rules": shown_rules(model, n_similar),
        "n_deciding": 0 if model.is_crisp else sum(rule.decides for rule in records),
        "is_list": not records[-1].conditions,
        "scale": (min([0.0, *points]), max([0.1, *points])),  # one for all lines, so that they can be compared
        "importances": [(model.columns[at].name, importances[at]) for at in ranked],
    }


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"percent": "{:.1%}".format, "count": "{:,.0f}".format, "signed": signed}
    return environment.get_template("page.html")


def model_page(model: ModelData, report: Report, n_similar: Sequence[int] = (), n_folds: int = 0) -> str:
    """Return the HTML. If the model was validated, `n_similar` counts for each rule the folds that found its like."""
    # Nobody could type the spectrum of a recording.
    script, form = form_of(model) if model.has_rules and not model.recipe else ("", None)
    return _template().render(
        model=model,
        report=report,
        title=_title(model),
        names=model.class_words,
        column_names=Explainer(model).names,
        text=description_of(model),
        flagged=" or ".join(model.class_words[at] for at in model.positive),
        threshold=model.structure.threshold if isinstance(model.structure, AddsPoints) else None,
        formulas=[formula.text(model.columns) for formula in model.formulas],
        shown=_rules(model, n_similar) if model.has_rules else None,
        n_folds=n_folds,
        script=script,
        form=form,
        provenance=model.provenance or {},
    )
