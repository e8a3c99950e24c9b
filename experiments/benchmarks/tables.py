"""The benchmarks' tables, read from a folder of the UCI ARFF files. Folds are plain, as the peers' are."""

import numpy as np
from sklearn.model_selection import StratifiedKFold

from suffrage import read_table

THESIS = ["iris", "segment-challenge", "segment-test", "spambase"]
SUITE = [*THESIS, "breast-w", "credit-g", "diabetes", "ionosphere", "splice", "tic-tac-toe", "vehicle", "vote"]


def load(folder, name):
    data = read_table(folder / f"{name}.arff", group="none")  # which leaves out splice's identifier
    return data.X, data.y


def folds(y):
    return list(StratifiedKFold(10, shuffle=True, random_state=0).split(np.zeros(len(y)), y))
