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
    """`current` is the commonest subject among the last N impacts if it has K of them, and otherwise None.

    The votes expire at the time `expiry`, which is `quiet_time` seconds after the latest impact.
    """

    def __init__(self, agree: tuple[int, int], positive: Sequence[str], quiet_time: float) -> None:
        self.needed, self.among = agree
        self.current: str | None = None
        self.expiry = 0.0
        self._positive, self._quiet_time = positive, quiet_time
        self._recent = deque[str | None](maxlen=self.among)

    def wait_until(self, time: float) -> None:
        """Let time pass with no impact."""
        if time > self.expiry:
            self._recent.clear()
            self.current = None

    def push(self, time: float, name: str) -> None:
        """Count an impact of this class."""
        self.wait_until(time)
        self.expiry = time + self._quiet_time
        self._recent.append(subject_of(name, self._positive))
        votes = Counter(subject for subject in reversed(self._recent) if subject is not None)
        # A tie does not end an event.
        leader = max(votes, key=lambda subject: (votes[subject], subject == self.current), default=None)
        self.current = leader if leader is not None and votes[leader] >= self.needed else None

    def evidence(self, subject: str) -> str:
        return f"{self._recent.count(subject)} of the last {len(self._recent)} impacts"
