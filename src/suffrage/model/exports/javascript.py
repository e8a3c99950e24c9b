"""A model as one JavaScript file that needs no library, for a browser or for Node.js."""

import json
from collections.abc import Sequence
from dataclasses import replace
from string import Template
from textwrap import indent
from typing import Any

from suffrage.model.exports.printer import SIGNS, StatementPrinter
from suffrage.model.exports.program import opening_note
from suffrage.model.expression import Definition, Input, Name

_SCRIPT = r"""// A classifier that suffrage exported. A row maps column names to values, with null for a gap.
// Give numbers as numbers, dates as Date or in ISO form, and times as H:MM:SS. Anything else throws a RangeError.
const model = (() => {
  const CLASSES = [$classes];

  // The row's class, each class's probability, and the value of each step on the way.
  function decide(row) {
$body
  }

  function read(row, name, reader, option) {
    if (!(name in row)) throw new RangeError(`the row lacks $${name}; give null for a gap`);
    try {
      return reader(row[name], option);
    } catch (error) {
      throw new RangeError(`$${name}: $${error.message}`);
    }
  }

  const isGap = (value) =>
    typeof value === "string" ? ["", "?"].includes(value.trim()) : value == null || Number.isNaN(value);

  function numeric(value, takesText = true) {
    if (isGap(value)) return NaN;
    const isPlain = typeof value !== "string" || (takesText && /^[-+.\de]+$$/i.test(value.trim()));
    if (!isPlain || !Number.isFinite(Number(value))) throw new RangeError(`$${value} must be given as a finite number`);
    return Number(value);
  }

  // Seconds since 1970. A date with no time zone is in UTC.
  function date(value) {
    if (isGap(value)) return NaN;
    if (value instanceof Date) return value.getTime() / 1000;
    const iso = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(\.\d+)?(Z|[-+]\d\d:\d\d)?)?$$/;
    const [, day, clock = "00:00", fraction = 0, zone = "Z"] = iso.exec(String(value).trim()) ?? [];
    const moment = Date.parse(`$${day}T$${clock}$${zone}`);
    // Date.parse takes 30 February for a day in March.
    if (!day || Number.isNaN(moment) || !new Date(day).toISOString().startsWith(day))
      throw new RangeError(`$${value} must be a date such as 2024-03-31 or 2024-03-31 14:30`);
    return moment / 1000 + Number(fraction);
  }

  // The seconds of a duration, or since midnight.
  function time(value, minutesFirst = false) {
    if (isGap(value)) return NaN;
    const found = /^(-?)(\d+):([0-5]\d)(?::([0-5]\d))?(\.\d+)?$$/.exec(String(value).trim());
    if (!found) throw new RangeError(`$${value} must be a time such as 14:30:00`);
    const [, sign, first, second, third, fraction = 0] = found;
    if (fraction && !third && !minutesFirst) throw new RangeError(`$${value} may start with hours or with minutes`);
    const [hours, minutes, seconds = 0] = minutesFirst && !third ? [0, first, second] : [first, second, third];
    const whole = (Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds);
    return ((sign ? -1 : 1) * Math.round((whole + Number(fraction)) * 1e6)) / 1e6;
  }

  function verbatim(value) {
    if (typeof value === "boolean") return value ? "True" : "False";
    return typeof value !== "string" && isGap(value) ? null : String(value);
  }

  const trimmed = (value) => verbatim(value)?.replace(/^[ \t\r\n\u00a0]+|[ \t\r\n\u00a0]+$$/g, "") ?? null;

  // Unicode's case folding, which JavaScript lacks. It keeps the dotless i, and takes Cherokee to capitals.
  function foldCase(letter) {
    if (/\p{Script=Cherokee}/u.test(letter)) return letter.toUpperCase();
    return letter === "\u0131" ? letter : letter.toLowerCase().toUpperCase().toLowerCase();
  }

  // Without what typists vary: case, runs of spaces, underscores for spaces, and a final full stop.
  const word = (value) =>
    trimmed(value)?.normalize("NFC").replace(/./gu, foldCase).replace(/[ _\u00a0]+/g, " ").replace(/\.$$/, "") ?? null;

  const orElse = (value, usual) => (Number.isNaN(value) ? usual : value);
  const ratio = (above, below) => (below === 0 ? NaN : above / below);
  const clip = (value) => Math.max(0, Math.min(1, value));

  return {
    CLASSES,
    decide,
    predict: (row) => decide(row).prediction,
    predictProba: (row) => Object.fromEntries(decide(row).probabilities.map((share, at) => [CLASSES[at], share])),
  };
})();

if (typeof module !== "undefined") module.exports = model;"""


class JavaScriptPrinter(StatementPrinter):
    """No text or comment holds a `<` that could end a script element, so the code can go into a page as it is."""

    folds_like_python = True
    has_ascii_names = True  # so that the script runs in a page of any encoding
    templates = {
        **SIGNS,
        **{name: f"{name}({{all}})" for name in ("ratio", "clip")},
        **{name: f"Math.{name}({{all}})" for name in ("min", "max", "abs", "exp", "log", "sqrt", "round")},
        "provided": "({0} ? {1} : NaN)",
        "and": " && ",
        "or": " || ",
        "not": "!({0})",
        "or_else": "orElse({all})",
        "is_missing": "Number.isNaN({0})",
        "is_blank": "({0} === null)",
        "flag": "({0} ? 1 : 0)",
    }
    lines = {
        "comment": "// {0}",
        "assign": "const {name} = {value};",
        "begin": "const {name} =",
        "case": "    {test} ? {number} :",
        "end": "    {number};",
    }

    def comment(self, note: str) -> str:
        return super().comment(note.replace("</", "< /").replace("<!", "< !"))

    def text(self, value: str) -> str:
        return json.dumps(value).replace("<", "\\u003c")

    def label(self, position: int) -> str:
        return f"CLASSES[{position}]"

    def among(self, operand: Input, texts: list[str]) -> str:
        return f"[{', '.join(texts)}].includes({self.variable(operand)})"

    def read(self, cell: Input) -> str:
        column = self.columns[cell.column]
        reader = column.kind if cell.form == "number" else cell.form
        # 6.965 may be thousands beside a decimal comma, and 12:30 may be minutes and seconds.
        option = ", false" if reader == "numeric" and column.notation.decimal == "," else ""
        if reader == "time" and column.notation.time.startswith("m"):
            option = ", true"
        line = f"const {self.variable(cell)} = read(row, {self.text(column.name)}, {reader}{option});"
        return line if column.name.isascii() else f"{line} {self.comment(column.name)}"


def to_javascript(model: Any, further: Sequence[Definition] = ()) -> str:
    """Write the script. It computes the `further` definitions too, and returns them among its steps."""
    printer = JavaScriptPrinter(model)
    program = printer.program = replace(printer.program, stages=(*printer.program.stages, tuple(further)))
    lines = [*map(printer.read, program.inputs()), *printer.statements()]
    steps = ", ".join(printer.variable(Name(step.name)) for stage in program.stages for step in stage)
    lines += [
        "return {",
        f"  prediction: {printer.show(program.prediction)},",
        f"  probabilities: [{', '.join(map(printer.show, program.probabilities))}],",
        f"  steps: {{ {steps} }},",
        "};",
    ]
    classes = (printer.text(one) if isinstance(one, str) else json.dumps(one) for one in model.classes)
    script = Template(_SCRIPT).substitute(classes=", ".join(classes), body=indent("\n".join(lines), "    "))
    return opening_note(model, printer.lines["comment"]) + script
