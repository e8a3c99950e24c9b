"""What the printers of every language share: names, operators and their precedence, and the spellings of words."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import ClassVar

from suffrage.data.columns import Column
from suffrage.data.readers.spelling import folded, spellings_of
from suffrage.model.data import ModelData
from suffrage.model.exports.program import program_of
from suffrage.model.expression import (
    Among,
    Apply,
    Expression,
    FirstMatch,
    Input,
    Label,
    Largest,
    Lookup,
    Name,
    Number,
    Program,
    apply,
)
from suffrage.model.thresholds import exact_text

SIGNS = {sign: f" {sign} " for sign in ("+", "-", "*", "/", ">", "<=")}  # the templates that all languages share
_PRECEDENCE = {"or": 1, "and": 2, ">": 3, "<=": 3, "+": 4, "-": 4, "*": 5, "/": 5}
_LONGEST_NAME = 45  # bytes; PostgreSQL cuts a name at 63


def _case_variants(word: str) -> set[str]:
    """How the word may look after a folding that knows the case of ASCII letters only, or that is not Python's."""
    spaced = re.sub("[ _\u00a0]+", " ", word.strip()).removesuffix(".")
    cases = {change(text) for text in (spaced, folded(word)) for change in (str, str.upper, str.title, str.capitalize)}
    cases |= {unicodedata.normalize("NFD", text) for text in cases}
    lowered = {lower for text in cases for lower in (text.lower(), text.encode().lower().decode())}
    lowered |= {text.replace("i\N{COMBINING DOT ABOVE}", "i") for text in lowered}  # DuckDB's lower case of İ
    return {text.replace("ß", "ss") for text in lowered}


def _without_accents(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


class Printer:
    """Prints a model's Program. A language gives `templates` for the operators, and the methods that are left open.

    A template with braces is filled with the operands, as {0} or as {all}. Any other goes between them.
    """

    templates: Mapping[str, str]
    folds_like_python: ClassVar[bool] = False
    has_ascii_names: ClassVar[bool] = False

    def __init__(self, model: ModelData) -> None:
        self.model = model
        self.columns: tuple[Column, ...] = model.columns
        self.program: Program = program_of(model)
        self._names: dict[object, str] = {}
        self._originals: dict[int, dict[str, list[str]]] = {}  # by column, the categories that fold to each word

    def text(self, value: str) -> str:
        raise NotImplementedError

    def label(self, position: int) -> str:
        raise NotImplementedError

    def among(self, operand: Input, texts: list[str]) -> str:
        raise NotImplementedError

    def lookup(self, node: Lookup) -> str:
        return f"[{', '.join(map(self.show, node.entries))}][{self.show(node.key)} - 1]"

    def largest(self, node: Largest) -> str:
        *earlier, (_, last) = zip(node.scores, node.labels, strict=True)
        choices = (f"{self.show(score)} == {self.show(node.top)} ? {self.show(label)} : " for score, label in earlier)
        return "".join(choices) + self.show(last)

    def number(self, node: Number) -> str:
        text = exact_text(node.value)
        return f"{text} /* {node.shown} */" if node.shown else text

    def _words(self, name: str) -> list[str]:
        """Split a name at all but letters, their marks and digits."""
        text = (_without_accents(name) if self.has_ascii_names else unicodedata.normalize("NFKC", name)).lower()
        return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()

    def _can_spell(self, word: str) -> bool:
        if self.has_ascii_names:
            return word.isascii()
        return f"a{word}".isidentifier() and ord(max(word)) < 0x10000  # MySQL takes no later character in a name

    def identifier(self, key: object, wanted: str) -> str:
        """A name of its own for `key`, as like `wanted` as the language allows."""
        if key not in self._names:
            letters = "_".join(filter(self._can_spell, self._words(wanted)))
            name = stem = letters.encode()[:_LONGEST_NAME].decode(errors="ignore")
            taken, count = set(self._names.values()), 1
            while name in taken:
                count += 1
                name = f"{stem}_{count}"
            self._names[key] = name
        return self._names[key]

    def variable(self, node: Input | Name) -> str:
        if isinstance(node, Name):
            return self.identifier(node, node.name)
        name = self.columns[node.column].name
        if not (words := self._words(name)) or not all(map(self._can_spell, words)):
            name = f"column_{node.column + 1}_{name}"  # what is left of the name may not tell it from the others
        return self.identifier(node, f"in_{name}")  # the prefix avoids every keyword

    def show(self, node: Expression, within: int = 0) -> str:
        """`within` is the precedence that the text must have, or else go in brackets."""
        match node:
            case Input() | Name():
                return self.variable(node)
            case Number():
                needs_brackets = node.value < 0 and within > _PRECEDENCE[">"] + 1
                return f"({self.number(node)})" if needs_brackets else self.number(node)
            case Label():
                return self.label(node.position)
            case Among():
                return self.among(node.operand, [self.text(text) for text in self._spellings(node)])
            case Lookup():
                return self.lookup(node)
            case Largest():
                return self.largest(node)
            case Apply():
                return self._applied(node, within)
        raise TypeError("a FirstMatch must be the whole value of a Definition")

    def _applied(self, node: Apply, within: int) -> str:
        template = self.templates[node.operator]
        if "{" in template:
            is_argument = node.operator not in ("ratio", "is_missing", "is_blank", "is_beyond_ascii")
            least = 0 if is_argument else max(_PRECEDENCE.values()) + 1
            parts = [self.show(operand, least) for operand in node.operands]
            return template.format(*parts, all=", ".join(parts))
        own = _PRECEDENCE[node.operator]
        first, *rest = node.operands
        least = _PRECEDENCE[">"] if node.operator == "or" else own  # readers and compilers want brackets round AND
        parts = [self.show(first, least), *(self.show(operand, max(least, own + 1)) for operand in rest)]
        return f"({template.join(parts)})" if own < within else template.join(parts)

    def _spellings(self, node: Among) -> list[str]:
        if node.operand.form != "word" or self.folds_like_python:
            return list(node.texts)
        at = node.operand.column
        if at not in self._originals:
            self._originals[at] = {}
            for value in self.columns[at].values:
                self._originals[at].setdefault(folded(value), []).append(value)
        originals = [value for word in node.texts for value in self._originals[at].get(word, ())]
        return sorted({variant for word in (*node.texts, *originals) for variant in _case_variants(word)})

    def unknown_case_tests(self) -> Iterator[Expression]:
        """Tests for a word that might be one of the model's, in a mix of cases that this language cannot fold."""
        for cell in self.program.inputs():
            words = tuple(spellings_of(self.columns[cell.column].values).loose)
            if cell.form == "word" and not all(word.isascii() for word in words):
                yield apply("and", apply("is_beyond_ascii", cell), apply("not", Among(cell, words)))


class StatementPrinter(Printer):
    """For a language of statements. `lines` has templates for a comment, an assignment and a FirstMatch."""

    lines: Mapping[str, str]

    def comment(self, note: str) -> str:
        return self.lines["comment"].format("".join(c if c.isprintable() else " " for c in note))

    def statements(self) -> Iterator[str]:
        """The definitions, each under its note."""
        for definition in (definition for stage in self.program.stages for definition in stage):
            name, value = self.variable(Name(definition.name)), definition.value
            if definition.note:
                yield self.comment(definition.note)
            if isinstance(value, FirstMatch):
                yield from self._first_match(name, value)
            else:
                yield self.lines["assign"].format(name=name, value=self.show(value))

    def _first_match(self, name: str, node: FirstMatch) -> Iterator[str]:
        yield self.lines["begin"].format(name=name)
        for number, note in enumerate(node.notes, 1):
            yield "    " + self.comment(note)
            if number <= len(node.tests):
                yield self.lines["case"].format(name=name, test=self.show(node.tests[number - 1]), number=number)
        yield self.lines["end"].format(name=name, number=len(node.notes))
