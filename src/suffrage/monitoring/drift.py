"""Whether a batch of rows, taken as a whole, is spread as the training rows were."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import bdtr, ndtr

from suffrage.data.columns import Array, Column
from suffrage.data.weighing import Weighing
from suffrage.errors import listed
from suffrage.model.conditions import quoted
from suffrage.model.data import ModelData
from suffrage.model.histograms import LEAST_SHARE, Histogram
from suffrage.model.seen import Answers, Seen
from suffrage.model.signatures import Signature
from suffrage.model.thresholds import threshold_text
from suffrage.monitoring.summary import SCORE, answers_of

LEAST_INDEX = 0.1  # by custom, a population stability index under this is no change worth a look
FALSE_NOTES = 0.01  # the most that a batch from training's own source should risk a note, over all columns
LEAST_ROWS = 5  # a category with fewer training rows says too little about its own share
MOST_SKEW = 0.1  # of a mean rank, for it to count as normally distributed
MOST_NAMED = 3


def _with_outer_bins(histogram: Histogram, seen: Seen, column: Column) -> Histogram:
    """Add an empty bin on each side of training's range, or a column of mostly zeros could never be seen to fall."""
    edges, counts = histogram.edges, histogram.counts
    if edges is None or column.binary or not sum(counts):
        return histogram
    low, high = min((seen.low, *seen.codes)), max((seen.high, *seen.codes))
    if not edges or edges[0] >= low:
        edges, counts = (math.nextafter(low, -math.inf), *edges), (0, *counts)
    if edges[-1] < high:
        edges, counts = (*edges, high), (*counts, 0)
    unweighted = histogram.unweighted and _with_outer_bins(histogram.unweighted, seen, column)
    return replace(histogram, edges=edges, counts=counts, unweighted=unweighted)


def stability_index(before: Array, after: Array) -> float:
    """Return the population stability index of two counts by bin. An empty bin counts as half a row."""
    is_used = before + after > 0
    old, new = (np.maximum(counts[is_used], 0.5) / counts.sum() for counts in (before, after))
    return float(np.sum((new - old) * np.log(new / old)))


def _chance_of_counts(counts: Array, n: int, shares: Array) -> Array:
    """Give each count's two-sided binomial p-value."""
    return np.asarray(2 * np.minimum(bdtr(counts, n, shares), bdtr(n - counts, n, 1 - shares)))


def _chance_of_trend(sample: Array, pooled: Array) -> float:
    """Give the p-value of Wilcoxon's rank test on ordered bins, or 1 where its approximation would not hold."""
    n, total = sample.sum(), pooled.sum()
    if not 0 < n < total or np.count_nonzero(pooled) < 3:
        return 1.0
    ranks = (np.cumsum(pooled) - pooled / 2) / total - 0.5
    variance, third = (np.average(ranks**power, weights=pooled) for power in (2, 3))
    if abs(third) > MOST_SKEW * variance**1.5 * np.sqrt(min(n, total - n)):
        return 1.0
    spread = np.sqrt(variance * n * (total - n) / (total - 1))
    return float(2 * ndtr(-abs(np.sum(sample * ranks)) / spread))


def _parts(histogram: Histogram, is_rare: Array) -> Array:
    """Count the rows in each part that is tested: each bin, the rare ones together, and the gaps."""
    counts = np.array(histogram.counts)
    return np.append(np.where(is_rare, 0, counts), [counts[is_rare].sum(), histogram.n_gaps])


def _chance(before: Array, after: Array, is_ordered: bool) -> float:
    """Bound how often two samples from one source differ so much, in any part or else in their mean rank."""
    sample, pooled = min(before, after, key=np.sum), before + after
    counts, totals = sample[pooled > 0], pooled[pooled > 0]
    if is_ordered:  # a shift shows best in all the rows up to an edge
        counts, totals = np.append(counts, sample[:-2].cumsum()[1:-1]), np.append(totals, pooled[:-2].cumsum()[1:-1])
    chances = _chance_of_counts(counts, int(sample.sum()), totals / pooled.sum())
    by_part = float(chances.min()) * (len(chances) if len(chances) > 2 else 1)
    return 2 * min(by_part, _chance_of_trend(sample[:-2], pooled[:-2])) if is_ordered else by_part


def _largest_move(before: Array, after: Array, edges: Sequence[float] | None, column: Column) -> str:
    """Say which share of the rows changed most."""
    moves = np.column_stack([before / before.sum(), after / after.sum()])
    if edges is None:
        names = [*map(quoted, column.values), "unseen", "rare or unseen", "missing"]
    else:
        names, above = ["missing"], moves[-3:0:-1].cumsum(axis=0)[::-1]
        names += ["1" if column.binary else f"above {threshold_text(edge, column)}" for edge in edges]
        if edges and not before[0]:
            names[1], above[0] = f"below {threshold_text(math.nextafter(edges[0], math.inf) + 0.0, column)}", moves[0]
        moves = np.vstack([moves[-1], above])
    at = int(np.abs(moves[:, 1] - moves[:, 0]).round(9).argmax())
    return f"the share that is {names[at]} went from {moves[at, 0]:.0%} to {moves[at, 1]:.0%}"


def _index_of_change(counts: Sequence[Array], worths: Sequence[float], n_tests: int, *, is_ordered: bool) -> float:
    """Give the index of a change that is large enough to matter, and too large to be chance, or else 0."""
    before, after = (np.rint(own * worth).astype(np.int64) for own, worth in zip(counts, worths, strict=True))
    if not (before.any() and after.any()) or (index := stability_index(*counts)) < LEAST_INDEX:
        return 0.0
    return index if _chance(before, after, is_ordered) * n_tests <= FALSE_NOTES else 0.0


def _move(old: Histogram, new: Histogram, column: Column, n_tests: int) -> tuple[float, str] | None:
    """Give the index and the words for a change. That of a code comes first, since a bin may hide it among amounts."""
    worths, moves = (old.row_worth, new.row_worth), []
    for (code, n_old), (_, n_new) in zip(old.codes, new.codes, strict=True):
        counts = [np.array([n, max(0, own.n_rows - n)]) for n, own in ((n_old, old), (n_new, new))]
        if index := _index_of_change(counts, worths, n_tests, is_ordered=False):
            shares = f"from {n_old / old.n_rows:.0%} to {n_new / new.n_rows:.0%}"
            moves.append((index, f"the share that is {threshold_text(code, column)} went {shares}"))
    is_rare = np.less(old.counts, max(LEAST_ROWS, LEAST_SHARE * old.n_rows)) & (old.edges is None)
    before, after = _parts(old, is_rare), _parts(new, is_rare)
    of_bins = _index_of_change([before, after], worths, n_tests, is_ordered=len(old.edges or ()) > 1)
    if of_bins > 2 * max(moves, default=(0.0, ""))[0]:  # more has moved than the codes explain
        moves = [(of_bins, _largest_move(before, after, old.edges, column) if column is not SCORE else "")]
    if not moves:
        return None
    index, words = max(moves)
    name = SCORE.name if column is SCORE else repr(column.name)
    return index, f"{name} ({words}{', ' if words else ''}PSI {index:.2f})"


def _drift_of(
    old: Histogram, new: Histogram, column: Column, n_tests: int, weighing: Weighing
) -> tuple[float, str] | None:
    """Compare a batch with training, allowing for the groups and the weights that the batch does not state."""
    if weighing.groups is None:
        new = replace(new, design_effect=old.design_effect)
    # Rows without weights may be drawn as training's were, or from the population that its weights stand for.
    if old.unweighted and not weighing.is_weighted and not _move(old.unweighted, new, column, n_tests):
        return None
    return _move(old, new, column, n_tests)


def _effect(old: Answers, new: Answers, positive: Sequence[int], classes: Sequence[object]) -> str:
    """Say how the share of flagged rows changed. With no positive class, take the class that gained most."""
    before, after = (np.divide(one.predicted, sum(one.predicted)) for one in (old, new))
    watched = list(positive) or [int(before.argmin() if len(classes) == 2 else (after - before).argmax())]
    name = "flagged" if positive else f"predicted as {quoted(classes[watched[0]])}"
    start, end = (f"{shares[watched].sum():.0%}" for shares in (before, after))
    return f"the share {name} " + (f"stayed at {end}" if start == end else f"went from {start} to {end}")


def drift_note(model: ModelData, matrix: Array, probabilities: Array, weighing: Weighing) -> str:
    """Name in one line what moved in the model's columns and in its score, or give an empty text."""
    # The impacts of one recording are alike, and are no sample of training's source.
    if model.recipe or any(isinstance(formula, Signature) for formula in model.formulas):
        return ""
    compared = [seen for seen in model.seen if seen.histogram and seen.column < len(model.columns)]
    n_tests, moves = sum(1 + len(seen.codes) for seen in compared) + 1, []
    for seen in compared:
        assert seen.histogram is not None
        old = _with_outer_bins(seen.histogram, seen, column := model.columns[seen.column])
        if move := _drift_of(old, old.of(matrix[:, seen.column], weighing), column, n_tests, weighing):
            moves.append(move)
    names = [text for _, text in sorted(moves, reverse=True)]
    moved, effect = [listed(names, MOST_NAMED)] if names else [], ""
    if before := model.answers:
        after = answers_of(probabilities, model.decide(probabilities), weighing, before)
        if of_score := _drift_of(before.scores, after.scores, SCORE, n_tests, weighing):
            moved.append(of_score[1])
        if moved:
            effect = f"; {_effect(before, after, model.positive, model.class_names)}"
    return f"these rows have drifted from training's in {', and in '.join(moved)}{effect}" if moved else ""
