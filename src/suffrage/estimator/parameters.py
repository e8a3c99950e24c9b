"""The parameters that several learners share. Each is a type, with its valid values and its documentation."""

import inspect
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Annotated, Any, TypeVar, dataclass_transform

from suffrage.constraints import ANYTHING, DEPTH, FLAG, POSITIVE, Limit, number, whole

Classifier = TypeVar("Classifier", bound=type)
Operator = str | Callable[..., Any] | Mapping[str, Any]

Penalty = Annotated[
    float,
    number(0).meant_as("a multiple of the usual price of a condition"),
    "Scales the price of a condition in the loss; 0 turns it off.",
]
MaxDepth = Annotated[int | None, DEPTH, "The most conditions on the way to a leaf."]
Effort = Annotated[float, POSITIVE, "Scales the steps of each local search."]
Patience = Annotated[int | None, whole(1).or_none(), "The search stops after this many generations without progress."]
MaxEvaluations = Annotated[int | None, whole(1).or_none(), "The most models that a fit may score, in all its steps."]
MaxSeconds = Annotated[
    float | None, POSITIVE.or_none(), "The search ends this long after the fit began, and keeps its best model so far."
]
Require = Annotated[
    str | None,
    Limit(lambda text: isinstance(text, str), 'the text of rules, such as "IF wear > 240 THEN failure"').or_none(),
    "Rules to keep as they are written; see docs/constraints.md.",
]
Formulas = Annotated[
    bool | Mapping[str, Any],
    Limit(lambda value: FLAG.accepts(value) or isinstance(value, Mapping), "true, false or a table of settings"),
    "Whether to look for formulas of the numeric columns. A dictionary sets that search; "
    "see docs/reference/formulas.md.",
]
FitnessWeights = Annotated[
    Sequence[float] | None,
    Limit(
        lambda weights: isinstance(weights, list | tuple) and all(isinstance(w, Real) and w for w in weights),
        "a list with a weight for each objective, such as [1, -1]; in a grid, write [[1, -1]]",
    ).or_none(),
    "For a fitness that returns several numbers: 1 to maximise each, and -1 to minimise it. By default all are "
    "maximised. NSGA-II then chooses the survivors.",
]


@dataclass(frozen=True)
class Declaration:
    owner: type
    kind: Any
    limit: Limit
    text: str


def declared_by(classifier: type) -> dict[str, Declaration]:
    """Collect a classifier's parameters. Those that only get a new default keep their base's declaration."""
    found = {}
    for base in reversed(classifier.__mro__):
        for name, annotation in inspect.get_annotations(base).items():
            if hasattr(annotation, "__metadata__"):
                *limits, text = annotation.__metadata__
                found[name] = Declaration(base, annotation.__origin__, limits[0] if limits else ANYTHING, text)
    return found


def _attributes_of(classifier: type) -> list[str]:
    """Collect the entries for fitted attributes, such as `model_`, from the docstrings of a class and its bases."""
    texts = "\n".join(inspect.cleandoc(base.__doc__ or "") for base in reversed(classifier.__mro__))
    return list({found[1]: found[0] for found in re.finditer(r"^(\w+_) : .*(\n    .+)*", texts, re.MULTILINE)}.values())


@dataclass_transform(kw_only_default=True, eq_default=False)
def with_parameters(classifier: Classifier) -> Classifier:
    """Make a classifier a keyword-only data class, and list its fields and its bases' attributes in its docstring."""
    made: Any = dataclass(kw_only=True, eq=False, repr=False)(classifier)
    declared, entries = declared_by(made), []
    for field in sorted(fields(made), key=lambda field: made.__mro__.index(declared[field.name].owner)):
        parameter = declared[field.name]
        kind = re.sub(r"\[.*?\]+|\w+\.", "", inspect.formatannotation(parameter.kind))
        text = textwrap.indent(textwrap.fill(parameter.text, 112), "    ")
        entries.append(f"{field.name} : {kind}, default={field.default!r}\n{text}")
    summary, *sections = re.split(r"\n\n(?=\w+\n-+\n)", inspect.cleandoc(made.__doc__))
    listings = {"Parameters": entries, "Attributes": _attributes_of(made)}
    listed = ["\n".join([title, "-" * len(title), *lines]) for title, lines in listings.items() if lines]
    text = "\n\n".join([summary, *listed, *(one for one in sections if not one.startswith("Attributes"))])
    made.__doc__ = textwrap.indent(text, "    ").lstrip()
    return classifier
