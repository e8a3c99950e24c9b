"""The recall that new rows get when 0.95 is asked for, and whether a bound at 95% confidence holds.

python experiments/benchmarks/recall.py FOLDER_OF_ARFF_FILES FOLDER_OF_RAMP_CLIPS
python experiments/benchmarks/recall.py bound [METHOD]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import LeaveOneGroupOut, StratifiedKFold

from suffrage import read_table
from suffrage.experiments.methods.competitors import Competitor
from suffrage.signal import read_recordings

METHODS = ["fuzzy-rules", "rule-list", "evolved-tree", "threshold-tree"]
TABLES = {
    "credit-g": "bad",
    "diabetes": "tested_positive",
    "breast-w": "malignant",
    "ionosphere": "b",
    "vehicle": "bus",
}
SOUNDS = ["screws", "steel_nut_M4", "plastic_spheres"]


def task(data, positive, method, seed):
    if data.recipe:  # one take of each class at a time
        splits = LeaveOneGroupOut().split(data.X, groups=[group[-1] for group in data.groups])
    else:
        splits = StratifiedKFold(5, shuffle=True, random_state=seed).split(data.X, data.y)
    alarm, is_positive = np.zeros(len(data.y), dtype=bool), (data.y == positive).to_numpy()
    for train, test in splits:
        model = Competitor(method, {"min_recall": 0.95}).build(seed, (positive,))
        model.fit(data.X.iloc[train], data.y.iloc[train], **data.fit_params(train))
        alarm[test] = model.predict(data.X.iloc[test]) == positive
    figures = {"recall": 100 * alarm[is_positive].mean(), "false alarms": 100 * alarm[~is_positive].mean()}
    return {"task": f"{data.name}, {positive}", "method": method, **figures}


def true_recall(method, seed):
    """One draw of 150 positives and 250 negatives, whose classes overlap."""
    rng, shift = np.random.default_rng(seed), np.array([1.5, 1.0, 0.5, 0, 0])
    y = np.arange(400) < 150
    model = Competitor(method, {"min_recall": 0.95, "confidence": 0.95}).build(seed, (True,))
    model.fit(rng.normal(size=(400, 5)) + y[:, None] * shift, y)
    return model.predict(rng.normal(size=(20_000, 5)) + shift).mean()


if __name__ == "__main__" and sys.argv[1] == "bound":
    for method in sys.argv[2:] or METHODS:
        recalls = np.array(Parallel(-1)(delayed(true_recall)(method, seed) for seed in range(500)))
        print(f"{method}: under 0.95 in {np.mean(recalls < 0.95):.1%} of 500 draws; mean recall {recalls.mean():.1%}")
elif __name__ == "__main__":
    ramp = read_recordings(sys.argv[2])
    tasks = [(read_table(Path(sys.argv[1], f"{name}.arff"), group="none"), label) for name, label in TABLES.items()]
    tasks += [(ramp, label) for label in SOUNDS]
    runs = Parallel(-1)(delayed(task)(*one, method, seed) for one in tasks for method in METHODS for seed in range(5))
    table = pd.DataFrame(runs).pivot_table(["recall", "false alarms"], "task", "method", sort=False)
    print(pd.concat([table, table.agg(["mean", "min"])]).round(1).to_string())
