from dataclasses import replace
from xml.etree import ElementTree

from suffrage import read_table
from suffrage.learners import find_learner
from suffrage.model.drawing import WIDEST


def drawn(method, table, path, **params):
    data = read_table(table)
    model = find_learner(method)(**params).fit(data.X, data.y).model_
    return model, *picture(model, path)


def picture(model, path):
    model.draw(path)
    root = ElementTree.parse(path).getroot()
    return float(root.get("width").removesuffix("pt")), list(root.itertext())


def test_a_small_tree_is_boxes_and_arrows(tmp_path):
    _, _, texts = drawn("cart", "iris", tmp_path / "m.svg", max_depth=2)
    assert texts.count("yes") == 2


def test_a_large_tree_is_an_outline_with_a_line_for_each_node(tmp_path):
    model, width, texts = drawn("cart", "segment-challenge", tmp_path / "m.svg", max_depth=12)
    assert width <= WIDEST
    assert sum(text.startswith("yes: ") for text in texts) == model.n_conditions_
    assert sum(text.startswith("no: ") for text in texts) == model.n_conditions_


def test_a_fuzzy_trees_outline_has_a_line_for_each_leaf(tmp_path):
    model, width, texts = drawn("soft-tree", "segment-test", tmp_path / "m.svg")
    assert width <= WIDEST
    assert sum("(support" in text for text in texts) == model.n_rules_


def test_a_long_fuzzy_rule_is_wrapped(tmp_path):
    model, _, _ = drawn("fuzzy-rules", "iris", tmp_path / "m.svg", generations=2, random_state=0)
    condition = next(condition for rule in model.structure.rules for condition in rule.conditions)
    long_rule = replace(model.structure.rules[0], conditions=(condition,) * 5)
    width, texts = picture(replace(model, structure=replace(model.structure, rules=(long_rule,))), tmp_path / "m.svg")
    assert width <= WIDEST
    assert texts.count("AND") == 4
