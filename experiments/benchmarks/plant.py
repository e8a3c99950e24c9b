"""Screws, scanned end to end in takes that training never heard, at other gains and in noise.

python experiments/benchmarks/plant.py FOLDER_OF_RAMP_TAKES
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from noises import background

from suffrage import FuzzyRulesClassifier
from suffrage.applying.scan import Monitor
from suffrage.signal import read_recordings
from suffrage.signal.audio import Recording
from suffrage.signal.windows import block_lengths

CASES = {"-6 dB": (0.5, 0), "as recorded": (1, 0), "+6 dB": (2, 0), "pink noise at 10 dB": (1, 10**-0.5)}


def one_take(folder, data, take, seed):
    """An impact is one that the clean take gives. If the altered take does not give it, it raises no alarm."""
    files = data.X.index.get_level_values("file")
    train = np.flatnonzero(~files.str.endswith(f"{take}.wav"))
    learner = FuzzyRulesClassifier(positive_class="screws", min_recall=0.95, random_state=seed)
    model = learner.fit(data.X.iloc[train], data.y.iloc[train], **data.fit_params(train)).model_
    rng, block, rows = np.random.default_rng(take), block_lengths(data.recipe.rate)[1], []
    for file in files.delete(train).unique():
        recording = Recording.open(folder / file)
        clean = recording.read(0, recording.length)
        for case, (gain, noise) in CASES.items():
            samples = (gain * clean + noise * clean.std() * background("pink", len(clean), rng)).clip(-1, 1)
            events = Monitor(model, data.recipe).scan(np.split(samples, range(block, len(samples), block)))
            events = [event for event in events if event.is_impact]
            alarms = np.array([event.time for event in events if event.prediction == "screws"])
            for time in data.X.loc[file].index:
                side = "recall" if file.startswith("screws") else "harmless flagged"
                found = any(abs(event.time - time) <= 0.05 for event in events)
                rows.append({"case": case, "side": "detected", "alarm": 100.0 * found})
                rows.append({"case": case, "side": side, "alarm": 100.0 * np.any(np.abs(alarms - time) <= 0.05)})
    return rows


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    data = read_recordings(folder)
    rows = Parallel(-1)(delayed(one_take)(folder, data, take, seed) for take in range(1, 5) for seed in range(3))
    print(
        pd.DataFrame([row for take in rows for row in take]).pivot_table("alarm", "case", "side", sort=False).round(1)
    )
