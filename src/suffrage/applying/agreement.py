"""Alarms that wait until K of the last N impacts agree."""

from collections import Counter, deque
from collections.abc import Sequence

from suffrage.errors import listed


def subject_of(name: str, positive: Sequence[str]) -> str | None:
    """What an impact of this class is evidence of. The positive classes count as one, and the rest for nothing."""
    if not positive:
        return name
    return listed(positive) if name in positive else None


class Agreement:
    """`current` is the commonest subject among the last N impacts if it has K of them, and otherwise None."""

    def __init__(self, agree: tuple[int, int], positive: Sequence[str]) -> None:
        self.needed, self.among = agree
        self.current: str | None = None
        self._positive = positive
        self._recent = deque[str | None](maxlen=self.among)

    def push(self, name: str) -> None:
        self._recent.append(subject_of(name, self._positive))
        votes = Counter(subject for subject in reversed(self._recent) if subject is not None)
        # A tie does not end an event.
        leader = max(votes, key=lambda subject: (votes[subject], subject == self.current), default=None)
        self.current = leader if leader is not None and votes[leader] >= self.needed else None

    def evidence(self, subject: str) -> str:
        return f"{self._recent.count(subject)} of the last {len(self._recent)} impacts"
