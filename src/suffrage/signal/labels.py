"""Audacity's label files: a start and an end in seconds, and a text, between tabs."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from suffrage.data.readers.unpacking import decoded
from suffrage.errors import UserError, naming

NEAR = 0.05  # seconds; a person's click is not on the peak
WARNINGS = ("cannot hear", "can hear again")  # `scan` writes these, and they name no class
_NUMBERED = re.compile(r"(\D*)(\d{1,9})")
_AUDACITY_WORDS = ("sound", "label")  # its tools put these before the numbers
_LINE = re.compile(r"\s*(\d+(?:[.,]\d*)?)[ \t]+(\d+(?:[.,]\d*)?)(?:[ \t]+(.*))?")


class NoLabels(UserError):
    """Every label file is empty."""


@dataclass(frozen=True)
class Label:
    start: float
    end: float
    text: str

    def line(self) -> str:
        return f"{self.start:.6f}\t{self.end:.6f}\t{' '.join(self.text.split())}\n"

    def distance(self, time: float) -> float:
        return max(self.start - time, time - self.end, 0.0)


def labels_beside(recording: Path, seconds: float, name: str | Path = "") -> list[Label] | None:
    """Read take.txt or take.wav.txt. Return None if there is no such file, or it holds notes and not labels.

    `name` is the recording's path inside the folder of classes. Labels that only count take its subfolder's class.
    """
    for path in (recording.with_suffix(".txt"), recording.with_name(f"{recording.name}.txt")):
        if path.is_file():
            with naming(path):
                labels = _parsed(decoded(path)[0], seconds)
                return labels and _without_numbering(labels, Path(name))
    return None


def _numbering(labels: list[Label], *, in_subfolder: bool) -> set[str]:
    """Find the texts that only count the labels, such as Audacity's `Sound 1` and `Sound 2`. A class would recur."""
    series: dict[str, list[re.Match[str]]] = {}
    for label in labels:
        if match := _NUMBERED.fullmatch(label.text):
            series.setdefault(match[1].strip().lower(), []).append(match)
    texts = set()
    for word, matches in series.items():
        steps = [int(later[2]) - int(earlier[2]) for earlier, later in pairwise(matches)]
        is_rising = all(step > 0 for step in steps)
        is_code = matches[0][1][-1:].isalpha()  # such as M3, M4 and M5
        is_counting = is_rising and not is_code and (steps.count(1) >= 2 or (in_subfolder and not word))
        if is_counting or (word in _AUDACITY_WORDS and len({match[0] for match in matches}) == len(matches)):
            texts |= {match[0] for match in matches}
    return texts


def _without_numbering(labels: list[Label], name: Path) -> list[Label]:
    in_subfolder = len(name.parts) > 1
    numbering = _numbering(labels, in_subfolder=in_subfolder)
    if numbering and not in_subfolder:
        raise UserError(
            f"labels such as {min(numbering)!r} only count, and name no class; "
            "rename them, or give the folder in whose subfolder for its class the recording lies"
        )
    return [replace(label, text=name.parts[0]) if label.text in numbering else label for label in labels]


def _parsed(text: str, seconds: float) -> list[Label] | None:
    # A line that starts with a backslash holds the frequencies of the label above it.
    lines = {n: line for n, line in enumerate(text.splitlines(), 1) if line.strip() and not line.startswith("\\")}
    matches = {number: _LINE.fullmatch(line) for number, line in lines.items()}
    if lines and not any(matches.values()):
        return None
    labels = []
    for number, match in matches.items():
        if not match or not (name := (match[3] or "").strip()):
            raise UserError(f"line {number} must be a start, an end and a class, as Audacity exports labels")
        start, end = sorted(float(time.replace(",", ".")) for time in match.group(1, 2))
        if start > seconds + NEAR:
            raise UserError(f"line {number} is at {start:g} s, but the recording ends at {seconds:g} s")
        labels += [] if name.startswith(WARNINGS) else [Label(start, end, name)]
    return sorted(labels, key=lambda label: label.start)


def label_of(time: float, labels: list[Label]) -> Label | None:
    """The nearest label, if it is near enough."""
    nearest = min(labels, key=lambda label: (label.distance(time), label.end - label.start), default=None)
    return nearest if nearest and nearest.distance(time) <= NEAR else None
