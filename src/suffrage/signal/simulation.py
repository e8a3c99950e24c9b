"""Simulated impacts: damped modes, struck with varied force, under ambient noise and clipping.

The materials follow only everyday acoustics: steel rings high and long, and rock is duller and shorter.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.data.dataset import Dataset
from suffrage.signal.features import extract_features
from suffrage.signal.recipe import Recipe

RATE, WINDOW, PRE_ROLL = 44_100, 2048, 256
NOISE = 0.02


@dataclass(frozen=True)
class Material:
    """The lowest mode in Hz, its decay time in seconds, and the typical peak in units of full scale."""

    pitch: float
    decay: float
    force: float


MATERIALS = {
    "steel": Material(3000, 0.012, 0.7),
    "magnetite": Material(1800, 0.006, 0.5),
    "pebble": Material(1200, 0.004, 0.3),
    "other": Material(800, 0.008, 0.35),
}
PAPER_COUNTS = {"steel": 20, "magnetite": 25, "pebble": 15, "other": 10}
MODE_RATIOS = np.array([1, 1.6, 2.3, 3.1, 4.2])


def strike(material: Material, length: int, rng: np.random.Generator, rate: int = RATE) -> Array:
    """One clean impact that starts at the first sample and peaks at 1."""
    time = np.arange(length)[:, None] / rate
    pitches = material.pitch * rng.lognormal(0, 0.25) * MODE_RATIOS * rng.lognormal(0, 0.05, len(MODE_RATIOS))
    decays = material.decay * rng.lognormal(0, 0.3) / np.sqrt(MODE_RATIOS)
    strengths = rng.uniform(0.3, 1, len(MODE_RATIOS)) / MODE_RATIOS * (pitches < rate / 2)
    wave = (np.exp(-time / decays) * np.sin(2 * np.pi * pitches * time)) @ strengths
    return np.asarray(wave / np.abs(wave).max())


def simulate_clip(material: Material, rng: np.random.Generator) -> Array:
    clip = rng.normal(0, NOISE * rng.lognormal(0, 0.3), WINDOW)
    clip[PRE_ROLL:] += material.force * rng.lognormal(0, 0.45) * strike(material, WINDOW - PRE_ROLL, rng)
    return clip.clip(-1, 1)


def simulate_impacts(seed: int = 0, features: str = "basic") -> Dataset:
    """As many impacts of each material as Mendoza recorded."""
    rng = np.random.default_rng(seed)
    labels = [name for name, count in PAPER_COUNTS.items() for _ in range(count)]
    X = pd.DataFrame([extract_features(simulate_clip(MATERIALS[name], rng), RATE, features) for name in labels])
    return Dataset("simulated-impacts", X, pd.Series(labels), recipe=Recipe(features, RATE, WINDOW, PRE_ROLL))
