"""A model as SQL on typed columns: one expression, or a whole query."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from suffrage.data.columns import category_text
from suffrage.data.readers.spelling import spellings_of
from suffrage.errors import UserError
from suffrage.model.exports.dialects import find_dialect
from suffrage.model.exports.printer import SIGNS, Printer
from suffrage.model.exports.sql_reasons import ReasonSteps
from suffrage.model.expression import Expression, FirstMatch, Input, Largest, Lookup, Name, Number, inputs_in
from suffrage.model.thresholds import exact_text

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

    def __init__(self, model: Any, dialect: str) -> None:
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

    def among(self, operand: Input, texts: list[str]) -> str:
        return f"{self.variable(operand)} IN ({', '.join(texts)})"

    def lookup(self, node: Lookup) -> str:
        entries = (f"WHEN {number} THEN {self.show(entry)}" for number, entry in enumerate(node.entries, 1))
        return f"CASE {self.variable(node.key)} {' '.join(entries)} END"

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

    def refusals(self) -> Iterator[str]:
        """Tests for the cells that the engine would read otherwise than the model does."""
        for cell in self.program.inputs():
            column = self.columns[cell.column]
            kinds = ["text" if column.notation.decimal == "," else str(column.kind)]  # 6.965 may be thousands there
            kinds += ["minutes"] if column.notation.time.startswith("m") else []
            for template in (self.dialect.refusals[kind] for kind in kinds if kind in self.dialect.refusals):
                yield template.format(self.dialect.name(column.name))
        yield from map(self.show, self.unknown_case_tests())


class InlineSqlPrinter(SqlPrinter):
    """Prints one expression, with each input and definition written out where it is used."""

    margin = ""

    def __init__(self, model: Any, dialect: str) -> None:
        super().__init__(model, dialect)
        self.definitions = {one.name: one.value for stage in self.program.stages for one in stage}

    def variable(self, node: Input | Name) -> str:
        return self.read(node) if isinstance(node, Input) else f"({self.value(self.definitions[node.name])})"

    def expression(self) -> str:
        refused, prediction = [(test, "NULL") for test in self.refusals()], self.program.prediction
        if isinstance(prediction, Lookup) and isinstance(rules := self.definitions[prediction.key.name], FirstMatch):
            return self.first_match(rules, [self.show(entry) for entry in prediction.entries], refused)
        return self.case(refused, self.show(prediction)) if refused else self.show(prediction)


def _select(items: Sequence[str], source: str) -> str:
    return "SELECT\n  " + ",\n  ".join(items) + f"\nFROM {source}"


def _query(model: Any, dialect: str, table: str, keep: Sequence[str], reasons: int | None) -> str:
    printer = SqlPrinter(model, dialect)
    program, name = printer.program, printer.dialect.name
    kept = {printer.identifier(("kept", column), f"kept_{column}"): name(column) for column in keep}
    inputs = [f"{column} AS {alias}" for alias, column in kept.items()]
    results = {"prediction": printer.show(program.prediction)}
    for label, share in zip(model.classes, program.probabilities, strict=True):
        results[f"p({category_text(label)})"] = printer.show(share)
    cells, later_steps = program.inputs(), []
    if reasons is not None:
        why = ReasonSteps(printer, reasons)
        cells, later_steps = inputs_in((*cells, *why.inputs)), why.steps
        results |= why.results
    inputs += [f"{printer.read(cell)} AS {printer.variable(cell)}" for cell in cells]
    if refusals := list(InlineSqlPrinter(model, dialect).refusals()):
        inputs.append(printer.case([(test, "0") for test in refusals], "1") + " AS is_readable")
        results = {title: f"CASE WHEN is_readable = 1 THEN {value} END" for title, value in results.items()}
    selections = [inputs or ["1 AS one"]]
    for stage in program.stages:
        selections.append(["*", *(f"{printer.value(d.value)} AS {printer.variable(Name(d.name))}" for d in stage)])
    selections += [["*", *step] for step in later_steps]
    source, steps = ".".join(map(name, table.split("."))), []
    prefix = "stage" if table.lower().startswith("step") else "step"
    for number, items in enumerate(selections, 1):
        steps.append(f"{prefix}_{number} AS {printer.dialect.step.format(_select(items, source))}")
        source = f"{prefix}_{number}"
    outputs = [f"{alias} AS {column}" for alias, column in kept.items()]
    outputs += [f"{value} AS {name(title)}" for title, value in results.items()]
    return "WITH " + ",\n".join(steps) + "\n" + _select(outputs, source)


def to_sql(
    model: Any, dialect: str = "sqlite", table: str | None = None, keep: Sequence[str] = (), reasons: int | None = None
) -> str:
    if table is not None and not all(table.split(".")):
        raise UserError(f"{table!r} is no table's name; write it as in plant or analytics.plant")
    if table is None and (keep or reasons is not None):
        wish = "keeping columns" if keep else "giving reasons"
        raise UserError(f"{wish} needs a whole query; name its table with --table")
    if table is None:
        return InlineSqlPrinter(model, dialect).expression()
    return _query(model, dialect, table, keep, reasons)
