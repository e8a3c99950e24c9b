"""A model as one Python module that needs only the standard library."""

from textwrap import indent
from typing import Any

from suffrage.model.exports.printer import SIGNS, StatementPrinter
from suffrage.model.exports.program import opening_note
from suffrage.model.expression import Input, Largest, Number
from suffrage.model.thresholds import exact_text

_MODULE = '''"""A classifier that suffrage exported. A row is a dict from column names to values, with None for a gap.

Give numbers as numbers, and dates and times as objects of `datetime`. Text that is not a plain number or an ISO date
raises ValueError.
"""

import datetime
import math
import re
import unicodedata

CLASSES = {classes}


def _decide(row):
{body}


def predict(row):
    """The row's class."""
    return _decide(row)[0]


def predict_proba(row):
    """Each class's probability, as a dict in the order of CLASSES."""
    return dict(zip(CLASSES, _decide(row)[1]))


def _is_gap(value):
    return value.strip() in ("", "?") if isinstance(value, str) else str(value) in ("None", "nan", "NaT", "<NA>")


def _numeric(value, takes_text=True):
    if _is_gap(value):
        return math.nan
    if (isinstance(value, str) and not takes_text) or math.isinf(float(value)):
        raise ValueError(f"{{value!r}} must be given as a finite number")
    return float(value)


def _date(value):
    """Seconds since 1970. A date with no time zone is in UTC."""
    if _is_gap(value):
        return math.nan
    moment = datetime.datetime.fromisoformat(str(value).strip())
    return moment.replace(tzinfo=moment.tzinfo or datetime.timezone.utc).timestamp()


def _time(value, takes_text=True):
    """The seconds of a duration, or since midnight."""
    if _is_gap(value):
        return math.nan
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if ":" not in str(value) or (isinstance(value, str) and not takes_text):
        raise ValueError(f"{{value!r}} must be given as a time or a timedelta")
    time = datetime.time.fromisoformat(str(value).strip())
    return (((time.hour * 60 + time.minute) * 60 + time.second) * 10**6 + time.microsecond) / 10**6


def _verbatim(value):
    if not isinstance(value, str) and _is_gap(value):
        return None
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _trimmed(value):
    text = _verbatim(value)
    return text and text.strip(" \\t\\r\\n\\u00a0")


def _word(value):
    """Without what typists vary: case, runs of spaces, underscores for spaces, and a final full stop."""
    text = _trimmed(value)
    return text and re.sub("[ _\\u00a0]+", " ", unicodedata.normalize("NFC", text).casefold()).removesuffix(".")


def _or_else(value, usual):
    return usual if math.isnan(value) else value


def _ratio(above, below):
    return above / below if below else math.nan


def _clip(value):
    return max(0.0, min(1.0, value))'''


class PythonPrinter(StatementPrinter):
    folds_like_python = True
    templates = {
        **SIGNS,
        "and": " and ",
        "or": " or ",
        **{name: f"_{name}({{all}})" for name in ("ratio", "or_else", "clip")},
        "not": "(not ({0}))",
        "is_missing": "math.isnan({0})",
        "is_blank": "{0} is None",
        "flag": "({0})",
        "provided": "({1} if {0} else math.nan)",
        **{name: f"{name}({{all}})" for name in ("min", "max", "abs", "round")},
        **{name: f"math.{name}({{0}})" for name in ("exp", "log", "sqrt")},
    }
    # A function that returns early, since a long chain of `elif` overflows Python's compiler.
    lines = {
        "comment": "# {0}",
        "assign": "{name} = {value}",
        "begin": "\ndef first_{name}():",
        "case": "    if {test}:\n        return {number}",
        "end": "    return {number}\n\n{name} = first_{name}()",
    }

    def text(self, value: str) -> str:
        return repr(value)

    def label(self, position: int) -> str:
        return repr(self.model.classes[position])

    def number(self, node: Number) -> str:
        return exact_text(node.value)  # the comment above the rule shows a date

    def among(self, operand: Input, texts: list[str]) -> str:
        return f"{self.variable(operand)} in {{{', '.join(texts)}}}"

    def largest(self, node: Largest) -> str:
        labels, scores = (", ".join(map(self.show, parts)) for parts in (node.labels, node.scores))
        return f"[{labels}][[{scores}].index({self.show(node.top)})]"

    def read(self, cell: Input) -> str:
        column = self.columns[cell.column]
        # 6.965 may be thousands beside a decimal comma, and 12:30 may be minutes and seconds.
        is_unclear = column.notation.decimal == "," or column.notation.time.startswith("m")
        reader = column.kind if cell.form == "number" else cell.form
        return f"{self.variable(cell)} = _{reader}(row[{column.name!r}]{', takes_text=False' * is_unclear})"


def to_python(model: Any) -> str:
    printer = PythonPrinter(model)
    program = printer.program
    lines = [*map(printer.read, program.inputs()), *printer.statements()]
    lines += [f"prediction = {printer.show(program.prediction)}", "probabilities = ["]
    lines += [*(f"    {printer.show(share)}," for share in program.probabilities), "]"]
    body = "\n".join([*lines, "return prediction, probabilities"])
    module = _MODULE.format(classes=list(model.classes), body=indent(body, "    "))
    return opening_note(model, printer.lines["comment"]) + module
