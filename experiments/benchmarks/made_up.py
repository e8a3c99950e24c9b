"""Made-up tables whose truth is known. The tests use them too."""

import numpy as np
import pandas as pd


def patients(seed=0, n=60, visits=10):
    """Each patient keeps one class and nearly the same readings. About 72% is possible on new patients."""
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < 0.35
    traits = rng.normal(size=(n, 4)) + np.outer(ill, [1, 0, 0, 0])
    readings = traits.repeat(visits, axis=0) + rng.normal(0, 0.05, (n * visits, 4))
    table = pd.DataFrame(readings.round(3), columns=list("abcd"))
    table.insert(0, "patient_id", np.repeat([f"P{seed}-{i}" for i in range(n)], visits))
    return table.assign(state=np.where(ill, "ill", "well").repeat(visits))


def windows(seed=0, n=1500):
    """Overlapping windows of noise, with a random class for every 50. Only 50% is possible on later rows."""
    rng = np.random.default_rng(seed)
    means = pd.DataFrame(rng.normal(size=(n + 99, 5)), columns=list("abcde")).rolling(100).mean()
    return means[99:].round(4).reset_index(drop=True).assign(state=rng.choice(["run", "walk"], n // 50).repeat(50))


def shops(seed=0, n=200):
    """The shop decides the class, with 5% noise. Every seed has the same shops."""
    rng = np.random.default_rng(seed)
    is_good, shop = np.random.default_rng(1).random(n) < 0.5, rng.integers(n, size=25 * n)
    is_flipped = rng.random(len(shop)) < 0.05
    table = pd.DataFrame({"shop": [f"s{i}" for i in shop], "b": rng.normal(size=len(shop)).round(2)})
    return table.assign(y=np.where(is_good[shop] ^ is_flipped, "p", "q"))


def with_noise_columns(X, seed=0):
    """Three numeric columns and two of categories that say nothing. Their names start with `noise_`."""
    rng = np.random.default_rng(seed)
    columns = [*rng.normal(size=(3, len(X))).round(2), *(rng.choice(list(values), len(X)) for values in ("ab", "abcd"))]
    return X.assign(**{f"noise_{number}": column for number, column in enumerate(columns)})
