"""Small tables and individuals that several test files use."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from suffrage.estimator.training import Training
from suffrage.operators.individuals import BitRule
from suffrage.rules.bit_space import BitSpace
from suffrage.signal.simulation import MATERIALS, RATE, simulate_clip, strike

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests" / "samples"  # made-up inputs that once went wrong
SHARED = ROOT.parent / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the third-party test data is not beside the checkout")


def mixed_table(n=300, seed=0):
    """Numbers, text and gaps. A part is faulty if it is hot and not green."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "heat": rng.uniform(0, 100, n).round(1),
            "colour": rng.choice(["red", "green", "blue"], n),
            "noise": rng.normal(size=n).round(3),
            "shift": rng.choice(["day", "night"], n),
        }
    )
    y = pd.Series(np.where((X.heat > 50) & (X.colour != "green"), "faulty", "fine"), name="state")
    X.loc[rng.random(n) < 0.1, "noise"] = np.nan
    X.loc[rng.random(n) < 0.1, "shift"] = None
    return X, y


def random_labels(seed=0, n=1000):
    """A tenth are `bad`, by chance alone."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(50, 10, (n, 8)).round(1)).add_prefix("x").assign(kind=rng.choice(list("abcde"), n))
    return X, pd.Series(np.where(rng.random(n) < 0.1, "bad", "good"), name="y")


def stray_faults(n=3000, seed=0):
    """Two rules make a row `bad`, but about a sixth of the bad rows look like any other."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(50, 10, (n, 10)).round(2)).add_prefix("x").assign(kind=rng.choice(list("abcde"), n))
    is_bad = ((X.x0 > 62) & (X.x1 < 50)) | ((X.kind == "a") & (X.x2 > 60))
    return X, pd.Series(np.where(is_bad ^ (rng.random(n) < 0.02), "bad", "good"), name="y")


def bit_space(X, y):
    return BitSpace.of(Training.of(X, y))


def rule(bits, label=0, fitness=None):
    made = BitRule(bits, label)
    if fitness is not None:
        made.fitness.values = (fitness,)
    return made


def write_sounds(folder, per_class=8, seed=0, materials=("steel", "pebble")):
    """Simulated clips, one subfolder a class."""
    rng = np.random.default_rng(seed)
    for name in materials:
        (folder / name).mkdir(parents=True)
        for number in range(per_class):
            soundfile.write(folder / name / f"{number}.wav", simulate_clip(MATERIALS[name], rng), RATE)
    return folder


def with_treble(window, decibels):
    hertz = np.fft.rfftfreq(len(window), 1 / RATE)
    return np.fft.irfft(np.fft.rfft(window) * 10 ** (decibels / 20 * hertz**4 / (hertz**4 + 8000.0**4)))


def write_long(path, onsets, seconds, material="steel", rate=RATE, peak=0.2):
    rng = np.random.default_rng(1)
    samples = rng.normal(0, 0.02, int(seconds * rate))
    for onset in onsets:
        start = int(onset * rate)
        samples[start : start + 4000] += peak * strike(MATERIALS[material], 4000, rng, rate)[: len(samples) - start]
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate)
    return path
