"""Made-up tables whose labels, weights or groups once gave wrong figures."""

import numpy as np
import pandas as pd
from loans import loans


def patients(seed=0, n=60, visits=10):
    """Several rows for each patient, who keeps one class. On new patients the best possible accuracy is about 72%."""
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < 0.35
    traits = rng.normal(size=(n, 4)) + np.outer(ill, [1, 0, 0, 0])
    table = pd.DataFrame(traits.repeat(visits, 0) + rng.normal(0, 0.05, (n * visits, 4)), columns=list("abcd")).round(3)
    table.insert(0, "patient_id", np.repeat([f"P{seed}-{i}" for i in range(n)], visits))
    return table.assign(state=np.where(ill, "ill", "well").repeat(visits))


def counted(n=6000, seed=0):
    """The same cases twice: a row for each, and a row for each distinct case with its number in `n`."""
    table = loans(n, seed).assign(debt=lambda t: np.where(t.debt > 25, "large", "small")).drop(columns="income")
    counts = table.value_counts().rename("n").reset_index()
    return table, counts[["debt", "smoker", "grade", "n", "y"]]


def survey(n=60_000, seed=0):
    """A population, and a sample of every bad row and a tenth of the good ones, with weights that undo this."""
    population = loans(n, seed)
    kept = (population.y == "bad") | (np.random.default_rng(seed + 1).random(n) < 0.1)
    sample = population[kept]
    return population, sample.assign(w=np.where(sample.y == "bad", 1.0, 10.0) * 1.25)[
        [*population.columns[:-1], "w", "y"]
    ]
