"""From a population of single rules to a classifier."""

from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array
from suffrage.estimator.training import Training
from suffrage.fitness.bitsets import Rows
from suffrage.fitness.coverage import take_new_rows
from suffrage.fitness.rule_scores import confusion_counts, laplace
from suffrage.model.conditions import first_match
from suffrage.model.outcomes import count_classes, make_outcome
from suffrage.model.rule_list import RuleList
from suffrage.model.tidy import tidy
from suffrage.operators.individuals import Population, labels_of
from suffrage.rules.bit_space import BitSpace


@dataclass(frozen=True)
class RuleOrder:
    """The positions of the rules that are `kept`, in deciding order, and the class for all other rows."""

    kept: list[int]
    default: int
    accuracy: float


def rank_rules(covers: Array, labels: Array, rows: Rows, *, ordered: bool = False) -> RuleOrder:
    """Keep the rules that add coverage: most precise first by Laplace's estimate, unless `ordered`."""
    order = np.arange(len(covers))
    if not ordered:
        order = np.argsort(-laplace(*confusion_counts(rows.count(covers), labels, rows.totals)), kind="stable")
    left, taken = rows.everyone.copy(), np.zeros(len(covers), dtype=np.int64)
    take_new_rows(covers, labels, order, rows.starts, left, taken)
    kept = order[taken[order] > 0].tolist()
    rest = rows.count(left[None])[0]
    default = int(rest.argmax() if rest.any() else labels[kept[-1]])
    return RuleOrder(kept, default, float((taken.sum() + rest[default]) / len(rows.y)))


def cover_diversity(covers: Array) -> float:
    """The chance that a row which one rule covers is not covered by another rule, drawn at random."""
    coverers = np.unpackbits(covers.view(np.uint8), axis=1).sum(axis=0, dtype=np.int32).astype(float)
    pairs = coverers.sum() * (len(covers) - 1)
    return float(1 - coverers @ (coverers - 1) / pairs) if pairs else 0.0


def population_figures(rules: Population, space: BitSpace, *, ordered: bool = False) -> dict[str, float]:
    """For the logbook: the accuracy of the list that the rules stand for, and their diversity."""
    covers, labels, rows = space.cover(rules), labels_of(rules), space.rows
    # A row counts as covered only by a rule of its own class.
    covered, present = 0, np.unique(labels)
    for label in present:
        own = covers[labels == label, rows.starts[label] : rows.starts[label + 1]]
        covered += int(np.bitwise_count(np.bitwise_or.reduce(own)).sum())
    return {
        "train_accuracy": rank_rules(covers, labels, rows, ordered=ordered).accuracy,
        "distinct_rules": len({(rule.label, bytes(rule)) for rule in rules}),
        "cover_diversity": cover_diversity(covers),
        "classes_represented": len(present),
        "share_covered": covered / len(rows.y),
    }


def assemble(rules: Population, space: BitSpace, training: Training, *, ordered: bool = False) -> RuleList:
    """The rule list that a population of bit strings stands for."""
    order = rank_rules(space.cover(rules), labels_of(rules), space.rows, ordered=ordered)
    kept = [rules[position] for position in order.kept]
    conjunctions, labels = tidy(
        [space.decode(rule) for rule in kept], [*(rule.label for rule in kept), order.default], training.matrix
    )
    fired = first_match(conjunctions, training.matrix)
    counts = count_classes(fired, training.y, len(labels), training.n_classes)
    return RuleList(tuple(conjunctions), tuple(map(make_outcome, labels, counts)))
