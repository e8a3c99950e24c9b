"""A table of results as Markdown, CSV and LaTeX. In each, a user's text stays text."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

from suffrage.files import spreadsheet_text, write_whole

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"},
    "\n": " ",
}


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)


def _markdown(text: str) -> str:
    # An underscore inside a word is not markup, and parameter names are full of them.
    return re.sub(r"[\\`*\[\]<>&|$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text).replace("\n", " ")


@dataclass(frozen=True)
class Table:
    """The first `n_labels` columns are text, and the others are figures."""

    title: str
    header: list[str]
    rows: list[list[str]]
    n_labels: int = 1
    note: str = ""

    def _aligned(self, rows: list[list[str]]) -> list[list[str]]:
        widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
        pads = [str.ljust if i < self.n_labels else str.rjust for i in range(len(widths))]
        return [[pad(cell, width) for cell, pad, width in zip(row, pads, widths, strict=True)] for row in rows]

    def text(self) -> str:
        lines = ["  ".join(row).rstrip() for row in self._aligned([self.header, *self.rows])]
        return "\n".join(filter(None, [self.title, lines[0], "-" * max(map(len, lines)), *lines[1:], self.note]))

    def markdown(self) -> str:
        header, *rows = self._aligned([[_markdown(cell) for cell in row] for row in (self.header, *self.rows)])
        rule = ["-" * (len(cell) - 1) + ("-" if i < self.n_labels else ":") for i, cell in enumerate(header)]
        body = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        return "\n\n".join(filter(None, [f"**{_markdown(self.title)}**", body, _markdown(self.note)])) + "\n"

    def csv(self) -> str:
        output = io.StringIO()
        csv.writer(output).writerows(map(spreadsheet_text, row) for row in (self.header, *self.rows))
        return output.getvalue()

    def latex(self) -> str:
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (self.header, *self.rows))
        layout = "l" * self.n_labels + "r" * (len(self.header) - self.n_labels)
        caption = _latex(f"{self.title}. {self.note}".strip())
        opening = [r"\begin{table}[htbp]", r"\centering", rf"\caption{{{caption}}}", rf"\begin{{tabular}}{{{layout}}}"]
        closing = [r"\end{tabular}", r"\end{table}", ""]
        return "\n".join([*opening, r"\hline", header, r"\hline", *rows, r"\hline", *closing])

    def write(self, folder: Path, stem: str) -> list[str]:
        """Write all three forms, and return the files' names."""
        folder.mkdir(parents=True, exist_ok=True)
        texts = {f"{stem}.md": self.markdown(), f"{stem}.csv": self.csv(), f"{stem}.tex": self.latex()}
        for name, text in texts.items():
            write_whole(folder / name, text)
        return list(texts)


def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"
