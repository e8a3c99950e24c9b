"""What `fit` prints on dependent rows, beside the accuracy on new data: dependent_rows.py [LARGE_TABLE]

With a table, it also times that table's validation on one core and on two.
"""

import sys
import time

import numpy as np
from made_up import patients, windows

from suffrage import read_table
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.methods.competitors import Competitor
from suffrage.experiments.protocols import find_protocol
from suffrage.experiments.studies.fitting import fit_all_rows, validate


def fitted(data):
    return fit_all_rows(Run(data, Competitor("rule-list"), find_protocol("cv")))


def timed_windows(seed):
    return windows(seed).assign(timestamp=1_700_000_000 + 60 * np.arange(1500))


for make in (patients, windows, timed_windows):
    printed, real = [], []
    for seed in range(10):
        fit = fitted(read_table(make(seed), "state"))
        printed.append(validate(fit)[0].metrics()["accuracy"])
        new_tables = [make(100 + 20 * seed + turn) for turn in range(20)]
        real.append(np.mean([np.mean(fit.model.predict(new) == new.state) for new in new_tables]))
    distance = np.abs(np.subtract(printed, real)).mean()
    print(f"{make.__name__}: printed {np.mean(printed):.1%}, new data {np.mean(real):.1%}, {distance:.1%} apart")

for path in sys.argv[1:]:
    data, started = read_table(path), time.perf_counter()
    print(f"{len(data.dependences)} dependences, in {time.perf_counter() - started:.1f} s")
    fit = fitted(data)
    for jobs in (1, 2):
        started = time.perf_counter()
        accuracy = validate(fit, jobs)[0].metrics()["accuracy"]
        print(f"{jobs} jobs: {accuracy:.4%} in {time.perf_counter() - started:.1f} s")
