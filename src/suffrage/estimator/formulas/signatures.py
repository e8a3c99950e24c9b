"""Learning each class's spectral signature, by linear discriminant analysis with a shrunk covariance."""

import re
from collections.abc import Sequence

import numpy as np

from suffrage.data.columns import Array, Column, category_text
from suffrage.estimator.formulas.tuning import FORMULA
from suffrage.estimator.training import Training
from suffrage.fitness.arithmetic import exps, inner, inverse, logs, product
from suffrage.model.signatures import Signature, WeightCurves

FEWEST_BANDS = 16
_BAND = re.compile(r"(?:ringing|spectrum)_(\d+)hz_db")  # Version 2 of the features had the second name.


def spectrum_bands(columns: Sequence[Column]) -> dict[int, float]:
    """The positions of the columns that make up a recording's spectrum, with their frequencies."""
    found = ((at, _BAND.fullmatch(column.name)) for at, column in enumerate(columns) if not column.nominal)
    bands = {at: float(name[1]) for at, name in found if name}
    return bands if len(bands) >= FEWEST_BANDS else {}


def _shrinkage(centred: Array, covariance: Array) -> float:
    """Estimate how far to shrink the covariance towards a multiple of the identity (Ledoit and Wolf 2004)."""
    noise = (np.mean((centred**2).sum(axis=1) ** 2) - (covariance**2).sum()) / len(centred)
    distance = ((covariance - covariance.diagonal().mean() * np.eye(len(covariance))) ** 2).sum()
    return float(min(noise / distance, 1)) if distance else 0.0


def _tone_covariance(hertz: Array) -> Array:
    """Return the covariance that random smooth changes of tone add to the bands, which are in dB less their mean.

    Adding it to that of the rows does what endless augmented rows would do. One change is smooth over octaves, and
    another over hertz, since half of the bands lie in the top octave, where microphones differ most.
    """
    octaves = logs(np.maximum(hertz, 1)) / logs(np.array([2.0]))
    scales = (octaves / FORMULA.tone_octaves, hertz / np.ptp(hertz) / FORMULA.tone_share)
    covariance = FORMULA.tone_db**2 * np.sum([exps(-0.5 * (at[:, None] - at) ** 2) for at in scales], axis=0)
    by_band = covariance.mean(axis=0)
    return np.asarray(covariance - by_band - by_band[:, None] + by_band.mean())


def _class_means(spectra: Array, y: Array, n_classes: int) -> Array:
    return np.array([(spectra[y == label] if label in y else spectra).mean(axis=0) for label in range(n_classes)])


def _discriminants(spectra: Array, y: Array, n_classes: int, n_variants: int, tone: Array) -> tuple[Array, Array]:
    """Weights and offsets by class. The classes count as equally likely, and the rules add the rest."""
    overall, means = spectra.mean(axis=0), _class_means(spectra, y, n_classes)
    scatter = spectra - means[y]
    spread = np.maximum(scatter.std(axis=0), 1e-3)
    standard = scatter / spread
    covariance = inner(standard.T, standard.T, is_symmetric=True) / len(y)
    # Ledoit and Wolf's estimate takes the rows for independent, and a row's variants are not.
    shrinkage = np.clip(n_variants * _shrinkage(standard, covariance), FORMULA.least_shrinkage, FORMULA.most_shrinkage)
    correlations = (1 - shrinkage) * covariance + shrinkage * np.eye(len(spread)) + tone / np.outer(spread, spread)
    weights = product((means - overall) / spread, inverse(correlations)) / spread
    return weights, -(weights * (means + overall)).sum(axis=1) / 2


def _rounded(values: Array) -> tuple[float, ...]:
    return tuple(float(f"{value:.5g}") for value in values)


def learn_signatures(training: Training, bands: dict[int, float], seed: int) -> tuple[list[Signature], Array]:
    """The signatures, and their value on each training row from a fit that did not see the row or its group.

    Rules that were fitted on a signature's own training scores would trust it too much.
    """
    named = training.merged_from or training  # an alarm's harmless parts still ring each in its own way
    spectra, y, n_classes = training.matrix[:, list(bands)], named.y, named.n_classes
    if np.isnan(spectra).any():
        return [], np.empty((len(y), 0))
    scores = np.empty((len(y), n_classes))
    splits = training.plan(y).folds_of_every_row(FORMULA.signature_folds, seed)
    if not splits:
        return [], np.empty((len(y), 0))
    # Without augmented rows, the microphone is taken to stay as it is.
    tone = _tone_covariance(np.array(list(bands.values()))) if training.n_variants > 1 else np.zeros(1)
    for train, test in (map(training.with_variants_of, split) for split in splits):
        weights, offsets = _discriminants(spectra[train], y[train], n_classes, training.n_variants, tone)
        scores[test] = inner(spectra[test], weights) + offsets
    leads = np.column_stack([scores[:, k] - np.delete(scores, k, axis=1).max(axis=1) for k in range(n_classes)])
    scale = float(leads.std()) or 1.0  # so that thresholds are small numbers
    weights, offsets = _discriminants(spectra, y, n_classes, training.n_variants, tone)
    originals = slice(training.n_originals)
    means = _class_means(spectra[originals], y[originals], n_classes).round(1)
    names = tuple(map(category_text, named.classes))
    curves = WeightCurves(
        tuple(bands),
        tuple(bands.values()),
        names,
        tuple(map(_rounded, weights / scale)),
        _rounded(offsets / scale),
        tuple(map(_rounded, means)),
    )
    # An alarm needs only its own classes' signatures, and of two classes one is the other's opposite.
    alarming = np.unique(y[np.isin(training.y, training.positive)]).tolist()
    labels = alarming or ([1] if n_classes == 2 else list(range(n_classes)))
    return [Signature(f"sounds like {names[k]}", k, curves) for k in labels], leads[:, labels] / scale
