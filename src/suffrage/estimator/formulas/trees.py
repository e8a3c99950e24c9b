"""Genetic programming on small trees of + - * /, with DEAP's `gp`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from deap import gp

from suffrage.estimator.formulas.gains import Residuals
from suffrage.estimator.formulas.quantities import Quantities
from suffrage.model.formulas import Operand, Operation, Sign, Term, operands_of
from suffrage.operators.individuals import Fitness, Population
from suffrage.operators.slots import SELECTIONS, Slots, new_toolbox

MOST_NODES = 7  # four columns
SIGNS: dict[str, Sign] = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
Spelling = tuple[str, ...]  # a tree's nodes by name, which is quicker to compare than its term


class FormulaTree(gp.PrimitiveTree):  # type: ignore[misc]
    """An individual. A terminal's value is a column's position."""

    def __init__(self, nodes: Iterable[Any]) -> None:
        super().__init__(nodes)
        self.fitness = Fitness()

    def spelling(self) -> Spelling:
        return tuple(node.name for node in self)


class FormulaSpace:
    """`pset` is DEAP's set of the four operations and the columns."""

    def __init__(self, positions: Sequence[int], quantities: Quantities, residuals: Residuals) -> None:
        self.quantities, self.residuals = quantities, residuals
        self.pset = gp.PrimitiveSet("formula", 0)
        for name in SIGNS:
            self.pset.addPrimitive(getattr(np, name), 2, name)
        self._operations = {SIGNS[node.name]: node for node in self.pset.primitives[object]}
        self._terminals = {position: gp.Terminal(position, False, object) for position in positions}
        self.pset.terminals[object] += self._terminals.values()
        self.pset.terms_count = len(positions)
        self._sound: dict[Spelling, Term | None] = {}  # A small population meets the same trees again and again.

    def tree(self, term: Term) -> FormulaTree:
        if isinstance(term, Operation):
            return FormulaTree([self._operations[term.sign], *self.tree(term.left), *self.tree(term.right)])
        assert isinstance(term, Operand)
        return FormulaTree([self._terminals[term.column]])

    def term(self, tree: Sequence[Any]) -> Term:
        stack: list[Term] = []
        for node in reversed(tree):
            stack.append(Operation(SIGNS[node.name], stack.pop(), stack.pop()) if node.arity else Operand(node.value))
        return stack[0]

    def fitnesses(self, trees: Population) -> list[float]:
        """The gain less the price. A tree that is too large or makes no sense has none."""
        terms = list(map(self._sound_term, trees))
        gains = iter(self.residuals.net_gains([term for term in terms if term]).tolist())
        return [max(0.0, next(gains)) if term else 0.0 for term in terms]

    def _sound_term(self, tree: FormulaTree) -> Term | None:
        if (spelling := tree.spelling()) not in self._sound:
            term = self.term(tree)
            self._sound[spelling] = term if len(tree) <= MOST_NODES and self.quantities.makes_sense(term) else None
        return self._sound[spelling]

    def fault(self, tree: Any) -> str:
        sound = isinstance(tree, FormulaTree) and sum(node.arity for node in tree) == len(tree) - 1
        return "" if sound else "is not a whole tree of DEAP's gp"


def _sides(term: Term, signs: str) -> tuple[list[Term], list[Term]]:
    """List what a sum adds and what it subtracts or, with the `signs` "*/", a product's factors and its divisors."""
    if not (isinstance(term, Operation) and term.sign in signs):
        return [term], []
    left, right = _sides(term.left, signs), _sides(term.right, signs)
    if term.sign != signs[0]:
        right = right[1], right[0]
    return left[0] + right[0], left[1] + right[1]


def tidied(term: Term) -> Term:
    """Write a tree as a person would: `a / (b / c) / d` as `a * c / (b * d)`, and `c - (b - a)` as `a + c - b`."""
    if not isinstance(term, Operation):
        return term
    sides = _sides(term, "+-" if term.sign in "+-" else "*/")
    first, second = (sorted(map(tidied, side), key=lambda part: min(operands_of(part))) for side in sides)
    if term.sign in "+-":
        return reduce(partial(Operation, "-"), second, reduce(partial(Operation, "+"), first))
    products = [reduce(partial(Operation, "*"), side) for side in (first, second) if side]
    return reduce(partial(Operation, "/"), products)


def extend_or_replace(tree: FormulaTree, *, space: FormulaSpace, rng: np.random.Generator) -> tuple[FormulaTree]:
    """Mostly combine a subtree with one more column. Otherwise replace a node, or shrink the tree."""
    choice = rng.random()
    if choice < 0.6 and len(tree) < MOST_NODES:
        gp.mutInsert(tree, space.pset)
    elif choice < 0.9:
        gp.mutNodeReplacement(tree, space.pset)
    else:
        gp.mutShrink(tree)
    return (tree,)


SLOTS = Slots(
    {
        # A formula predicts no row, so lexicase has no cases.
        "select": {name: select for name, select in SELECTIONS.items() if name != "lexicase"},
        "mate": {"subtree": gp.cxOnePoint},
        "mutate": {"extend-or-replace": extend_or_replace},
    }
)


def formula_toolbox(space: FormulaSpace, rng: np.random.Generator, choices: Mapping[str, Any]) -> Any:
    toolbox = new_toolbox()
    context = {"rng": rng, "space": space, "toolbox": toolbox}
    bind: Callable[..., Any] = partial(SLOTS.bind, context=context, fault=space.fault)

    def survive(parents: Population, children: Population) -> Population:
        distinct = {tree.spelling(): tree for tree in (*children, *parents)}
        return sorted(distinct.values(), key=lambda tree: -tree.fitness.values[0])[: len(parents)]

    toolbox.register("evaluate", space.fitnesses)
    toolbox.register("survive", survive)
    for slot in SLOTS.named:
        toolbox.register(slot, bind(slot, choices[slot]))
    return toolbox
