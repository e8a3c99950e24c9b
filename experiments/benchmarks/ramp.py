"""Real impacts, leaving one take out. The folder holds clips of the ramp recordings of Spors and Schultz.

python experiments/benchmarks/ramp.py FOLDER
"""

import sys

import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from suffrage.experiments.methods import Competitor
from suffrage.signal import read_recordings

data = read_recordings(sys.argv[1], "full")
takes, y = [group[-1] for group in data.groups], data.y.to_numpy()
plastic = y == "plastic_spheres"


def predictions(method, **params):
    models = (Competitor(method, params).build(seed) for seed in range(5))
    return np.array([cross_val_predict(model, data.X, y, groups=takes, cv=LeaveOneGroupOut()) for model in models])


for method in ("evolved-tree", "rule-list", "threshold-tree", "forest"):
    by_seed = (predictions(method) == y).mean(axis=1)
    print(f"{method}: accuracy {by_seed.mean():.1%} over 5 seeds, from {by_seed.min():.1%} to {by_seed.max():.1%}")
    if method != "forest":
        alarm = predictions(method, positive_class="plastic_spheres") == "plastic_spheres"
        print(f"    plastic: recall {alarm[:, plastic].mean():.1%}, false alarms {alarm[:, ~plastic].mean():.1%}")
