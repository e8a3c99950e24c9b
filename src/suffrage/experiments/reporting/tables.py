"""A table of results as Markdown, CSV and LaTeX. In each, a user's text stays text."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from suffrage.files import csv_text, write_whole

# pandas' own escaping leaves <, > and | to print as other signs, and a leading [ to be read as an option.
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
    """The first `n_labels` columns are text, and the others are figures.

    `findings` say in words what it shows. `numbers` are the CSV's header and rows, where a cell holds several figures.
    """

    title: str
    header: list[str]
    rows: list[list[str]]
    n_labels: int = 1
    note: str = ""
    findings: Sequence[str] = ()
    numbers: Sequence[Sequence[Any]] = ()

    def text(self) -> str:
        table = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
        for position, heading in enumerate(self.header):
            table.add_column(Text(heading), justify="left" if position < self.n_labels else "right")
        for row in self.rows:
            table.add_row(*map(Text, row))  # as Text, in which brackets are not markup
        Console(file=(output := io.StringIO()), width=100_000, color_system=None).print(table)
        return "\n".join(filter(None, [self.title, *map(str.rstrip, output.getvalue().splitlines()), self.note]))

    def markdown(self) -> str:
        header, *rows = (" | ".join(map(_markdown, row)) for row in (self.header, *self.rows))
        rule = " | ".join("---" if position < self.n_labels else "--:" for position in range(len(self.header)))
        body = "\n".join(f"| {line} |" for line in (header, rule, *rows))
        note = _markdown(" ".join([self.note, *self.findings]).strip())
        return "\n\n".join(filter(None, [f"**{_markdown(self.title)}**", body, note])) + "\n"

    def csv(self) -> str:
        def cell(position: int, value: Any) -> str:
            if isinstance(value, float):
                return "" if np.isnan(value) else f"{value:.8g}"
            return "" if value == "-" and position >= self.n_labels else str(value)

        return csv_text(starmap(cell, enumerate(row)) for row in self.numbers or [self.header, *self.rows])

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
