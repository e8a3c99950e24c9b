"""The detector on simulated audio with known onsets, whose impacts peak 20 dB over the noise's RMS.

python experiments/benchmarks/scanning.py
"""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import soundfile
from noises import background

from suffrage import FuzzyRulesClassifier
from suffrage.applying.scan import Monitor
from suffrage.signal import Recipe, find_impacts
from suffrage.signal.audio import Recording
from suffrage.signal.simulation import MATERIALS, NOISE, RATE, simulate_impacts, strike
from suffrage.signal.windows import block_lengths, detect

RECIPE = Recipe("basic", RATE, 2048, 256)


def write_minutes(path, minutes, rng):
    onsets = []
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for minute in range(minutes):
            samples = rng.normal(0, NOISE, 60 * RATE)
            for start in ((np.arange(60) + rng.uniform(0, 0.85, 60)) * RATE).astype(int):
                samples[start : start + 4096] += 10 * NOISE * strike(rng.choice(list(MATERIALS.values())), 4096, rng)
                onsets.append(60 * minute + start / RATE)
            file.write(samples)
    return np.array(onsets)


for minutes in (6, 60):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.wav")
        onsets = write_minutes(path, minutes, np.random.default_rng(0))
        tracemalloc.start()
        started = time.perf_counter()
        found = np.array([moment for moment, _ in find_impacts(path, RECIPE)])
        seconds, peak = time.perf_counter() - started, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    near = np.abs(found[:, None] - onsets) < 0.01
    print(
        f"{minutes} simulated minutes: found {near.any(axis=0).mean():.1%} of {len(onsets)} within 10 ms, "
        f"{1 - near.any(axis=1).mean():.1%} false, in {seconds:.0f} s and at most {peak / 1e6:.0f} MB"
    )

rng = np.random.default_rng(0)
for kind in ("hum50", "hum60", "rumble", "pink"):
    samples = 0.05 * background(kind, 600 * RATE, rng)
    print(f"ten minutes of {kind}: {len(list(detect(np.array_split(samples, 150), RECIPE)))} detections")

with tempfile.TemporaryDirectory() as folder:
    write_minutes(path := Path(folder, "long.wav"), 5, rng)
    data = simulate_impacts(features="full")
    model = FuzzyRulesClassifier(positive_class="steel").fit(data.X, data.y).model_
    started = time.perf_counter()
    events = list(Monitor(model, data.recipe).scan(Recording.open(path).blocks(block_lengths(RATE)[1])))
    print(f"scanning {len(events)} impacts, full features: {300 / (time.perf_counter() - started):.0f} times real time")
