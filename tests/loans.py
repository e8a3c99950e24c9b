"""A made-up table of loans, on which several options once contradicted each other."""

import numpy as np
import pandas as pd


def loans(n=2000, seed=0):
    """More debt, smoking and a worse grade raise the chance of `bad`, which sorts first and is the rarer class."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "debt": rng.uniform(0, 50, n).round(1),
            "income": rng.uniform(10, 90, n).round(1),
            "smoker": rng.integers(2, size=n),
            "grade": rng.choice(["low", "mid", "high"], n),
        }
    )
    by_grade = table.grade.map({"low": 0, "mid": 0.5, "high": 1})
    odds = 0.09 * table.debt - 0.04 * table.income + 1.2 * table.smoker + by_grade - 2.5
    return table.assign(y=np.where(rng.random(n) < 1 / (1 + np.exp(-odds)), "bad", "good"))


def swept(model, X, column, values, label):
    """The probability of a class, by row and by the value that the column is given."""
    at = list(map(str, model.classes)).index(label)
    return np.column_stack([model.predict_proba(X.assign(**{column: value}))[:, at] for value in values])
