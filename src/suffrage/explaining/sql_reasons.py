"""The steps of a query that pick each row's strongest reasons, as `short_reasons.py` does.

Each possible reason gets a text and a rank, which is 0 where it is no reason. No two ranks are otherwise equal.
"""

from collections.abc import Sequence
from copy import copy

from suffrage.data.columns import Column
from suffrage.data.readers.spelling import folded, spellings_of
from suffrage.explaining.explainer import Explainer
from suffrage.explaining.phrases import MISSING, NEW, PRECISE, SHORT
from suffrage.explaining.short_reasons import NO_RULE, Occasion, ShortReasons, reason_titles
from suffrage.explaining.sql_phrases import SqlPhrases, exponent_of, in_grains, in_tenths, shift_of
from suffrage.model.conditions import OneOf, quoted
from suffrage.model.exports.program import reading_formulas
from suffrage.model.exports.sql import SqlPrinter
from suffrage.model.expression import Among, Expression, Input, Lookup, Name, Number, apply, inputs_in

WINNER, RIVAL = Name("winner"), Name("rival")


def _category_tests(at: int, column: Column) -> list[Expression]:
    """Lower a test for each category as `OneOf` would, but in one pass, since there may be thousands."""
    spellings = spellings_of(column.values)
    as_word, as_code = Input(at, "word"), Input(at, "trimmed" if spellings.padding else "verbatim")
    tests: list[list[Expression]] = [[] for _ in column.values]
    for word, position in spellings.loose.items():
        tests[position].append(Among(as_word, (word,)))
    for code, position in spellings.exact.items():
        if spellings.loose.get(folded(code)) != position:
            tests[position].append(Among(as_code, (code,)))
    return [apply("or", *own) for own in tests]


class ReasonSteps:
    """The `FurtherSteps` of a query that give `count` reasons."""

    def __init__(self, printer: SqlPrinter, count: int) -> None:
        titles = reason_titles(count)
        self.printer, self.phrases = printer, SqlPhrases(printer.dialect)
        self.model = printer.model
        self.explainer = Explainer(self.model)
        reasons = ShortReasons(self.explainer)
        self.inputs: set[Input] = set()
        self._stages: dict[int, dict[str, str]] = {}

        deciding = [rule.decides for rule in self.explainer.rules]
        self.fired = Name("rule" if all(deciding) else "deciding_rule")
        found = [self._sharp(*item) for item in reasons.sharp.items()]
        otherwise = printer.text(NO_RULE)
        if reasons.adds_points:
            self._define_sides()
            is_left = f"{self._show(self.fired)} > {sum(deciding)} AND " if any(deciding) else ""
            found += [self._summed(rules, is_left) for rules in reasons.summed]
            otherwise = self._by_class(RIVAL, list(self.explainer.too_few))
        self.results = dict(zip(titles, self._strongest(found, count, otherwise), strict=True))
        self.steps = [own for _, own in sorted(self._stages.items())]

    def _define(self, stage: int, name: str, sql: str) -> str:
        alias: str = self.printer.variable(Name(name))
        self._stages.setdefault(stage, {})[alias] = sql
        return alias

    def _show(self, node: Expression) -> str:
        node = reading_formulas(self.model, node)
        self.inputs.update(inputs_in(node))
        return self.printer.show(node)

    def _greatest(self, values: Sequence[str]) -> str:
        return self.printer.combined("max", values)

    def _by_class(self, key: Name, texts: Sequence[str]) -> str:
        cases = (f"WHEN {number} THEN {self.printer.text(text)}" for number, text in enumerate(texts, 1))
        return f"CASE {self._show(key)} {' '.join(cases)} END"

    def _value(self, at: int, digits: int) -> str:
        """Word a column and the row's value in it, as in `Income is 45`."""
        column, text = self.model.all_columns[at], self.printer.text
        if column.nominal:
            tests = [OneOf(at, (), missing=True).lower(column), *_category_tests(at, column)]
            words = zip(tests, [MISSING, *map(quoted, column.values)], strict=True)
            cases, known = [(self._show(test), text(word)) for test, word in words], text(NEW)
        else:
            value = self._show(Input(at))
            cases = [(f"{value} IS NULL", text(MISSING))]
            if column.kind == "numeric":
                exponent = self._define(0, f"exponent_{at + 1}", exponent_of(value))
                shift = self._define(1, f"shift_{at + 1}", shift_of(exponent))
                known = self.phrases.number(value, exponent, shift, digits)
            else:
                known = self.phrases.date(value) if column.kind == "date" else self.phrases.time(value, column)
        phrase = self.phrases.joined(text(f"{self.explainer.names[at]} is "), self.printer.case(cases, known))
        return self._define(2, f"value_{at + 1}_to_{digits}_digits", phrase)

    def _sharp(self, at: int, occasions: Sequence[Occasion]) -> tuple[str, str]:
        """Give the weight and the text of a column that sharp rules test."""
        column, cases = self.model.all_columns[at], []
        for occasion in occasions:
            test = f"{self._show(self.fired)} = {occasion.rule + 1}"
            if occasion.failed:
                test += f" AND {self._show(apply('not', occasion.failed.lower(column)))}"
            cases.append((test, self.printer.text(occasion.note)))
        note = self._define(3, f"note_{at + 1}", self.printer.case(cases))
        shown = note if column.nominal else f"CASE WHEN {self._show(Input(at))} IS NULL THEN '' ELSE {note} END"
        return f"CASE WHEN {note} IS NULL THEN 0 ELSE 1 END", self.phrases.joined(self._value(at, PRECISE), shown)

    def _define_sides(self) -> None:
        """Define the numbers, from 1, of the predicted class and of the runner-up."""
        by_number = copy(self.printer)
        by_number.label = lambda position: str(position + 1)  # type: ignore[method-assign]
        winner = self._define(0, WINNER.name, by_number.show(self.printer.program.prediction))
        if len(self.model.classes) == 2:
            self._define(2, RIVAL.name, f"3 - {winner}")
            return
        scores = []
        for label in range(len(self.model.classes)):
            terms = []
            for number, rule in enumerate(self.explainer.rules, 1):
                if not rule.decides and (points := rule.points[label]):
                    terms.append(apply("*", Number(points), Name(f"rule_{number}")) if rule.tested else Number(points))
            score = f"CASE WHEN {winner} = {label + 1} THEN -1e30 ELSE {in_grains(self._show(apply('+', *terms)))} END"
            scores.append(self._define(1, f"rival_score_{label + 1}", score))
        cases = [(score, str(number)) for number, score in enumerate(scores, 1)]
        self._define(2, RIVAL.name, self.printer.case(cases, key=self._greatest(scores)))

    def _lead(self, at: int) -> Expression:
        """Lower how far a rule puts the winner ahead of the runner-up."""
        rule, amount = (
            self.explainer.rules[at],
            apply("-", Name(f"rule_{at + 1}"), Number(self.explainer.points.usual[at])),
        )
        if rule.signed_for is not None:
            signs = tuple(Number(1 if label == rule.signed_for else -1) for label in (0, 1))
            return apply("*", Name(f"line_{at + 1}"), Lookup(WINNER, signs))
        points = tuple(map(Number, rule.points))
        return apply("*", amount, apply("-", Lookup(WINNER, points), Lookup(RIVAL, points)))

    def _summed(self, rules: Sequence[int], is_left: str) -> tuple[str, str]:
        """Give the weight and the text of the rules that give points for the same columns."""
        first, text = self.explainer.rules[rules[0]], self.printer.text
        lead = self._define(3, f"lead_{rules[0] + 1}", in_grains(self._show(apply("+", *map(self._lead, rules)))))
        values = [part for at in dict.fromkeys(first.tested) for part in (text(" and "), self._value(at, SHORT))]
        opening = text(" (+")
        if first.signed_for is not None:
            opening = self._by_class(WINNER, [" (+" if label == first.signed_for else " (-" for label in (0, 1)])
        phrase = self.phrases.joined(*values[1:], opening, self.phrases.points(lead), text(")"))
        return f"CASE WHEN {is_left}{in_tenths(lead)} > 0 THEN {lead} ELSE 0 END", phrase

    def _strongest(self, found: Sequence[tuple[str, str]], count: int, otherwise: str) -> list[str]:
        """Pick the `count` weightiest texts, and the earlier of two equals. A row with none gets `otherwise`."""
        ranks, cases = [], []
        for at, (weight, text) in enumerate(found):
            rank = f"COALESCE(NULLIF({weight}, 0) * {len(found)}e0 - {at}, 0)"
            ranks.append(self._define(4, f"rank_{at + 1}", rank))
            cases.append((ranks[-1], self._define(4, f"phrase_{at + 1}", text)))
        results, left = [otherwise, *["''"] * (count - 1)], ranks
        for place in range(min(count, len(found))):
            best = self._define(5 + place, f"best_{place + 1}", self._greatest(left))
            results[place] = self.printer.case([("0", results[place]), *cases], key=best)
            left = [f"CASE WHEN {rank} < {best} THEN {rank} ELSE 0 END" for rank in ranks]
        return results
