"""What a search hands on to the later steps of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from suffrage.model.kinds import Structure

TradeOff = list[tuple[float, float]]  # pairs of held-out recall and false-alarm rate


@dataclass(frozen=True)
class SearchResult:
    """The `structure` to predict with, any `front` of other sizes, and what other recalls would cost."""

    structure: Structure
    front: Sequence[Structure] = ()
    trade_off: TradeOff = field(default_factory=list)

    @classmethod
    def of(cls, learnt: "Structure | SearchResult") -> "SearchResult":
        """A learner that has no front returns its structure alone."""
        return learnt if isinstance(learnt, SearchResult) else cls(learnt)
