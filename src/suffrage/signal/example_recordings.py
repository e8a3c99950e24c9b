"""Simulated recordings to try the commands on: short takes to train on, and a long one to scan."""

from pathlib import Path

import numpy as np
import soundfile

from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.signal.labels import Label
from suffrage.signal.simulation import MATERIALS, NOISE, RATE, strike

TAKES_PER_CLASS = 5
IMPACTS_PER_TAKE = 12
MONDAY_COUNTS = {"steel": 6, "magnetite": 17, "pebble": 17}
SECONDS_APART = 0.5
JITTER_SECONDS = 0.1
STRIKE_SAMPLES = 4000
FORCE_SPREAD = 0.25  # the standard deviation of a peak's logarithm
GAIN = 0.6  # leaves room under full scale, so that hardly any impact clips


def write_example_recordings(folder: Path, seed: int = 0) -> tuple[Path, Path, Path]:
    """Write the takes, the long recording and its label file, and return their paths. Nothing is overwritten."""
    takes, monday, label_file = folder / "takes", folder / "monday.wav", folder / "monday.txt"
    for path in (takes, monday, label_file):
        if path.exists() or path.is_symlink():
            raise UserError(f"{path} exists, and nothing is overwritten; name a new folder, such as {folder / 'new'}")
    rng = np.random.default_rng(seed)
    for material in MONDAY_COUNTS:
        (takes / material).mkdir(parents=True)
        for number in range(1, TAKES_PER_CLASS + 1):
            samples, _ = _record([material] * IMPACTS_PER_TAKE, rng)
            soundfile.write(takes / material / f"{number}.wav", samples, RATE)
    materials = [material for material, count in MONDAY_COUNTS.items() for _ in range(count)]
    rng.shuffle(materials)
    samples, labels = _record(materials, rng)
    soundfile.write(monday, samples, RATE)
    label_file.write_text("".join(label.line() for label in labels), encoding="utf-8")
    return takes, monday, label_file


def _record(materials: list[str], rng: np.random.Generator) -> tuple[Array, list[Label]]:
    """Strike each material in turn over background noise, and label each impact."""
    samples = rng.normal(0, NOISE, int((len(materials) + 1) * SECONDS_APART * RATE))
    labels = []
    for position, name in enumerate(materials, 1):
        time = position * SECONDS_APART + rng.uniform(-JITTER_SECONDS, JITTER_SECONDS)
        start = int(time * RATE)
        peak = MATERIALS[name].force * rng.lognormal(0, FORCE_SPREAD)
        samples[start : start + STRIKE_SAMPLES] += peak * strike(MATERIALS[name], STRIKE_SAMPLES, rng)
        labels.append(Label(time, time, name))
    return (GAIN * samples).clip(-1, 1), labels
