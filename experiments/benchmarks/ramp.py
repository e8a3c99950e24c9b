"""Real impacts, leaving one take out. The folder holds clips of the ramp recordings of Spors and Schultz.

python experiments/benchmarks/ramp.py FOLDER [METHOD ...]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from suffrage.experiments.methods.competitors import Competitor
from suffrage.signal import extract_features, read_recordings

SHIFTS = (-64, -17, 5, 64)  # samples


def shifted_features(folder, data, shift):
    """Each clip is moved in its window, and the samples that this frees are silent."""
    clips = (soundfile.read(folder / file)[0] for file in data.X.index.get_level_values("file"))
    moved = (np.pad(clip, 64)[64 - shift :][: len(clip)] for clip in clips)
    return pd.DataFrame([extract_features(clip, data.recipe.rate) for clip in moved])


def measure(data, shifted, method, seed):
    takes, y = np.array([group[-1] for group in data.groups]), data.y.to_numpy()
    for take in np.unique(takes):
        train, test = np.flatnonzero(takes != take), np.flatnonzero(takes == take)
        model = Competitor(method).build(seed).fit(data.X.iloc[train], y[train], **data.fit_params(train))
        predicted = model.predict(data.X.iloc[test])
        changed = np.mean([model.predict(X.iloc[test]) != predicted for X in shifted], axis=0)
        figures = {"accuracy": 100.0 * (predicted == y[test]), "changed by a shift": 100 * changed}
        yield pd.DataFrame({"method": method, "seed": seed, **figures, "size": getattr(model, "n_conditions_", np.nan)})


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    data = read_recordings(folder)
    shifted = [shifted_features(folder, data, shift) for shift in SHIFTS]
    methods = sys.argv[2:] or ["fuzzy-rules", "rule-list", "evolved-tree", "forest"]
    rows = pd.concat(part for method in methods for seed in range(3) for part in measure(data, shifted, method, seed))
    print(rows.groupby(["method", "seed"], sort=False).mean().round(1))
    print(rows.drop(columns="seed").groupby("method", sort=False).mean().round(1))
