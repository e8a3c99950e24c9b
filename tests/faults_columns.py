"""Made-up tables with codes, gap marks, subjects and ordered levels."""

import numpy as np
import pandas as pd


def bureau(n=6000, seed=0, blank_share=0.06):
    """Months since a late payment: -7 is "never" (safe), -8 "unknown" (risky) and -9 "no record" (even).

    Rows with no record have -9 throughout, and are different people.
    """
    rng = np.random.default_rng(seed)
    months, used = rng.integers(0, 80, n), rng.integers(0, 100, n)
    code = rng.choice([0, -7, -8], n, p=[0.6, 0.3, 0.1])
    odds = np.select([code == -7, code == -8], [-1.5, 1.5], 1 - months / 40) + (used - 50) / 40
    table = pd.DataFrame(
        {
            "months": np.where(code < 0, code, months),
            "used": used,
            "accounts": rng.integers(1, 60, n),
            "age": rng.integers(20, 400, n),
        }
    )
    blank = rng.random(n) < blank_share
    table[blank], odds[blank] = -9, 0
    return table.assign(y=np.where(rng.random(n) < 1 / (1 + np.exp(-odds)), "bad", "good"))


def zeros_for_gaps(n=3000, seed=0):
    """Glucose of 60 to 200 raises the risk. In 5% of the rows it was not measured, and is written as 0."""
    rng = np.random.default_rng(seed)
    glucose = rng.normal(125, 28, n).clip(60, 200).round()
    ill = rng.random(n) < 1 / (1 + np.exp(-(glucose - 140) / 18))
    return pd.DataFrame(
        {
            "glucose": np.where(rng.random(n) < 0.05, 0, glucose),
            "age": rng.integers(21, 70, n),
            "y": np.where(ill, "ill", "well"),
        }
    )


def admissions(seed=0, n=1500):
    """`patient_nbr` is the subject, with one to six stays.

    `ward_id` is a code from a short list, and a real feature.
    """
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(n), rng.choice([1, 1, 1, 2, 3, 6], n))
    traits, ward = rng.normal(size=(n, 3)), rng.integers(1, 27, len(patient))
    back = 0.4 * traits[patient, 0] + rng.normal(size=len(patient)) + 2 * (ward % 3 == 0) > 1
    table = pd.DataFrame(traits[patient].round(3), columns=list("abc"))
    table.insert(0, "ward_id", ward)
    table.insert(0, "patient_nbr", rng.choice(10**7, n, replace=False)[patient] + 10**7)
    return table.assign(y=np.where(back, "back", "home")).sample(frac=1, random_state=seed)


def jobs(n=1500, seed=0):
    """A missing job raises the chance of `call`. Write it with `na_rep="NA"`, as R does."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"job": rng.choice(["clerk", "smith", None], n, p=[0.45, 0.45, 0.1]), "spend": rng.uniform(0, 100, n).round(1)}
    )
    odds = 5 * table.job.isna() + table.spend / 25 - 4
    return table.assign(
        spend=table.spend.mask(rng.random(n) < 0.04),
        y=np.where(rng.random(n) < 1 / (1 + np.exp(-odds)), "call", "skip"),
    )
