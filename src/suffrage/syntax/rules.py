"""Reading rules as `Model.describe` prints them, or as a person types them."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from suffrage.data.columns import Array, Column, category_text, marked_if_binary
from suffrage.data.readers.spelling import match_names
from suffrage.errors import UserError, naming
from suffrage.model.conditions import HALF, Condition, above, at_most
from suffrage.model.formulas import Formula, with_formulas
from suffrage.model.fuzzy_rules import DecisionThreshold, Ramp
from suffrage.model.scorecard_lines import Line, PointsRule
from suffrage.syntax.conditions import Scope, column_position, conditions_of, position_of, ramp, value_of
from suffrage.syntax.formulas import parse_formula
from suffrage.syntax.grammar import (
    NEEDS_HEADING,
    POINTS,
    Statement,
    masked,
    parse,
    points_of,
    statements_of,
    text_of,
    words_of,
)
from suffrage.syntax.lines import column_lines
from suffrage.syntax.numbers import with_plain_minus

_FORMULA = re.compile(r"""("(?:[^"\\]|\\.)*"|[^="]+?)\s*=\s*(.*)""")
_THRESHOLD = re.compile(r"(.+?)\s+if\s+its\s+probability\s*(?:>=|≥)\s*(\d*\.?\d+(?:e-?\d+)?)\s*(%?)", re.IGNORECASE)
_POINTS = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_HEADING = re.compile(rf"(.+?)(?:[\s,]+start(?:ing)?\s+(?:from|at)\s*({POINTS}))?\s*:?", re.IGNORECASE)
_SCORED = re.compile(rf"(.*\bthen)\s*({POINTS})(?:[\s,]+else\s*({POINTS}))?\s*(?:\[support [^]]*\])?", re.IGNORECASE)


@dataclass(frozen=True)
class WrittenRule:
    """One IF, ELSE or ALWAYS. `points` are by class, and `label` is None if several classes get some.

    Both are None for a tree's `IF ... THEN` that further rules follow. A scorecard's line is `scored`, with its
    points for the class `label`.
    """

    conditions: tuple[Condition | Ramp, ...]
    label: int | None
    points: tuple[float, ...] | None
    line: int
    scored: Line | None = None

    @property
    def is_branch(self) -> bool:
        return self.label is None and self.points is None

    @property
    def is_fuzzy(self) -> bool:
        has_points = self.points is not None or self.scored is not None
        return has_points or any(isinstance(condition, Ramp) for condition in self.conditions)

    @property
    def decides(self) -> bool:
        """Whether it has sharp conditions, a class and no points, and so settles each row that it matches."""
        return bool(self.conditions) and self.label is not None and not self.is_fuzzy


@dataclass(frozen=True)
class Heading:
    """A scorecard's POINTS FOR, on this `line`."""

    label: int
    start: float
    line: int


@dataclass(frozen=True)
class WrittenText:
    """All that a text says. `after_else` holds the lines of the rules that start with ELSE or ALWAYS."""

    formulas: tuple[Formula, ...]
    rules: list[WrittenRule]
    after_else: set[int]
    threshold: DecisionThreshold | None
    worst_case: tuple[int, ...]
    heading: Heading | None


def _of_kind(kind: str, statements: Sequence[Statement]) -> list[Statement]:
    return [statement for statement in statements if statement.kind == kind]


def _is_printed(statements: Sequence[Statement]) -> bool:
    return any("[support " in statement.text or statement.kind == "scorecard legend" for statement in statements)


def _formulas(statements: Sequence[Statement], columns: Sequence[Column]) -> tuple[Formula, ...]:
    formulas: list[Formula] = []
    is_printed = _is_printed(statements)
    for statement in _of_kind("formula", statements):
        with naming(f"line {statement.line}"):
            if not (found := _FORMULA.fullmatch(statement.text)):
                raise UserError("write a formula like this: LET power = torque * speed")
            if found[2].startswith("SIGNATURE ("):
                raise UserError("a SIGNATURE cannot be read back, since its text only sums up its weights")
            name = text_of(parse(found[1], "phrases").children[0])
            formulas.append(parse_formula(name, found[2], columns, formulas, is_printed=is_printed))
    return tuple(formulas)


def _sets(statements: Sequence[Statement]) -> dict[str, list[str]]:
    sets = {}
    for statement in _of_kind("set", statements):
        with naming(f"line {statement.line}"):
            name, _, values = parse(statement.text, "named_set").children
            if text_of(name) in sets:
                raise UserError(f"{text_of(name)!r} is defined twice; remove one")
            sets[text_of(name)] = [text_of(value) for value in values.children]
    return sets


def _usual_values(statements: Sequence[Statement], scope: Scope) -> dict[int, float]:
    usual, names = {}, {column.name for column in scope.columns}
    for statement in _of_kind("usual", statements):
        with naming(f"line {statement.line}"):
            for words in map(words_of, parse(statement.text, "phrases").children):
                # Both a name and a time may have several words.
                n = next((n for n in range(len(words) - 1, 0, -1) if " ".join(words[:n]) in names), 1)
                at = column_position(" ".join(words[:n]), scope.columns)
                usual[at] = value_of(" ".join(words[n:]), at, scope)
    return usual


def _worst_case(statements: Sequence[Statement], columns: Sequence[Column]) -> tuple[int, ...]:
    positions = set[int]()
    for statement in _of_kind("worst case", statements):
        with naming(f"line {statement.line}"):
            positions |= {column_position(text_of(one), columns) for one in parse(statement.text, "phrases").children}
    return tuple(sorted(positions))


def _label_and_points(outcome: Any) -> tuple[str, float | None]:
    *words, last = words_of(outcome.children[-1])
    points = with_plain_minus(str(outcome.children[-1].children[-1]))  # with its quotes, if it has any
    if words and _POINTS.fullmatch(points) and math.isfinite(float(points)):
        return " ".join(words), float(points)
    return " ".join([*words, last]), None


def _outcome(outcome: Any, classes: Sequence[object], target: str) -> tuple[int, float | None]:
    name, sign, whole = outcome.children
    if name is not None and sign not in ("=", "=="):
        raise UserError(f"name the class with =, not with {sign}")
    if name is not None and target:
        position_of("target", text_of(name), [target])
    is_signed = with_plain_minus(whole.children[-1]).startswith(("+", "-"))
    for names in (list(map(category_text, classes)), list(map(str, classes))):
        if text_of(whole) in names and not is_signed:  # as in an unquoted `grade 2`
            return names.index(text_of(whole)), None
        if (label := _label_and_points(outcome))[0] in names:
            return names.index(label[0]), label[1]
    plain, names = with_plain_minus(label[0]), list(map(category_text, classes))
    if is_signed and _POINTS.fullmatch(plain) and not match_names([plain], names):
        raise UserError(f"{plain} is no class; {NEEDS_HEADING}")
    return position_of("class", plain, names), label[1]


def _rule(statement: Statement, scope: Scope, classes: Sequence[object], target: str) -> WrittenRule:
    *tests, outcomes = (node := parse(statement.text, "rule")).children
    conditions = tuple(conditions_of(tests[-1].children, scope)) if node.data == "rule" else ()
    if outcomes is None:
        return WrittenRule(conditions, None, None, statement.line)
    given = [_outcome(outcome, classes, target) for outcome in outcomes.children]
    if len(given) == 1 and given[0][1] is None:
        return WrittenRule(conditions, given[0][0], None, statement.line)
    if len(points := {label: own for label, own in given if own is not None}) < len(given):
        raise UserError("name each class once and with its points, as in THEN fail +2, worn +0.5")
    label = given[0][0] if len(given) == 1 else None
    return WrittenRule(conditions, label, tuple(points.get(at, 0.0) for at in range(len(classes))), statement.line)


def _heading_parts(statement: Statement) -> tuple[Any, float]:
    """Return the syntax tree of the class after POINTS FOR, and the points to start from."""
    found = _HEADING.fullmatch(masked(statement.text))
    if not found or "," in found[1]:
        raise UserError("write the heading like this: POINTS FOR fail, starting from -1.5")
    return parse(statement.text[: found.end(1)], "outcome"), points_of(found[2] or "0")


def _heading(statements: Sequence[Statement], classes: Sequence[object], target: str) -> Heading | None:
    heading = None
    for statement in _of_kind("scorecard", statements):
        with naming(f"line {statement.line}"):
            if heading:
                raise UserError("POINTS FOR may be given once; points for the other class have the opposite sign")
            if len(classes) != 2:
                raise UserError(
                    f"POINTS FOR needs two classes, not {len(classes)}; "
                    "set one against the rest with --positive, or write rules such as IF wear > 200 THEN fail +2"
                )
            outcome, start = _heading_parts(statement)
            label, points = _outcome(outcome, classes, target)
            heading = Heading(label, start + (points or 0), statement.line)
    return heading


def _scored_rule(statement: Statement, scope: Scope, classes: Sequence[object], target: str, label: int) -> WrittenRule:
    """Read a rule below POINTS FOR, where points need no class."""
    if not (found := _SCORED.fullmatch(statement.text)):
        return _rule(statement, scope, classes, target)
    if not found[3] and found[2][0].isdigit() and found[2] in map(category_text, classes):
        raise UserError(f"THEN {found[2]} could be a class or points; write +{found[2]}, or move it above POINTS FOR")
    if not statement.text.lower().startswith("if"):
        raise UserError("the points of all lines add up, so leave out the ELSE before IF")
    tests = _rule(replace(statement, text=found[1]), scope, classes, target).conditions
    scored = PointsRule(tests, points_of(found[2]), points_of(found[3] or "0"))
    return WrittenRule((), label, None, statement.line, scored)


def _with_equality_ramps(rule: WrittenRule, scope: Scope, has_legend: bool) -> WrittenRule:
    """A ramp across a column of 0 and 1 prints as `= 1`. Its legend or its usual value tells it from a sharp test."""
    conditions, scored = [], rule.scored if isinstance(rule.scored, PointsRule) else None
    for condition in (scored or rule).conditions:
        at = condition.column
        ends = {above(at, HALF): (0.0, 1.0), at_most(at, HALF): (1.0, 0.0)}.get(condition)  # type: ignore[arg-type]
        is_ramp = scope.columns[at].binary and (has_legend or at in scope.usual)
        conditions.append(ramp(at, *ends, scope) if ends and is_ramp else condition)
    if scored:
        return replace(rule, scored=replace(scored, conditions=tuple(conditions)))
    return replace(rule, conditions=tuple(conditions))


def _threshold(statements: Sequence[Statement], classes: Sequence[object], target: str) -> DecisionThreshold | None:
    threshold = None
    for statement in _of_kind("threshold", statements):
        with naming(f"line {statement.line}"):
            if threshold or len(classes) != 2:
                raise UserError("PREDICT needs two classes, and may be given once")
            found = _THRESHOLD.fullmatch(statement.text)
            if not found or (probability := float(found[2]) / (100 if found[3] else 1)) > 1:
                raise UserError("write it with a number from 0 to 1, as in PREDICT Yes IF ITS PROBABILITY >= 0.2")
            threshold = DecisionThreshold(_outcome(parse(found[1], "outcome"), classes, target)[0], probability)
    return threshold


def scorecard_label(text: str) -> str | None:
    """Return the class after POINTS FOR as it is written, if the text is a scorecard."""
    for statement in _of_kind("scorecard", statements_of(text)):
        with naming(f"line {statement.line}"):
            return text_of(_heading_parts(statement)[0].children[-1])
    return None


def spoken_class(text: str, classes: Sequence[object], *, headings: bool = True) -> int | None:
    """Find the position of the class that a text's PREDICT line speaks of, or else its POINTS FOR."""
    statements = statements_of(text)
    spoken = _threshold(statements, classes, "") or (_heading(statements, classes, "") if headings else None)
    return spoken.label if spoken else None


def written_labels(text: str) -> Iterator[str]:
    """The classes that the rules name, as they are written."""
    if (label := scorecard_label(text)) is not None:
        yield label
    for statement in _of_kind("rule", statements_of(text)):
        if label is not None and _SCORED.fullmatch(statement.text):
            continue
        with naming(f"line {statement.line}"):
            outcomes = list(parse(statement.text, "rule").find_data("outcome"))
        yield from (_label_and_points(outcome)[0] for outcome in outcomes)


def has_fuzzy_rules(text: str, classes: Sequence[object]) -> bool:
    """Whether any rule has a ramp or points. Only the classes tell the points in `fail 2` from the class `grade 2`."""
    if _of_kind("scorecard", statements := statements_of(text)):
        return True
    for statement in _of_kind("rule", statements):
        with naming(f"line {statement.line}"):
            rule = parse(statement.text, "rule")
            points = (_outcome(outcome, classes, "")[1] for outcome in rule.find_data("outcome"))
            if any(rule.find_data("ramp")) or any(own is not None for own in points):
                return True
    return False


def written_formulas(text: str, columns: Sequence[Column]) -> tuple[Formula, ...]:
    """The formulas of the LET lines."""
    return _formulas(statements_of(text), columns)


def written_text(
    text: str, columns: Sequence[Column], classes: Sequence[object], matrix: Array, target: str = ""
) -> WrittenText:
    """`columns` are the table's own, and the formulas' positions follow theirs. `matrix` holds the encoded rows."""
    statements, matrix = statements_of(text), matrix[:, : len(columns)]
    formulas = _formulas(statements, columns)
    known = (*map(marked_if_binary, columns, matrix.T), *(formula.as_column(columns) for formula in formulas))
    scope = Scope(known, with_formulas(matrix, formulas), _sets(statements), {}, _is_printed(statements))
    scope = replace(scope, usual=_usual_values(statements, scope))
    rules, after_else, has_legend = [], set(), bool(_of_kind("equality legend", statements))
    heading = _heading(statements, classes, target)
    is_older = scope.is_printed and not heading and not _of_kind("day legend", statements)
    for statement in _of_kind("rule", statements):
        with naming(f"line {statement.line}"):
            # A printed line has its support, or else opens a tree's group. Any other was typed in.
            was_printed = _is_printed([statement]) or statement.text.endswith(" THEN")
            if heading and heading.line < statement.line:
                rule = _scored_rule(statement, scope, classes, target, heading.label)
            else:
                rule = _rule(statement, replace(scope, parts_at_midnight=is_older and was_printed), classes, target)
        rules.append(_with_equality_ramps(rule, scope, has_legend) if rule.points or rule.scored else rule)
        if statement.text.lower().startswith("else"):
            after_else.add(rule.line)
    if heading:
        for number, line in column_lines(statements, scope).items():
            rules.append(WrittenRule((), heading.label, None, number, line))
        rules.sort(key=lambda rule: rule.line)
    elif not rules:
        raise UserError("the text has no rule; write one like this: IF wear > 200 THEN fail")
    threshold = _threshold(statements, classes, target)
    return WrittenText(formulas, rules, after_else, threshold, _worst_case(statements, known), heading)


def written_rules(
    text: str, columns: Sequence[Column], classes: Sequence[object], matrix: Array, target: str = ""
) -> WrittenText:
    """Read a flat list of rules. The arguments are as for `written_text`."""
    written = written_text(text, columns, classes, matrix, target)
    for rule in written.rules:
        if rule.is_branch:
            raise UserError(f"line {rule.line}: THEN needs a class here; join nested conditions with AND")
    if not written.rules:
        raise UserError("POINTS FOR needs a line below it, such as: wear  100: -0.5  200: +1.5")
    return written
