"""One report about a model, made from labelled predictions. The terminal and the page both print it.

The predictions come from `Result.labelled()` for a run, or from `labelled_by(model, X, y)`. None of the text is
escaped. The first section opens with a sentence on what the model is for, and then one on whether it does that.
"""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from suffrage.errors import listed
from suffrage.model.data import ModelData
from suffrage.model.purpose import ACCURACY, Purpose
from suffrage.review.guarantees import guarantees
from suffrage.review.judging import focus_of
from suffrage.review.labelled import NO_IMPACT, Labelled
from suffrage.review.report import changes, figures, opening, settings
from suffrage.tables import Table


@dataclass(frozen=True)
class Section:
    """Sentences and then tables. The terminal leaves out the title and the `details`."""

    title: str
    sentences: list[str]
    tables: list[Table] = field(default_factory=list)
    details: list[Table] = field(default_factory=list)

    def text(self) -> str:
        return "\n\n".join(filter(None, ["\n".join(self.sentences), *(table.text() for table in self.tables)]))


@dataclass(frozen=True, repr=False)
class Report:
    """What a model is for, whether it does that, and the evidence. Print it, or read its `sections`.

    `works` says whether the model clearly beats having none, and meets its target if it has one.
    `origin` says whether the rows were "held-out", "new" or "training" ones, or is "labelled" if that is not known.
    `settings` are the names and values of the search's parameters that were not left at their defaults.
    """

    sections: list[Section]
    works: bool
    origin: str
    notes: list[str]
    settings: list[tuple[str, str]]

    def text(self) -> str:
        """Write the sections as the terminal shows them."""
        return "\n\n".join(filter(None, (section.text() for section in self.sections)))

    def __repr__(self) -> str:
        return "\n".join([self.text(), *(f"note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def _has_raised_shares(model: ModelData) -> bool:
    """Say whether a sharp rule flags rows that are mostly negative, for which `make_outcome` raises its share."""
    flagging = [rule for rule in model.records if rule.label in model.positive] if model.is_crisp else []
    return any(rule.precision is not None and rule.precision < 0.5 for rule in flagging)


def report_of(
    model: ModelData | None,
    labelled: Labelled,
    others: Sequence[Labelled] = (),
    *,
    purpose: Purpose | None = None,
    before: Labelled | None = None,
    deaf_to: Sequence[str] = (),
    events: tuple[int, int] = (0, 0),
) -> Report:
    """Report on a model, or on a black box if that is None.

    `others` hold the same rows out in other ways. `purpose` stands in for the model's own.
    `before` has an earlier model's predictions for the same rows. `deaf_to` names the classes whose impacts a scan
    would mostly not find. `events` says how many events an alarm on sounds caught, and of how many.
    """
    purpose = purpose or (model.purpose if model else ACCURACY)
    labelled = replace(labelled, focus=focus_of(model)) if model else labelled
    names = model.class_words if model else []
    names += labelled.classes[len(names) :]  # the classes that only the labels have
    needed, among = (model.recipe or {}).get("agree", (1, 1)) if model else (1, 1)
    agreed = opening.Events(needed, among, *events) if needed > 1 else None
    sentences, works = opening.opening(purpose, labelled, names, deaf_to, agreed)
    sections = [Section("What it is for, and whether it does that", sentences)]
    if before:
        sections.append(Section("What changed", changes.sentences(purpose, before, labelled)))
    if model:
        sections.append(Section("How it decides", guarantees(model)))

    ranking = figures.alarm_rates(purpose, labelled, names) + figures.auc(purpose, labelled, names)
    sections.append(Section("How well it tells the classes apart", ranking))
    sentences, tables = figures.calibration(purpose, labelled, names)
    if model and sentences and _has_raised_shares(model) and figures.bias(purpose, labelled) == "too high":
        sentences.append("A sharp rule that flags always gives its class the most probability, so go by its precision.")
    sections.append(Section("Whether its probabilities can be believed", sentences, details=tables))
    tables = figures.thresholds(purpose, labelled, names)
    shown, details = (tables, []) if purpose.positive else ([], tables)
    sections.append(Section("What other thresholds would do", [], shown, details))
    sections.append(Section("Accuracy", figures.accuracies([labelled, *others]), [figures.class_table(labelled)]))

    sections = [section for section in sections if section.sentences or section.tables or section.details]
    in_force = settings.in_force(model) if model else []
    notes = opening.notes(purpose, labelled, works=works)
    if model and (new := [name for name in labelled.classes[len(model.classes) :] if name != NO_IMPACT]):
        notes.insert(0, f"the model has no class {listed(map(repr, new))}, so those rows count as wrong")
    return Report(sections, works, labelled.origin, notes, in_force)
