"""Fill the page's template. Jinja escapes every value, except the exported script, which escapes its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from suffrage.data.columns import category_text
from suffrage.experiments.page.form import form_of
from suffrage.experiments.page.rules import shown_rules
from suffrage.model.model import Model
from suffrage.model.report import Report
from suffrage.model.scorecard_lines import signed

MOST_CLASSES_IN_TITLE = 5


def _title(model: Model) -> str:
    *names, last = map(category_text, model.classes)
    if model.positive:
        flagged = " or ".join(category_text(model.classes[at]) for at in model.positive)
        return f"A model that flags {f'rows whose {model.target} is ' if model.target else ''}{flagged}"
    if not 1 < len(model.classes) <= MOST_CLASSES_IN_TITLE:
        return f"A model that predicts {model.target or 'a class'}"
    return f"A model that predicts {f'{model.target}: ' if model.target else ''}{', '.join(names)} or {last}"


def _rules(model: Model, n_similar: Sequence[int]) -> dict[str, Any]:
    importances, records = model.feature_importances_, model.records
    ranked = [at for at in np.argsort(-importances, kind="stable") if importances[at]]
    points = [own for rule in records if rule.is_column_line for own in (*rule.points, *rule.otherwise)]
    script, form = form_of(model)
    return {
        "rules": shown_rules(model, n_similar),
        "n_deciding": sum(rule.decides for rule in records) * (not model.is_crisp),
        "signed_for": records[-1].signed_for,
        "is_list": not records[-1].conditions,
        "scale": (min([0.0, *points]), max([0.1, *points])),  # one for all lines, so that they can be compared
        "importances": [(model.columns[at].name, importances[at]) for at in ranked],
        "form": form,
        "script": script,
    }


def model_page(model: Model, report: Report, n_similar: Sequence[int] = (), n_folds: int = 0) -> str:
    """Return the HTML. If the model was validated, `n_similar` counts for each rule the folds that found its like."""
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"percent": "{:.1%}".format, "count": "{:,.0f}".format, "signed": signed}
    return environment.get_template("page.html").render(
        model=model,
        report=report,
        title=_title(model),
        names=model.class_words,
        flagged=" or ".join(model.class_words[at] for at in model.positive),
        threshold=getattr(model.structure, "threshold", None),
        formulas=[formula.text(model.columns) for formula in model.formulas],
        shown=_rules(model, n_similar) if model.has_rules else None,
        n_folds=n_folds,
        provenance=model.provenance or {},
    )
