"""Random scorecards, and a table with every kind of column to try them on."""

from dataclasses import replace

import numpy as np
import pandas as pd

from suffrage import WrittenRulesClassifier
from suffrage.data.columns import marked_if_binary
from suffrage.estimator.building import without_unused
from suffrage.model.conditions import OneOf, above
from suffrage.model.fuzzy_rules import DecisionThreshold, Ramp
from suffrage.model.purpose import Purpose
from suffrage.model.scorecard import Scorecard
from suffrage.model.scorecard_lines import Curve, Group, Groups, PointsRule
from suffrage.monitoring.summary import with_seen

JOBS = ["fixed", "part time", "a: +1", "x, y", "missing", "any other", "exactly", "10:30", "<5", "it's", "#1", "-2"]
DAY, NEW_YEAR = 86400.0, 1704067200.0


def table(seed=0, n=120, gaps=0.1):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": np.where(rng.random(n) < 0.1, 9999, rng.integers(-20, 200, n)).astype(float),
            "job": rng.permutation(np.resize(JOBS, n)),
            "rate: net %": rng.normal(size=n).round(2),
            "owner": rng.integers(0, 2, n).astype(float),
            "opened": pd.to_datetime(NEW_YEAR + rng.integers(0, 2400, n) * 3600, unit="s"),
            "where": rng.permutation(np.resize([f"state {number}" for number in range(30)], n)),
        }
    )
    return X.mask(rng.random(X.shape) < gaps), pd.Series(np.resize(["bad", "good"], n), name="Status")


def random_model(seed):
    """Return a model with a random scorecard, and the table that its support was counted on."""
    rng, (X, y) = np.random.default_rng(seed), table()
    names = ["income", "job", '"rate: net %"', "owner", "opened", "where"]
    text = f"IF {' AND '.join(f'{name} is missing' for name in names)} THEN bad\nELSE good"
    blank = WrittenRulesClassifier(text).fit(X, y).model_
    matrix = blank.encode(X)

    def points():
        return float(rng.integers(-20, 21) / 10)

    def curve(at, values, codes=()):
        chosen = np.sort(rng.choice(values, rng.integers(1, len(values) + 1), replace=False)).tolist()
        own = tuple((code, points()) for code in codes if rng.random() < 0.7)
        return Curve(at, tuple((value, points()) for value in chosen), own, points() if rng.random() < 0.5 else 0.0)

    def groups(at):
        sides = rng.integers(0, rng.integers(2, 6), len(blank.columns[at].values) + 1)
        members = [(np.flatnonzero(sides[:-1] == side).tolist(), bool(sides[-1] == side)) for side in np.unique(sides)]
        found = tuple(Group(tuple(values), points(), missing) for values, missing in members)
        return Groups(at, found[1:], found[0].points) if rng.random() < 0.5 else Groups(at, found)

    tests = [Ramp(0, 35.0, 20.0, 50.0), OneOf(1, (0, 3)), above(2, 0.5), Ramp(3, 0.0, 1.0, 1.0)]
    lines = [
        curve(0, [-10.0, 0.0, 7.0, 19.5, 60.0, 100.0, 130.0, 160.0, 190.0], [9999.0, 7.0]),
        groups(1),
        curve(2, [-1.5, 1e-05, 1.234]),
        Curve(3, ((0.0, points()), (1.0, points()))),
        curve(4, [NEW_YEAR + 5 * DAY, NEW_YEAR + 40.5 * DAY, NEW_YEAR + 80 * DAY + 61]),
        groups(5),
        *(PointsRule(tuple(tests[at] for at in rng.permutation(4)[:n]), points(), points()) for n in (2, 4)),
    ]
    card = Scorecard(
        int(rng.integers(2)), points(), tuple(lines[at] for at in rng.permutation(8)[: rng.integers(4, 9)])
    )
    alarm = int(rng.integers(2))
    if seed % 2:
        card = replace(card, label=alarm, threshold=DecisionThreshold(alarm, 0.3))
    if seed % 3 == 0:
        card = card.after([(above(2, 1.0),)], [0], np.zeros((1, 2), dtype=int))
    card = card.speaking_of(card.label)
    columns = tuple(map(marked_if_binary, blank.columns, matrix.T))
    model = replace(blank, columns=columns, structure=card.supported_by(matrix, (y == "good").to_numpy(int)))
    model = without_unused(with_seen(model, matrix, model.tested))
    if seed % 2:
        model = replace(model, purpose=Purpose((alarm,)), worst_case=tuple(sorted(model.tested))[::2])
    return model, X, y
