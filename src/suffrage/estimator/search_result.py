"""What a search hands on to the later steps of a fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from suffrage.model.kinds import Structure

TradeOff = list[tuple[float, float]]  # pairs of held-out recall and false-alarm rate


@dataclass(frozen=True)
class SearchResult:
    """The `structure` to predict with, any `front` of other sizes, and what other recalls would cost.

    Few users look at the front, so it may be a function that finishes the structures when they are asked for.
    """

    structure: Structure
    front: Sequence[Structure] | Callable[[], Sequence[Structure]] = ()
    trade_off: TradeOff = field(default_factory=list)

    @cached_property
    def finished_front(self) -> Sequence[Structure]:
        return self.front() if callable(self.front) else self.front

    @classmethod
    def of(cls, learnt: "Structure | SearchResult") -> "SearchResult":
        """A learner that has no front returns its structure alone."""
        return learnt if isinstance(learnt, SearchResult) else cls(learnt)
