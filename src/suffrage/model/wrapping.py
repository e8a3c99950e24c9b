"""A model's text for a narrow pane."""

import re
from collections.abc import Sequence
from textwrap import TextWrapper

from rich.cells import cell_len

WIDTH = 80
_BREAKS = re.compile(r" +(?=AND |THEN |\[support )")
_MEMBER = re.compile(r'(?! )(?:"(?:[^"\\]|\\.)*"|[^,])+,?')


def wrapped(text: str) -> str:
    """Long rules break before AND, and each one's THEN starts a line, so that its class is in view."""
    return "\n".join(part for line in text.split("\n") for part in (_parts(line) if len(line) > WIDTH else [line]))


def list_definition(name: str, values: Sequence[str]) -> str:
    """A named set in full. Lines break only between values, since a quoted one may hold spaces."""
    first, *others = [*(f"{value}," for value in values[:-1]), f"{values[-1]}}}"]
    lines = [f"WHERE {name} = {{{first}"]
    for piece in others:
        if len(lines[-1]) + len(piece) >= WIDTH:
            lines.append(f"  {piece}")
        else:
            lines[-1] += f" {piece}"
    return "\n".join(lines)


def hanging_entries(name: str, entries: Sequence[str], width: int, space: str) -> str:
    """Pad a name to this width, and fill the lines beside it. An entry that is too long for one breaks after commas."""
    margin = " " * (width + len(space))
    lines = [name + " " * (width - cell_len(name))]
    for at, entry in enumerate(entries):
        is_long = cell_len(margin + entry) > WIDTH
        for place, piece in enumerate(_MEMBER.findall(entry) if is_long else [entry]):
            joined = lines[-1] + (" " if place else space) + piece
            if (at or place) and (cell_len(joined) > WIDTH or (is_long and not place)):
                lines.append(margin + piece)
            else:
                lines[-1] = joined
    return "\n".join(lines)


def _parts(line: str) -> list[str]:
    margin = line[: len(line) - len(line.lstrip(" "))]
    hanging, (first, *pieces) = f"{margin}  ", _BREAKS.split(line)
    lines = [first]
    for piece in pieces:
        if piece.startswith("THEN ") or len(lines[-1]) + len(piece) >= WIDTH:
            lines.append(hanging + piece)
        else:
            lines[-1] += f" {piece}"
    width = max(WIDTH, len(hanging) + WIDTH // 2)
    wrapper = TextWrapper(width, subsequent_indent=f"{hanging}  ", break_long_words=False, break_on_hyphens=False)
    return [part for one in lines for part in wrapper.wrap(one)]
