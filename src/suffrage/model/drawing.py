"""Pictures of rule lists and trees."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import fill

import numpy as np

from suffrage.errors import UserError
from suffrage.model.conditions import conjunction_text
from suffrage.model.fuzzy_tree import FuzzyLeaf, FuzzySplit, FuzzyTree
from suffrage.model.model import Model
from suffrage.model.rule_list import RuleList
from suffrage.model.tree import Tree
from suffrage.plotting import check_picture_path, new_figure

MOST_RULES = 300
CHARACTER, LINE, GAP = 0.078, 0.17, 0.6  # inches


@dataclass
class _Box:
    """A test, or an outcome if it has a `label`. Each arrow has a caption and leads to another box."""

    text: str
    label: int | None = None
    arrows: list[tuple[str, "_Box"]] = field(default_factory=list)
    column: int = 0
    row: float = 0.0

    def all(self) -> Iterator["_Box"]:
        yield self
        for _, box in self.arrows:
            yield from box.all()


def _outcome_boxes(model: Model, structure: RuleList | Tree) -> list[_Box]:
    return [_Box(f"{model.classes[o.label]}\n{o.support_text()[1:-1]}", o.label) for o in structure.outcomes]


def _list_boxes(model: Model, rules: RuleList) -> _Box:
    *outcomes, rest = _outcome_boxes(model, rules)
    rest.row = len(outcomes)
    for row, outcome in reversed(list(enumerate(outcomes))):
        outcome.column, outcome.row = 1, row
        rest = _Box(
            fill(conjunction_text(rules.rules[row], model.columns), 70), None, [("yes", outcome), ("no", rest)], 0, row
        )
    return rest


def _tree_boxes(model: Model, tree: Tree | FuzzyTree) -> _Box:
    nodes, rows = iter(tree.nodes), iter(range(tree.n_rules))
    outcomes = iter(_outcome_boxes(model, tree) if isinstance(tree, Tree) else [])

    def build(depth: int) -> _Box:
        node = next(nodes)
        if node is None:
            box = next(outcomes)
        elif isinstance(node, FuzzyLeaf):
            label = int(np.argmax(node.weights))
            box = _Box(f"{model.classes[label]}\nsupport {sum(node.weights):.1f}", label)
        else:
            column = model.columns[node.column]
            if isinstance(node, FuzzySplit):
                captions = [fill(node.branch_text(i, column), 30) for i in range(node.n_branches)]
                box = _Box(column.name, None, [(caption, build(depth + 1)) for caption in captions])
            else:
                box = _Box(fill(node.text(column), 30), None, [(word, build(depth + 1)) for word in ("yes", "no")])
        box.column, box.row = depth, float(np.mean([b.row for _, b in box.arrows]) if box.arrows else next(rows))
        return box

    return build(0)


def draw_model(model: Model, path: Path, title: str = "") -> None:
    check_picture_path(path)
    structure = model.structure
    if structure.n_rules > MOST_RULES:
        raise UserError(f"{structure.n_rules} rules is past the limit of {MOST_RULES} for a picture; read it as text")
    root = _list_boxes(model, structure) if isinstance(structure, RuleList) else _tree_boxes(model, structure)
    boxes = list(root.all())

    def width(text: str) -> float:
        return CHARACTER * max(map(len, text.split("\n")))

    columns = range(max(box.column for box in boxes) + 1)
    widths = np.array([max(width(box.text) for box in boxes if box.column == column) for column in columns])
    gap = GAP + max((width(caption) for box in boxes for caption, _ in box.arrows), default=0)
    centres = np.cumsum(widths + gap) - widths / 2 - gap + 0.2
    pitch = LINE * max(box.text.count("\n") + 1 for box in boxes) + 0.4
    size = (max(centres[-1] + widths[-1] / 2 + 0.2, width(title) * 1.3), pitch * structure.n_rules)
    with new_figure(path, (size[0], size[1] + 0.4)) as figure:
        axes = figure.subplots()
        axes.set(xlim=(0, size[0]), ylim=(size[1] - pitch / 2, -pitch / 2), title=title)
        axes.axis("off")
        for box in boxes:
            x, y = centres[box.column], pitch * box.row
            colour = "0.45" if box.label is None else f"C{box.label}"
            frame = {"boxstyle": "round", "fc": "white", "ec": colour, "lw": 1 if box.label is None else 2}
            axes.text(x, y, box.text, ha="center", va="center", size=9, bbox=frame)
            for caption, other in box.arrows:
                to_x, to_y = centres[other.column], pitch * other.row
                axes.plot([x, x, to_x], [y, to_y, to_y], color="0.6", linewidth=1, zorder=0)
                if other.column == box.column:
                    axes.text(x + 0.06, (y + to_y) / 2, caption, va="center", size=8)
                else:
                    axes.text(to_x - widths[other.column] / 2 - 0.15, to_y - 0.04, caption, ha="right", size=8)
