"""Filling a toolbox's slots by name, or with the user's own callables."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle
from numbers import Real
from types import CellType, FunctionType
from typing import Any

import numpy as np
from deap import base, tools

from suffrage.budget import BudgetSpent
from suffrage.errors import UserError, listed, unknown
from suffrage.operators.crossover import one_point, uniform
from suffrage.operators.individuals import clone
from suffrage.operators.selection import everyone, lexicase, roulette, select_on_positive_fitness, tournament
from suffrage.operators.survival import crowding, elitism, truncation

Operator = Callable[..., Any]

SELECTIONS: dict[str, Operator] = {
    "roulette": roulette,
    "tournament": tournament,
    "lexicase": lexicase,
    "random": everyone,
}
CROSSOVERS: dict[str, Operator] = {"uniform": uniform, "one-point": one_point}
SURVIVALS: dict[str, Operator] = {"elitism": elitism, "crowding": crowding, "truncation": truncation}
_ARGUMENTS = {
    "init": ("n",),
    "select": ("population", "k"),
    "mate": ("first", "second"),
    "mutate": ("individual",),
    "fitness": ("tp", "fp", "fn", "tn"),
    "survive": ("parents", "children"),
    "niching": ("parents", "children"),
}
UNDEFINED_COST = 1e6
_PROGRESS = ("generation", "logbook")
_DEAP_WHEELS = {"selRoulette", "selStochasticUniversalSampling"}


def new_toolbox() -> Any:
    """A toolbox with a fast `clone`, for individuals whose genes are immutable."""
    toolbox = base.Toolbox()
    toolbox.register("clone", clone)
    toolbox.logbook = tools.Logbook()
    return toolbox


def operator_name(operator: Any) -> str:
    if isinstance(operator, partial):
        return operator_name(operator.func)
    return getattr(operator, "__name__", repr(operator))


def is_custom(choice: Any) -> bool:
    return is_custom(choice["call"]) if isinstance(choice, Mapping) and "call" in choice else callable(choice)


@dataclass(frozen=True)
class Slots:
    """A learner's operators by slot and name, and the names of what an operator may ask it for.

    A choice is a name, a callable, or {"call": either, ...arguments}.
    """

    named: Mapping[str, Mapping[str, Any]]
    offers: tuple[str, ...] = field(default=("rng", "space"))

    def find(self, slot: str, choice: Any) -> Any:
        """The chosen operator, with the user's arguments."""
        if isinstance(choice, Mapping) and "call" in choice:
            operator, arguments = self.find(slot, choice["call"]), {k: v for k, v in choice.items() if k != "call"}
            if arguments and not callable(operator):
                raise UserError(f"{slot} {choice['call']!r} takes no arguments")
            return partial(operator, **arguments) if arguments else operator
        if not callable(choice) and (not isinstance(choice, str) or choice not in self.named[slot]):
            raise unknown(f"{slot} operator for this learner", choice, self.named[slot])
        return choice if callable(choice) else self.named[slot][choice]

    def _offers(self, slot: str) -> tuple[str, ...]:
        return (*self.offers, *_PROGRESS, *["individual"] * (slot == "fitness"))

    def asks_for(self, slot: str, choice: Any, *names: str) -> bool:
        """Say whether the chosen operator has a parameter of one of these names, which the user has not filled."""
        operator = self.find(slot, choice)
        try:
            return callable(operator) and bool(_asked_for(operator, names))
        except ValueError:  # It has no signature, or does not take its table's arguments, which `check` reports.
            return False

    def has_moving_fitness(self, choices: Mapping[str, Any]) -> bool:
        """Say whether the fitness asks how far the search has come, so that an old score is worth nothing."""
        return "fitness" in self.named and self.asks_for("fitness", choices["fitness"], *_PROGRESS)

    def toolbox(
        self,
        choices: Mapping[str, Any],
        space: Any,
        rng: np.random.Generator,
        *,
        weights: Sequence[float] | None = None,
        several: bool = False,
        **offered: Any,
    ) -> Any:
        """Make a toolbox with each chosen operator under its slot's name. The learner adds `evaluate`.

        `init` is registered as `population`, and only a user's fitness as `fitness`: see `bind_fitness`.
        """
        toolbox = new_toolbox()
        toolbox.weights, toolbox.rescore = weights and tuple(weights), self.has_moving_fitness(choices)
        context = {"rng": rng, "space": space, "toolbox": toolbox, **offered}
        for slot, choice in choices.items():
            if slot != "fitness":
                if callable(operator := self.bind(slot, choice, context, space.fault)):
                    toolbox.register("population" if slot == "init" else slot, operator)
            elif is_custom(choice):
                toolbox.register(slot, self.bind_fitness(choice, context, several=several, weights=weights))
        if is_custom(choices["init"]):
            # Copies, since the user's individuals may have scores from another search.
            init = toolbox.population
            toolbox.register("population", lambda n: [space.individual(genes) for genes in init(n)])
        if is_custom(choices["mate"]):
            toolbox.register("mate", _if_long_enough(toolbox.mate))
        return toolbox

    def check(self, choices: Mapping[str, Any]) -> None:
        """Raise UserError for an unknown name, or for an operator that cannot be called as its slot is."""
        for slot in self.named:
            operator = self.find(slot, choices[slot])
            if is_custom(choices[slot]) or (callable(operator) and isinstance(choices[slot], Mapping)):
                try:
                    asked = dict.fromkeys(_asked_for(operator, self._offers(slot)))
                    inspect.signature(operator).bind(*_ARGUMENTS[slot], **asked)
                except (TypeError, ValueError) as error:
                    raise UserError(
                        f"{operator_name(operator)} does not fit as {slot} ({error}); it is called with "
                        f"{listed(_ARGUMENTS[slot])}, and may ask for {listed(self._offers(slot))}"
                    ) from None

    def bind(self, slot: str, choice: Any, context: Mapping[str, Any], fault: Callable[[Any], str]) -> Any:
        """The operator with what it asks for from `context`, whose "toolbox" tells how far the search has come.

        `fault(individual)` says what is wrong with one.
        """
        operator = self.find(slot, choice)
        if not callable(operator):
            return operator
        offered = {name: context[name] for name in _asked_for(operator, self.offers)}
        if not is_custom(choice):
            return partial(operator, **offered)
        guarded = _guarded(slot, _told_progress(partial(own_copy(operator), **offered), context["toolbox"]), fault)
        if slot != "select":
            return guarded
        return partial(select_on_positive_fitness, select=guarded, is_wheel=_is_wheel(operator))

    def bind_fitness(
        self, choice: Any, context: Mapping[str, Any], *, several: bool = False, weights: Sequence[float] | None = None
    ) -> Operator:
        """A function of TP, FP, FN, TN and the individual. Where it is undefined, as 0 / 0 is, it gives 0.

        It gives a tuple for more than one objective, if the learner can search for `several`. An objective whose weight
        is negative is minimised, so where that is undefined it gives UNDEFINED_COST instead.
        """
        operator = own_copy(self.find("fitness", choice))
        bound = partial(operator, **{name: context[name] for name in _asked_for(operator, self.offers)})
        told = _told_progress(bound, context["toolbox"])
        takes_individual = bool(_asked_for(operator, ("individual",)))

        undefined = [UNDEFINED_COST if weight < 0 else 0.0 for weight in weights or (1,)]

        def fitness(tp: int, fp: int, fn: int, tn: int, individual: Any) -> Any:
            try:
                value = told(tp, fp, fn, tn, individual=individual) if takes_individual else told(tp, fp, fn, tn)
            except ZeroDivisionError:
                return undefined[0] if len(undefined) == 1 else tuple(undefined)
            numbers = np.ravel(value).tolist() if isinstance(value, np.ndarray | tuple | list) else [value]
            if len(numbers) > 1 and not several:
                raise UserError(
                    f"it returned {len(numbers)} numbers, and this learner searches for one; "
                    "combine them, or use suffrage-ga or threshold-tree"
                )
            if tp + fp == 0:
                numbers = [worst if number != number else number for number, worst in zip(numbers, cycle(undefined))]
            return numbers[0] if len(numbers) == 1 else tuple(numbers)

        fitness.__name__ = operator_name(operator)
        return _guarded("fitness", fitness, str)


def own_copy(operator: Any) -> Any:
    """A copy whose state starts as the user left it, so that no search inherits another's."""
    if isinstance(operator, FunctionType):
        return _with_new_cells(operator, {})
    if isinstance(operator, partial):
        keywords = {name: own_copy(value) if callable(value) else value for name, value in operator.keywords.items()}
        return partial(own_copy(operator.func), *operator.args, **keywords)
    try:
        return deepcopy(operator)
    except TypeError as error:
        raise UserError(f"each fit needs its own copy of {operator_name(operator)}, but {error}") from None


def _with_new_cells(function: Any, new_cells: dict[int, CellType]) -> Any:
    """A deep copy leaves a function alone, and with it any `nonlocal` variable. Functions may share such a cell."""
    if not isinstance(function, FunctionType) or not function.__closure__:
        return function
    for cell in function.__closure__:
        if id(cell) not in new_cells:
            new_cells[id(cell)] = CellType()
            new_cells[id(cell)].cell_contents = _with_new_cells(cell.cell_contents, new_cells)
    cells = tuple(new_cells[id(cell)] for cell in function.__closure__)
    twin = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, cells)
    twin.__kwdefaults__ = function.__kwdefaults__
    twin.__dict__.update(function.__dict__)
    return twin


def _is_wheel(operator: Operator) -> bool:
    """Whether it is one of DEAP's fitness-proportionate selections, or a function that calls one."""
    if isinstance(operator, partial):
        return _is_wheel(operator.func)
    called = operator.__code__.co_names if isinstance(operator, FunctionType) else ()
    return bool(_DEAP_WHEELS & {operator_name(operator), *called})


def _told_progress(operator: Operator, toolbox: Any) -> Operator:
    """Pass `generation` and `logbook` at each call, to an operator that asks for them."""
    if not (asked := _asked_for(operator, _PROGRESS)):
        return operator

    def call(*arguments: Any, **keywords: Any) -> Any:
        progress = {"generation": len(toolbox.logbook), "logbook": toolbox.logbook}
        return operator(*arguments, **keywords, **{name: progress[name] for name in asked})

    call.__name__ = operator_name(operator)
    return call


def _asked_for(operator: Operator, offers: tuple[str, ...]) -> list[str]:
    given = operator.keywords if isinstance(operator, partial) else {}
    return [name for name in inspect.signature(operator).parameters if name in offers and name not in given]


def _guarded(slot: str, operator: Operator, fault: Callable[[Any], str]) -> Operator:
    """Check what a user's operator returns, before it reaches kernels that trust their input."""
    name = f"the {slot} operator {operator_name(operator)}"

    def call(*arguments: Any) -> Any:
        try:
            result = operator(*arguments)
        except BudgetSpent:
            raise
        except UserError as error:
            raise UserError(f"{name} cannot be used: {error}") from error
        except Exception as error:
            raise UserError(f"{name} failed with {type(error).__name__}: {error}") from error
        if wrong := _what_is_wrong(slot, result, fault):
            raise UserError(f"{name} {wrong}")
        return result

    return call


def _what_is_wrong(slot: str, result: Any, fault: Callable[[Any], str]) -> str:
    if slot == "fitness":
        numbers = result if isinstance(result, tuple) and result else (result,)
        finite = all(isinstance(number, Real) and math.isfinite(number) for number in numbers)
        return "" if finite else f"returned {result!r}, not a finite number"
    count = {"mate": 2, "mutate": 1}.get(slot)
    if type(result) not in (tuple, list) or not result or len(result) != (count or len(result)):
        wanted = f"a tuple of {count}, as in DEAP" if count else "a list of individuals"
        return f"must return {wanted}, but returned {repr(result)[:40]}"
    for individual in result:
        if not hasattr(individual, "fitness"):
            remedy = "change the individual in place and return it" if count else "make one with space.individual"
            return f"returned a plain {type(individual).__name__}; {remedy}"
        if wrong := fault(individual):
            return f"returned an individual that {wrong}"
    return ""


def _if_long_enough(mate: Operator) -> Operator:
    """DEAP's point crossovers fail on a single gene, which a list or a tree that is still growing may have."""
    return lambda first, second: mate(first, second) if min(len(first), len(second)) > 1 else (first, second)
