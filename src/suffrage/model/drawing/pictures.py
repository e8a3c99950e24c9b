"""Choosing the picture for each kind of model, and laying out the boxes of lists and trees."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import fill

import numpy as np

from suffrage.data.columns import Column
from suffrage.errors import UserError
from suffrage.model.conditions import conjunction_text
from suffrage.model.data import ModelData
from suffrage.model.deciding_rules import deciding_lines
from suffrage.model.description import description_of
from suffrage.model.drawing import YES_NO, Box, draw_boxes, draw_tree, tree_of_boxes
from suffrage.model.drawing.ramps import draw_rules
from suffrage.model.drawing.scorecard import draw_scorecard
from suffrage.model.drawing.signatures import draw_signatures
from suffrage.model.fuzzy_rules import FuzzyRules
from suffrage.model.fuzzy_tree import FuzzyLeaf, FuzzyTree
from suffrage.model.kinds import Drawable
from suffrage.model.outcomes import Outcome
from suffrage.model.rule_list import RuleList
from suffrage.model.scorecard import Scorecard
from suffrage.model.signatures import Signature
from suffrage.model.tree import Tree

MOST_RULES = 300


def _outcome_box(outcome: Outcome, classes: Sequence[object]) -> Box:
    return Box(f"{classes[outcome.label]}\n{outcome.support_text()[1:-1]}", outcome.label)


def _list_boxes(rules: RuleList, columns: Sequence[Column], classes: Sequence[object]) -> Box:
    *outcomes, rest = (_outcome_box(outcome, classes) for outcome in rules.outcomes)
    rest.row = len(outcomes)
    for row, outcome in reversed(list(enumerate(outcomes))):
        outcome.column, outcome.row = 1, row
        test = fill(conjunction_text(rules.rules[row], columns), 52, break_on_hyphens=False)
        rest = Box(test, None, [("yes", outcome), ("no", rest)], 0, row)
    return rest


def _tree_boxes(tree: Tree, columns: Sequence[Column], classes: Sequence[object]) -> Box:
    leaves = (_outcome_box(outcome, classes) for outcome in tree.outcomes)
    boxes = [(Box(node.text(columns[node.column])), YES_NO) if node else (next(leaves), ()) for node in tree.nodes]
    return tree_of_boxes(boxes)


def _fuzzy_tree_boxes(tree: FuzzyTree, columns: Sequence[Column], classes: Sequence[object]) -> Box:
    boxes: list[tuple[Box, list[str]]] = []
    for node in tree.nodes:
        if isinstance(node, FuzzyLeaf):
            label = int(np.argmax(node.weights))
            boxes.append((Box(f"{classes[label]}\nsupport {sum(node.weights):.1f}", label), []))
        else:
            column = columns[node.column]
            boxes.append((Box(column.name), [node.branch_text(i, column) for i in range(node.n_branches)]))
    return tree_of_boxes(boxes)


def draw_model(model: ModelData, path: Path, title: str) -> None:
    structure, columns, classes = model.structure, model.all_columns, model.class_names
    if signatures := [formula for formula in model.formulas if isinstance(formula, Signature)]:
        tested = [columns[at].name for at in sorted(model.tested)]
        return draw_signatures(path, f"{title}\n{description_of(model)}".strip(), signatures, tested)
    title = "\n".join([title, *(formula.text(model.columns) for formula in model.formulas)]).strip()
    if isinstance(structure, Drawable):
        structure.draw(path, columns, classes, title)
    elif model.n_rules_ > MOST_RULES:
        raise UserError(f"{model.n_rules_} rules is past the limit of {MOST_RULES} for a picture; read it as text")
    elif isinstance(structure, RuleList):
        draw_boxes(_list_boxes(structure, columns, classes), path, title)
    elif isinstance(structure, Tree):
        draw_tree(_tree_boxes(structure, columns, classes), path, title)
    elif isinstance(structure, FuzzyTree):
        draw_tree(_fuzzy_tree_boxes(structure, columns, classes), path, title)
    elif isinstance(structure, FuzzyRules):
        draw_rules(model.records, structure.ramps(), path, columns, classes, title)
    elif isinstance(structure, Scorecard):
        above = [*title.splitlines(), *deciding_lines(structure.deciding, columns, classes), structure.heading(classes)]
        below = [structure.threshold.text(classes)] if structure.threshold else []
        draw_scorecard(structure.lines, path, columns, model.seen, above, below)
    else:
        raise UserError(f"a {type(structure).__name__} has no picture; read it as text")
