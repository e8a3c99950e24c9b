"""Reading rules as `Model.describe` prints them, or as a person types them."""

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
from suffrage.model.scorecard_lines import SPACE, Line, PointsRule
from suffrage.syntax.conditions import Scope, column_position, conditions_of, position_of, ramp, value_of
from suffrage.syntax.formulas import parse_formula
from suffrage.syntax.grammar import EXAMPLES, NEEDS_HEADING, POINTS, parse, points_in, text_of, words_of
from suffrage.syntax.lines import column_lines
from suffrage.syntax.numbers import with_plain_minus
from suffrage.syntax.statements import Statement, statements_of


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
    """Say whether a text began as a model's own, by its notes of support or by the layout of a scorecard's lines."""
    return any("[support " in one.text or (one.kind == "column" and SPACE in one.text) for one in statements)


def _formulas(statements: Sequence[Statement], columns: Sequence[Column]) -> tuple[Formula, ...]:
    formulas: list[Formula] = []
    is_printed = _is_printed(statements)
    for statement in _of_kind("formula", statements):
        with naming(f"line {statement.line}"):
            name, definition = parse(statement.text, "formula").children
            if (arithmetic := definition[1:].strip()).startswith("SIGNATURE ("):
                raise UserError("a SIGNATURE cannot be read back, since its text only sums up its weights")
            formulas.append(parse_formula(text_of(name), arithmetic, columns, formulas, is_printed=is_printed))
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
    if words and (points := points_in(outcome.children[-1].children[-1])) is not None:
        return " ".join(words), points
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
    if is_signed and re.fullmatch(POINTS, plain) and not match_names([plain], names):
        raise UserError(f"{plain} is no class; {NEEDS_HEADING}")
    return position_of("class", plain, names), label[1]


def _bare_points(rule: Any) -> float | None:
    """Read the points after THEN, if they name no class, as below POINTS FOR they need not."""
    outcomes = rule.children[-2] if rule.data == "rule" else None
    if outcomes is None or len(outcomes.children) > 1 or outcomes.children[0].children[0] is not None:
        return None
    return points_in(outcomes.children[0].children[-1])


def _scored_rule(statement: Statement, node: Any, scope: Scope, classes: Sequence[object], label: int) -> WrittenRule:
    tests, outcomes, after_else = node.children[-3:]
    typed = text_of(outcomes.children[0].children[-1])
    if after_else is None and typed[0].isdigit() and typed in map(category_text, classes):
        raise UserError(f"THEN {typed} could be a class or points; write +{typed}, or move it above POINTS FOR")
    if not statement.text.lower().startswith("if"):
        raise UserError("the points of all lines add up, so leave out the ELSE before IF")
    if (otherwise := 0.0 if after_else is None else points_in(after_else)) is None:
        raise UserError("ELSE needs points here, as in THEN +2 ELSE -0.1")
    scored = PointsRule(tuple(conditions_of(tests.children, scope)), _bare_points(node) or 0.0, otherwise)
    return WrittenRule((), label, None, statement.line, scored)


def _rule(statement: Statement, node: Any, scope: Scope, classes: Sequence[object], target: str) -> WrittenRule:
    tests, outcomes, after_else = node.children[-3:] if node.data == "rule" else (None, node.children[-1], None)
    if after_else is not None:
        raise UserError(NEEDS_HEADING if _bare_points(node) is not None else "start a new line with the ELSE")
    conditions = tuple(conditions_of(tests.children, scope)) if tests else ()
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
    outcome, start = parse(statement.text.removesuffix(":"), "heading").children
    if (points := 0.0 if start is None else points_in(start)) is None:
        raise UserError(f"write the heading like this: {EXAMPLES['heading']}")
    return outcome, points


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


def _with_equality_ramps(rule: WrittenRule, scope: Scope, worst_case: Sequence[int]) -> WrittenRule:
    """A ramp across a column of 0 and 1 prints as `= 1`. Unlike a sharp test, it has a line on what a gap counts as."""
    conditions, scored = [], rule.scored if isinstance(rule.scored, PointsRule) else None
    for condition in (scored or rule).conditions:
        at = condition.column
        ends = {above(at, HALF): (0.0, 1.0), at_most(at, HALF): (1.0, 0.0)}.get(condition)  # type: ignore[arg-type]
        is_ramp = scope.columns[at].binary and (at in scope.usual or at in worst_case)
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
            outcome, number = parse(statement.text, "threshold").children
            typed = text_of(number)
            probability = points_in(typed.removesuffix("%").strip())
            if probability is None or not 0 <= (probability := probability / (100 if "%" in typed else 1)) <= 1:
                raise UserError(f"write it with a number from 0 to 1, as in {EXAMPLES['threshold']}")
            threshold = DecisionThreshold(_outcome(outcome, classes, target)[0], probability)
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
        with naming(f"line {statement.line}"):
            if _bare_points(rule := parse(statement.text, "rule")) is None or label is None:
                yield from (_label_and_points(outcome)[0] for outcome in rule.find_data("outcome"))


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
    rules, after_else, worst_case = [], set(), _worst_case(statements, known)
    heading = _heading(statements, classes, target)
    is_older = scope.is_printed and not heading and not _of_kind("whole days", statements)
    for statement in _of_kind("rule", statements):
        with naming(f"line {statement.line}"):
            # A printed line has its support, or else opens a tree's group. Any other was typed in.
            was_printed = _is_printed([statement]) or statement.text.endswith(" THEN")
            node = parse(statement.text, "rule")
            if heading and heading.line < statement.line and _bare_points(node) is not None:
                rule = _scored_rule(statement, node, scope, classes, heading.label)
            else:
                own_scope = replace(scope, parts_at_midnight=is_older and was_printed)
                rule = _rule(statement, node, own_scope, classes, target)
        rules.append(_with_equality_ramps(rule, scope, worst_case) if rule.points or rule.scored else rule)
        if statement.text.lower().startswith("else"):
            after_else.add(rule.line)
    if heading:
        for number, line in column_lines(statements, scope).items():
            rules.append(WrittenRule((), heading.label, None, number, line))
        rules.sort(key=lambda rule: rule.line)
    elif not rules:
        raise UserError("the text has no rule; write one like this: IF wear > 200 THEN fail")
    threshold = _threshold(statements, classes, target)
    return WrittenText(formulas, rules, after_else, threshold, worst_case, heading)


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
