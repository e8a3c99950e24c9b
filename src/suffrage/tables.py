"""A table of results as Markdown, CSV and LaTeX. In each, a user's text stays text."""

import io
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from suffrage.files import csv_text, write_whole

# LaTeX's widths are in letters. Text that is too long is wrapped, and a heading that is too long is shortened.
PAGE, GAP, SHORT, LONG, NARROWEST_LABEL = 84, 2, 13, 26, 18

# pandas' own escaping leaves <, > and | to print as other signs, and a leading [ to be read as an option.
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"},
    "\n": " ",
}


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text).replace("--", "-{}-")


def _latex_cell(text: str, width: int, side: str, anchor: str = "t") -> str:
    """Wrap a cell's text, after a space if that can be done, and otherwise after a sign."""
    lines = re.findall(rf"(?s).{{1,{width}}}(?:$|(?<= ))|.{{1,{width}}}(?<=[,=(_-])|.{{{width}}}", text)
    if len(lines) < 2:
        return _latex(text)
    body = r"\\ ".join(_latex(line.strip()) for line in lines)
    return rf"\def\arraystretch{{1}}\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"


def short_labels(labels: Sequence[str]) -> list[str]:
    """Drop the settings that all labels of one name share, so that "GA (elites=1, size=2)" may become "GA (size=2)"."""
    parts = [re.fullmatch(r"(?s)(.+?) \((.*=.*)\)(.*)", label) for label in labels]
    names = [part[1] if part else label for part, label in zip(parts, labels, strict=True)]
    settings = [re.findall(r"\w+=(?:\[.*?\]|\(.*?\)|[^,()]+)", part[2]) if part else [] for part in parts]
    short = []
    for part, name, own in zip(parts, names, settings, strict=True):
        namesakes = [theirs for other, theirs in zip(names, settings, strict=True) if other == name]
        telling = ", ".join(setting for setting in own if not all(setting in theirs for theirs in namesakes))
        short.append(name + (f" ({telling})" if telling else "") + (part[3] if part else ""))
    return [own if short.count(own) == 1 else label for own, label in zip(short, labels, strict=True)]


def _markdown(text: str) -> str:
    # An underscore inside a word is not markup, and parameter names are full of them.
    return re.sub(r"[\\`*\[\]<>&|$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text).replace("\n", " ")


@dataclass(frozen=True)
class Table:
    """The first `n_labels` columns are text, and the others are figures.

    `findings` say in words what it shows. `numbers` are the CSV's header and rows, where a cell holds several figures.
    LaTeX and HTML set the `best` cells, by row and column, in bold, and add the `marks`, which `legend` explains.
    If `tables_across`, the columns are data sets, which LaTeX turns into rows.
    If `grouped`, HTML sets the first column as headings between the rows, so that the rest fits a phone.
    """

    title: str
    header: list[str]
    rows: list[list[str]]
    n_labels: int = 1
    note: str = ""
    findings: Sequence[str] = ()
    numbers: Sequence[Sequence[Any]] = ()
    best: Collection[tuple[int, int]] = ()
    tables_across: bool = False
    marks: Mapping[tuple[int, int], str] = field(default_factory=dict)
    legend: str = ""
    grouped: bool = False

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

    def latex(self, label: str = "results") -> str:
        """Write the title as the caption, and the notes below. Columns that do not fit go on in further tables."""
        if self.tables_across:
            header, *rows = map(list, zip(["data set", *self.header[1:]], *self.rows, strict=True))
            best = {(column - 1, row + 1) for row, column in self.best}
            marks = {(column - 1, row + 1): mark for (row, column), mark in self.marks.items()}
            return replace(self, header=header, rows=rows, best=best, marks=marks, tables_across=False).latex(label)
        labels, figures = range(self.n_labels), range(self.n_labels, len(self.header))
        cells = [max([1, *(len(row[at]) for row in self.rows)]) for at in range(len(self.header))]
        widths, keys = list(map(max, cells, map(len, self.header))), {}

        def fits(columns: Sequence[int], label_width: int) -> bool:
            used = sum(min(widths[at], label_width) + GAP for at in labels) + sum(widths[at] + GAP for at in columns)
            return used <= PAGE

        if not fits(figures, LONG):
            for at, heading in zip(figures, short_labels(self.header[self.n_labels :]), strict=True):
                if heading != self.header[at]:
                    keys[at] = heading
                widths[at] = max(cells[at], len(heading))
        if not fits(figures, LONG):
            for at in figures:
                heading = keys.get(at, self.header[at])
                on_two_lines = max(len(heading) // 2 + 1, *map(len, re.split("(?<= )", heading)))
                widths[at] = max(SHORT if cells[at] > LONG else cells[at], min(on_two_lines, SHORT))
        label_width = next((n for n in range(PAGE, NARROWEST_LABEL - 1, -1) if fits(figures, n)), LONG)
        widths[: self.n_labels] = (min(widths[at], label_width) for at in labels)
        parts: list[list[int]] = [[]]
        for column in figures:
            if parts[-1] and not fits([*parts[-1], column], label_width):
                parts.append([])
            parts[-1].append(column)
        return "\n".join(
            self._latex_part(part, widths, keys, f"{label}-{n + 1}" if n else label) for n, part in enumerate(parts)
        )

    def _latex_part(self, figures: list[int], widths: list[int], keys: dict[int, str], label: str) -> str:
        columns, is_first = [*range(self.n_labels), *figures], min(figures, default=0) <= self.n_labels

        def cell(row: int, column: int) -> str:
            text = _latex_cell(self.rows[row][column], widths[column], "l" if column < self.n_labels else "r")
            text = rf"\textbf{{{text}}}" if (row, column) in self.best else text
            # A mark takes no width, so that the figures stay in line.
            return rf"{text}\rlap{{$^{self.marks[row, column]}$}}" if (row, column) in self.marks else text

        def heading(column: int) -> str:
            side = "l" if column < self.n_labels else "r"
            return _latex_cell(keys.get(column, self.header[column]), widths[column], side, anchor="b")

        header = " & ".join(map(heading, columns)) + r" \\"
        rows = [" & ".join(cell(row, column) for column in columns) + r" \\" for row in range(len(self.rows))]
        notes = [*(f"{keys[at]} is {self.header[at]}." for at in figures if at in keys), self.legend]
        note = _latex(" ".join(filter(None, [*notes, self.note if is_first else ""])))
        ending = ", with the best in bold" if self.best else ""
        caption = _latex(f"{self.title}{ending}." if is_first else f"{self.title}, continued.")
        name = re.sub(r"[^A-Za-z0-9_.-]", "-", label)
        opening = [r"\begin{table}[htbp]", r"\centering\footnotesize\setlength{\tabcolsep}{4pt}\def\arraystretch{1.2}"]
        opening += [rf"\caption{{{caption}}}", rf"\label{{tab:{name}}}\smallskip"]
        opening += [rf"\begin{{tabular}}{{{'l' * self.n_labels + 'r' * len(figures)}}}"]
        below = [rf"\par\smallskip\parbox{{0.9\linewidth}}{{\scriptsize {note}}}"] if note else []
        closing = [r"\end{tabular}", *below, r"\end{table}", ""]
        return "\n".join([*opening, r"\hline", header, r"\hline", *rows, r"\hline", *closing])

    def write(self, folder: Path, stem: str) -> list[str]:
        """Write all three forms, and return the files' names."""
        folder.mkdir(parents=True, exist_ok=True)
        texts = {f"{stem}.md": self.markdown(), f"{stem}.csv": self.csv(), f"{stem}.tex": self.latex(stem)}
        for name, text in texts.items():
            write_whole(folder / name, text)
        return list(texts)


def best_cells(rows: Sequence[Sequence[str]], n_labels: int, sign: int = 1) -> set[tuple[int, int]]:
    """Each row's best figure as it is printed, so that cells which look equal are marked alike."""
    best: set[tuple[int, int]] = set()
    for row, cells in enumerate(rows):
        figures = {at: cell.partition(" ")[0] for at, cell in enumerate(cells) if at >= n_labels}
        merits = {at: sign * float(figure) for at, figure in figures.items() if figure not in ("", "-")}
        best |= {(row, at) for at, merit in merits.items() if len(merits) > 1 and merit == max(merits.values())}
    return best


def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"
