"""A model as SQL on typed columns: one expression, or a whole query."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from suffrage.data.columns import category_text
from suffrage.data.readers.spelling import spellings_of
from suffrage.errors import UserError
from suffrage.model.data import ModelData
from suffrage.model.exports.dialects import find_dialect
from suffrage.model.exports.printer import SIGNS, Printer
from suffrage.model.exports.program import opening_note
from suffrage.model.exports.sql_steps import chained, check_kept, probability_titles
from suffrage.model.expression import Apply, Expression, FirstMatch, Input, Largest, Lookup, Name, Number, inputs_in
from suffrage.model.thresholds import exact_text

MOST_OPERANDS = 100  # SQLite's MAX takes no more than 127, and every engine limits how deep a long sum may nest
MOST_REPEATS = 10  # of one result in a CASE; more go under ELSE, since engines are slow to plan long lists
_OPERATORS = {
    **SIGNS,
    "and": " AND ",
    "or": " OR ",
    "not": "(({0}) IS NOT TRUE)",
    "ratio": "({0} / NULLIF({1}, 0))",
    "is_missing": "{0} IS NULL",
    "is_blank": "{0} IS NULL",
    "or_else": "COALESCE({all})",
    "clip": "GREATEST(0, LEAST(1, {0}))",
    "flag": "CASE WHEN {0} THEN 1 ELSE 0 END",
    "max": "GREATEST({all})",
    "min": "LEAST({all})",
    "provided": "CASE WHEN {0} THEN {1} END",
    "abs": "ABS({0})",
    "log": "LN({0})",
    "sqrt": "SQRT({0})",
    "exp": "EXP({0})",
    "round": "ROUND({0})",
}


class SqlPrinter(Printer):
    """Prints the stages of a query, in which each input and definition is a column."""

    margin = "  "

    def __init__(self, model: ModelData, dialect: str) -> None:
        super().__init__(model)
        self.dialect = find_dialect(dialect)
        self.templates = _OPERATORS | dict(self.dialect.operators)

    def text(self, value: str) -> str:
        return self.dialect.literal(value)

    def label(self, position: int) -> str:
        label = self.model.classes[position]
        return self.dialect.literal(category_text(label) if self.model.merged else label)

    def number(self, node: Number) -> str:
        digits = exact_text(node.value)
        is_long = len(digits) > 15  # some engines would round a long decimal twice
        is_large = abs(node.value) >= 1e9 and not node.shown  # a product of whole numbers would overflow 32 bits
        if (is_long or is_large) and "e" not in digits:
            digits += "e0"
        return f"{digits} /* {node.shown} */" if node.shown else digits

    def case(self, pairs: Sequence[tuple[str, str]], otherwise: str = "", key: str = "") -> str:
        lines = [f"  WHEN {test} THEN {result}" for test, result in pairs or [("1 = 1", otherwise)]]
        lines += [f"  ELSE {otherwise}"] if otherwise else []
        return f"\n{self.margin}".join([f"CASE {key}".strip(), *lines, "END"])

    def combined(self, operator: str, parts: Sequence[str]) -> str:
        """Give the sum, maximum or the like of any number of `parts`, in groups that every engine takes."""
        if len(parts) > MOST_OPERANDS:
            groups = (parts[start : start + MOST_OPERANDS] for start in range(0, len(parts), MOST_OPERANDS))
            return self.combined(operator, [self.combined(operator, group) for group in groups])
        if len(parts) == 1:
            return parts[0]
        template = self.templates[operator]
        return template.format(all=", ".join(parts)) if "{" in template else f"({template.join(parts)})"

    def _applied(self, node: Apply, within: int) -> str:
        if len(node.operands) > MOST_OPERANDS:
            return self.combined(node.operator, [f"({self.show(operand)})" for operand in node.operands])
        return super()._applied(node, within)

    def among(self, operand: Input, texts: list[str]) -> str:
        return f"{self.variable(operand)} IN ({', '.join(texts)})"

    def lookup(self, node: Lookup) -> str:
        entries = dict(enumerate(map(self.show, node.entries), 1))
        ((usual, count),) = Counter(entries.values()).most_common(1)
        has_else = MOST_REPEATS < count < len(entries)
        cases = [f"WHEN {number} THEN {entry}" for number, entry in entries.items() if not has_else or entry != usual]
        return f"CASE {self.variable(node.key)} {' '.join(cases)}{f' ELSE {usual}' if has_else else ''} END"

    def largest(self, node: Largest) -> str:
        pairs = [(self.show(score), self.show(label)) for score, label in zip(node.scores, node.labels, strict=True)]
        return self.case(pairs, key=self.show(node.top))

    def first_match(self, node: FirstMatch, results: Sequence[str], first: Sequence[tuple[str, str]] = ()) -> str:
        return self.case([*first, *zip(map(self.show, node.tests), results, strict=False)], results[-1])

    def value(self, node: Expression) -> str:
        if isinstance(node, FirstMatch):
            return self.first_match(node, [str(number) for number in range(1, len(node.notes) + 1)])
        return self.show(node)

    def read(self, cell: Input) -> str:
        column, reads = self.columns[cell.column], self.dialect.reads
        name = self.dialect.name(column.name)
        if cell.form == "number":
            special = "binary" if column.binary else "with_unit" if column.notation.unit else column.kind
            return reads.get(special, reads[column.kind]).format(name)
        text, spellings = reads["verbatim"].format(name), spellings_of(column.values)
        if any(re.fullmatch(r"-?[\d.]+", spelling) for spelling in (*spellings.exact, *spellings.loose)):
            text = reads.get("code", "{1}").format(name, text)
        for mark, template in self.dialect.exported.items():
            text = template.format(text) if mark in column.values else text
        if cell.form != "verbatim":
            text = reads["trimmed"].format(text)
        if cell.form == "word":
            text = reads.get("unstopped", "REGEXP_REPLACE({0}, '[.]$', '')").format(f"LOWER({text})")
            words = "/".join(spellings.loose)
            text = reads["spaced"].format(text) if " " in words else text
            text = f"REPLACE({text}, 'ß', 'ss')" if "ss" in words else text
        return reads.get("compared", "{0}").format(text)

    def read_if_readable(self, cell: Input) -> str:
        tests = self._refusals_of(cell) if self.dialect.fails_on_warnings else []
        return self.case([(test, "NULL") for test in tests], self.read(cell)) if tests else self.read(cell)

    def _refusals_of(self, cell: Input) -> list[str]:
        column, templates = self.columns[cell.column], self.dialect.refusals
        kinds = ["text" if column.notation.decimal == "," else str(column.kind)]  # 6.965 may be thousands there
        kinds += ["minutes"] if column.notation.time.startswith("m") else []
        return [templates[kind].format(self.dialect.name(column.name)) for kind in kinds if kind in templates]

    def refusals(self) -> Iterator[str]:
        """Give tests for the cells that the engine would read otherwise than the model does."""
        for cell in self.program.inputs():
            yield from self._refusals_of(cell)
        yield from map(self.show, self.unknown_case_tests())


class InlineSqlPrinter(SqlPrinter):
    """Prints one expression, with each input and definition written out where it is used."""

    margin = ""

    def __init__(self, model: ModelData, dialect: str) -> None:
        super().__init__(model, dialect)
        self.definitions = {one.name: one.value for stage in self.program.stages for one in stage}

    def variable(self, node: Input | Name) -> str:
        return self.read(node) if isinstance(node, Input) else f"({self.value(self.definitions[node.name])})"

    def expression(self) -> str:
        refused, prediction = [(test, "NULL") for test in self.refusals()], self.program.prediction
        if isinstance(prediction, Lookup) and isinstance(rules := self.definitions[prediction.key.name], FirstMatch):
            return self.first_match(rules, [self.show(entry) for entry in prediction.entries], refused)
        return self.case(refused, self.show(prediction)) if refused else self.show(prediction)


class FurtherSteps(Protocol):
    """`steps` follow the prediction's, and read the `inputs`. Each step, and `results`, has values by their names."""

    inputs: set[Input]
    steps: list[dict[str, str]]
    results: dict[str, str]


Reasons = Callable[[SqlPrinter], FurtherSteps]


def _query(model: ModelData, dialect: str, table: str, keep: Sequence[str], reasons: Reasons | None) -> str:
    printer = SqlPrinter(model, dialect)
    program, sql = printer.program, printer.dialect
    kept = {column: printer.identifier(("kept", column), f"kept_{column}") for column in keep}
    results = {"prediction": printer.show(program.prediction)}
    results |= zip(probability_titles(model.classes, sql), map(printer.show, program.probabilities), strict=True)
    cells, later_steps = program.inputs(), []
    if reasons is not None:
        why = reasons(printer)
        cells, later_steps = inputs_in((*cells, *why.inputs)), why.steps
        results |= why.results
    check_kept(list(kept), list(results), sql)
    inputs = {alias: sql.name(column) for column, alias in kept.items()}
    inputs |= {printer.variable(cell): printer.read_if_readable(cell) for cell in cells}
    if refusals := list(InlineSqlPrinter(model, dialect).refusals()):
        inputs["is_readable"] = printer.case([(test, "0") for test in refusals], "1")
        results = {title: f"CASE WHEN is_readable = 1 THEN {value} END" for title, value in results.items()}
    stages = [{printer.variable(Name(one.name)): printer.value(one.value) for one in own} for own in program.stages]
    outputs = {sql.name(title): value for title, value in (kept | results).items()}
    return chained([inputs or {"one": "1"}, *stages, *later_steps], outputs, table, sql)


def to_sql(model: ModelData, dialect: str, table: str | None, keep: Sequence[str], reasons: Reasons | None) -> str:
    if table is not None and not all(table.split(".")):
        raise UserError(f"{table!r} is no table's name; write it as in plant or analytics.plant")
    if table is None and (keep or reasons is not None):
        wish = "keeping columns" if keep else "giving reasons"
        raise UserError(f"{wish} needs a whole query; name its table with --table")
    note = opening_note(model, "/* {0} */")
    if table is None:
        return note + InlineSqlPrinter(model, dialect).expression()
    return note + _query(model, dialect, table, keep, reasons)
