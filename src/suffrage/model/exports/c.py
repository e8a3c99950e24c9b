"""A model as one header, for C99 or C++, that allocates nothing."""

import hashlib
import re
from string import Template
from textwrap import indent
from typing import Any

from suffrage.data.columns import category_text
from suffrage.errors import UserError
from suffrage.model.exports.printer import SIGNS, StatementPrinter
from suffrage.model.exports.program import opening_note
from suffrage.model.expression import Apply, Input, Label, Lookup, Number, apply

# `model_` and `MODEL_` become the name that the user chose.
_HEADER = r"""/* A classifier that suffrage exported. Fill a model_row, and call model_predict. Link with -lm. */
#ifndef SUFFRAGE_MODEL_${digest}_H
#define SUFFRAGE_MODEL_${digest}_H

#ifdef MODEL_N_CLASSES
#error "Another model has this name. Export each with a name of its own, as in: suffrage show FILE --name pump"
#endif

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(_M_FP_FAST)
#error "Fast math cannot tell a gap from a number. Compile this file without it, as with -fno-fast-math."
#endif

#include <math.h>
#include <string.h>

#define MODEL_N_CLASSES $n_classes

/* A gap is NAN or NULL. Text is UTF-8, a date is in seconds since 1970 in UTC, and a time is in seconds. */
typedef struct {
$fields
} model_row;

/* The name of the class that model_predict returned. */
static inline const char *model_class(int position) {
    static const char *const names[MODEL_N_CLASSES] = {$classes};
    return position >= 0 && position < MODEL_N_CLASSES ? names[position] : NULL;
}

static inline double model_or_else(double value, double usual) { return isnan(value) ? usual : value; }
static inline double model_ratio(double above, double below) { return below == 0 ? NAN : above / below; }
static inline double model_clip(double value) { return value < 0 ? 0 : value > 1 ? 1 : value; }
static inline double model_max(double one, double other) { return one > other ? one : other; }

/* How many bytes at the start of the text are a no-break space or one of `spaces`. */
static inline int model_space(const char *text, const char *spaces) {
    return strncmp(text, "\302\240", 2) == 0 ? 2 : *text && strchr(spaces, *text);
}

static inline const char *model_skip(const char *text, const char *spaces) {
    while (model_space(text, spaces)) text += model_space(text, spaces);
    return text;
}

static inline int model_verbatim(const char *cell, const char *text) { return cell && strcmp(cell, text) == 0; }

static inline int model_trimmed(const char *cell, const char *text) {
    if (!cell) return 0;
    cell = model_skip(cell, " \t\r\n");
    return strncmp(cell, text, strlen(text)) == 0 && !*model_skip(cell + strlen(text), " \t\r\n");
}

/* Without what typists vary: case, runs of spaces, underscores for spaces, and a final full stop. */
static inline int model_word(const char *cell, const char *word) {
    if (!cell) return 0;
    cell = model_skip(cell, " \t\r\n");
    for (; *word; word++) {
        if (*word == ' ' && model_space(cell, " _")) cell = model_skip(cell, " _");
        else if (strncmp(word, "ss", 2) == 0 && strncmp(cell, "\303\237", 2) == 0) cell += 2, word++;
        else if (*word == (*cell >= 'A' && *cell <= 'Z' ? *cell - 'A' + 'a' : *cell)) cell++;
        else return 0;
    }
    return !*model_skip(cell + (*cell == '.'), " \t\r\n");
}

static inline int model_is_beyond_ascii(const char *cell) {
    while (cell && *cell) if (*cell++ & 0x80) return 1;
    return 0;
}

/* Fills in each class's probability, and returns the position of the row's class, or -1 if it cannot read the row. */
static inline int model_predict_proba(const model_row *row, double probabilities[MODEL_N_CLASSES]) {
    (void)row;
$body
}

static inline int model_predict(const model_row *row) {
    double probabilities[MODEL_N_CLASSES];
    return model_predict_proba(row, probabilities);
}

#endif"""


class CPrinter(StatementPrinter):
    has_ascii_names = True  # the compilers of small boards take no others
    templates = {
        **SIGNS,
        "and": " && ",
        "or": " || ",
        "not": "!({0})",
        "is_missing": "isnan({0})",
        "is_blank": "!{0}",
        "flag": "({0} ? 1 : 0)",
        **{name: f"{name}({{0}})" for name in ("exp", "log", "sqrt")},
        "abs": "fabs({0})",
        "min": "fmin({all})",
        "provided": "({0} ? {1} : NAN)",
        "round": "(round)({0})",  # the brackets avoid Arduino's macro, which overflows
    }
    lines = {
        "comment": "/* {0} */",
        "assign": "const double {name} = {value};",
        "begin": "const int {name} =",
        "case": "    {test} ? {number} :",
        "end": "    {number};",
    }

    def __init__(self, model: Any, name: str) -> None:
        super().__init__(model)
        self.name = name
        helpers = ("ratio", "or_else", "clip", "max", "is_beyond_ascii")
        self.templates = self.templates | {helper: f"{name}_{helper}({{all}})" for helper in helpers}
        self.tables: list[str] = []

    def _applied(self, node: Apply, within: int) -> str:
        operator, half = node.operator, len(node.operands) // 2
        if operator in ("min", "max") and len(node.operands) > 2:  # in halves, as compilers limit the depth of brackets
            node = Apply(operator, (apply(operator, *node.operands[:half]), apply(operator, *node.operands[half:])))
        return super()._applied(node, within)

    def comment(self, note: str) -> str:
        return super().comment(re.sub(r"(?<=[*/?])(?=[*/?])", " ", note))  # no end of comment, and no trigraph

    def text(self, value: str) -> str:
        def escaped(character: str) -> str:
            if character.isprintable():
                return f"\\{character}" if character in '"\\?' else character
            return "".join(f"\\{byte:03o}" for byte in character.encode())

        return f'"{"".join(map(escaped, value))}"'

    def label(self, position: int) -> str:
        return str(position)

    def number(self, node: Number) -> str:
        digits = repr(float(node.value))  # with its point, or a large one would be too long for an integer
        return f"{digits} /* {node.shown} */" if node.shown else digits

    def variable(self, node: Any) -> str:
        return f"row->{self.field(node.column)}" if isinstance(node, Input) else super().variable(node)

    def field(self, column: int) -> str:
        return super().variable(Input(column))

    def among(self, operand: Input, texts: list[str]) -> str:
        tests = [f"{self.name}_{operand.form}({self.variable(operand)}, {text})" for text in texts]
        return tests[0] if len(tests) == 1 else f"({' || '.join(tests)})"

    def lookup(self, node: Lookup) -> str:
        """Declare an array in `tables`, since C++ has none inside an expression. They follow the definitions."""
        entries = ", ".join(map(self.show, node.entries))
        kind = "const double" if isinstance(node.entries[0], Number) else "const int"
        if all(isinstance(entry, Number | Label) for entry in node.entries):
            kind = f"static {kind}"
        table = f"table_{len(self.tables) + 1}"
        self.tables.append(f"{kind} {table}[] = {{{entries}}};")
        return f"{table}[{self.show(node.key)} - 1]"


def to_c(model: Any, name: str = "model") -> str:
    """Write the header. Every name that it defines starts with `name`."""
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
        raise UserError(f"{name!r} cannot start a name in C; use a letter from a to z, then such letters, digits or _")
    printer = CPrinter(model, name)
    program, fields = printer.program, []
    for position in sorted({cell.column for cell in program.inputs()}):
        column = printer.columns[position]
        kind = "const char *" if column.nominal else "double "
        fields.append(f"{kind}{printer.field(position)}; {printer.comment(column.name)}")
    lines = [f"if ({printer.show(test)}) return -1;" for test in printer.unknown_case_tests()]
    lines += printer.statements()
    ending = [f"probabilities[{at}] = {printer.show(share)};" for at, share in enumerate(program.probabilities)]
    ending.append(f"return {printer.show(program.prediction)};")
    parts = {
        "n_classes": len(model.classes),
        "fields": indent("\n".join(fields or ["char unused;"]), "    "),
        "classes": ", ".join(printer.text(category_text(label)) for label in model.classes),
        "body": indent("\n".join([*lines, *printer.tables, *ending]), "    "),
    }
    # The include guard differs for each model, so that a second one of the same name is refused and not skipped.
    digest = hashlib.sha256(repr((name, parts)).encode()).hexdigest()[:8].upper()
    header = re.sub("model_|MODEL_", lambda found: f"{name if found[0].islower() else name.upper()}_", _HEADER)
    return opening_note(model, printer.lines["comment"]) + Template(header).substitute(parts, digest=digest)
