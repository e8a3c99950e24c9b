"""Alarms against labelled events: which were caught, how late, and which alarms were false."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from scipy.special import gammaincinv

from suffrage.applying.agreement import Agreement, subject_of
from suffrage.signal.labels import NEAR, Label, label_of
from suffrage.signal.recipe import ONE_STRIKE, Recipe

Place = tuple[str, float]  # a file's name, and a time in it


def poisson_interval(count: int) -> tuple[float, float]:
    """Garwood's exact 95% interval for the mean of a count."""
    return float(gammaincinv(count, 0.025)) if count else 0.0, float(gammaincinv(count + 1, 0.975))


def _events(labels: Sequence[Label], times: Sequence[float], among: int, quiet_time: float) -> list[Label]:
    """Join labels of one subject, unless `among` impacts or a quiet spell lie between, which would end any alarm."""
    if among == 1:
        return list(labels)
    events, latest = list[Label](), dict[str, int]()
    for label in labels:
        if (at := latest.get(label.text)) is not None:
            between = times[bisect_right(times, events[at].end + NEAR) : bisect_left(times, label.start - NEAR)]
            gaps = (later - time for time, later in pairwise([events[at].end, *between, label.start]))
            if len(between) < among and max(gaps) <= quiet_time:
                events[at] = replace(events[at], end=max(events[at].end, label.end))
                continue
        latest[label.text] = len(events)
        events.append(label)
    return events


@dataclass
class EventTally:
    """Sums over recordings. With no `positive` class, each class has events of its own.

    `delays` has the seconds from the start of each caught event to its alarm. Of the `harmless` impacts, which lie in
    no event, `under_alarm` came while an alarm was on: one that never ends is only one false alarm.
    """

    positive: Sequence[str]
    agree: tuple[int, int] = ONE_STRIKE
    quiet_time: float = Recipe.quiet_time
    seconds: float = 0.0
    delays: list[float] = field(default_factory=list)
    missed: list[Place] = field(default_factory=list)
    false_alarms: list[Place] = field(default_factory=list)
    harmless: int = 0
    under_alarm: int = 0

    @property
    def caught_and_total(self) -> tuple[int, int]:
        return len(self.delays), len(self.delays) + len(self.missed)

    def add(self, file: str, impacts: Sequence[tuple[float, str]], labels: Sequence[Label], seconds: float) -> None:
        """Count a recording, from its impacts' times and predicted classes and its labels, both in order of time."""
        wanted = [replace(one, text=subject) for one in labels if (subject := subject_of(one.text, self.positive))]
        events = _events(wanted, [time for time, _ in impacts], self.agree[1], self.quiet_time)
        agreement, caught = Agreement(self.agree, self.positive, self.quiet_time), dict[Label, float]()
        for time, name in impacts:
            agreement.wait_until(time)
            before = agreement.current
            agreement.push(time, name)
            alarm, near = agreement.current, [event for event in events if event.distance(time) <= NEAR]
            if not near:
                self.harmless += 1
                self.under_alarm += alarm is not None
            if event := label_of(time, [event for event in near if event.text == alarm]):
                caught.setdefault(event, max(0.0, time - event.start))
            elif alarm is not None and (alarm != before or self.agree == ONE_STRIKE):
                self.false_alarms.append((file, time))
        self.seconds += seconds
        self.delays += caught.values()
        self.missed += [(file, event.start) for event in events if event not in caught]
