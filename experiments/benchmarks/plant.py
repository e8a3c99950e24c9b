"""Screws, scanned end to end in takes that training never heard, at other gains and tones, and in noise.

python experiments/benchmarks/plant.py FOLDER_OF_RAMP_TAKES

Given the folder of clips instead, it lays the clips of each take half a second apart over faint noise.
"""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from noises import background

from suffrage import ScorecardClassifier
from suffrage.applying.scan import Monitor
from suffrage.signal import read_recordings
from suffrage.signal.audio import Recording
from suffrage.signal.windows import block_lengths, is_clip

# The share of its gain that each filter gives to a frequency. Augmentation uses none of these shapes.
SHAPES = {
    "treble": lambda hertz: hertz**4 / (hertz**4 + 8000.0**4),
    "bass": lambda hertz: 1000.0**2 / (hertz**2 + 1000.0**2),
    "slope": lambda hertz: hertz / hertz[-1],
    "bump at 4 kHz": lambda hertz: np.exp(-(np.log2((hertz + 1) / 4000) ** 2)),
    "peak at 12 kHz": lambda hertz: 1 / (1 + ((hertz - 12_000) / 2000) ** 2),
    "ripple": lambda hertz: np.sin(np.pi * hertz / 5000) ** 2,
}
TONES = [*((shape, gain) for shape in SHAPES for gain in (-6, 6)), *(("treble", gain) for gain in (-10, 10, -15, 15))]


def cases(clean, rate, rng):
    for name, gain in {"-6 dB": 0.5, "as recorded": 1, "+6 dB": 2}.items():
        yield name, gain * clean
    yield "pink noise at 10 dB", clean + 10**-0.5 * clean.std() * background("pink", len(clean), rng)
    spectrum, hertz = np.fft.rfft(clean), np.fft.rfftfreq(len(clean), 1 / rate)
    for shape, gain in TONES:
        yield f"{shape} {gain:+} dB", np.fft.irfft(spectrum * 10 ** (gain / 20 * SHAPES[shape](hertz)), len(clean))


def sounds(folder, data, files, rng):
    """Yield each sound to scan, with the time of each of its impacts and whether that is a screw."""
    recordings = {file: Recording.open(folder / file) for file in files}
    samples = {file: recording.read(0, recording.length) for file, recording in recordings.items()}
    if not is_clip(recordings[files[0]], data.recipe):
        for file in files:
            yield samples[file], [(time, file.startswith("screws")) for time in data.X.loc[file].index]
        return
    rate, impacts = data.recipe.rate, []
    line = rng.normal(0, 0.001, (len(files) + 2) * rate // 2)
    for number, file in enumerate(rng.permutation(files), 1):
        start = number * rate // 2
        line[start : start + len(samples[file])] += samples[file]
        impacts.append((start / rate + data.X.loc[file].index[0], file.startswith("screws")))
    yield line, impacts


def one_take(folder, data, take, seed):
    """An impact is one that the clean take gives. If the altered take does not give it, it raises no alarm."""
    files = data.X.index.get_level_values("file")
    train = np.flatnonzero(~files.str.contains(rf"_{take}(?:_hit\d+)?\.wav"))
    learner = ScorecardClassifier(positive_class="screws", min_recall=0.95, random_state=seed)
    model = learner.fit(data.X.iloc[train], data.y.iloc[train], **data.fit_params(train)).model_
    recipe = replace(data.recipe, heard=heard_in_files(folder, files[train].unique()))
    rng, block = np.random.default_rng(take), block_lengths(recipe.rate)[1]
    for clean, impacts in sounds(folder, data, files.delete(train).unique(), rng):
        for case, samples in cases(clean, recipe.rate, rng):
            blocks = np.split(samples.clip(-1, 1), range(block, len(samples), block))
            rows = list(Monitor(model, recipe).scan(blocks))
            yield case, "cannot hear", any(row.is_deaf for row in rows)
            yield case, "changed tone", any("changed tone" in row.prediction for row in rows)
            for time, is_screw in impacts:
                near = [row.prediction for row in rows if row.is_impact and abs(row.time - time) <= 0.05]
                yield case, "detected", bool(near)
                yield case, "recall" if is_screw else "harmless flagged", "screws" in near


def heard_in_files(folder, files):
    """Return what training hears in these files alone, without the take that is scanned."""
    with TemporaryDirectory() as copy:
        for file in files:
            (Path(copy) / file).parent.mkdir(exist_ok=True)
            shutil.copy(folder / file, Path(copy) / file)
        return read_recordings(copy, features="basic").recipe.heard


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    data = read_recordings(folder)
    rows = [row for take in range(1, 5) for seed in range(3) for row in one_take(folder, data, take, seed)]
    shares = pd.DataFrame(rows, columns=["case", "figure", "yes"]).pivot_table("yes", "case", "figure", sort=False)
    print((100 * shares).round(1).to_string())
