"""The accuracy that `fit` prints for a simulated sensor log, beside the accuracy of its model on the next month.

python experiments/benchmarks/logs.py
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import lfilter

from suffrage import RuleListClassifier, read_table
from suffrage.experiments.evaluation.runs import Run, execute
from suffrage.experiments.methods.competitors import Competitor
from suffrage.experiments.protocols import find_protocol

HOURS, KNOWN = 24 * 120, 24 * 90


def simulated_log(seed):
    """Slowly drifting sensors. Faults come in spells, from wear and from a cause that no sensor sees."""
    rng = np.random.default_rng(seed)
    walks = [lfilter([1], [1, -memory], rng.normal(size=HOURS)) for memory in (0.99, 0.998, 0.995, 0.995, 0.99)]
    wear, heat, pressure, flow, unseen = (walk / walk.std() for walk in walks)
    ageing = np.linspace(0, 1, HOURS) + rng.normal(0, 0.05, HOURS)
    readings = {"vibration": 0.6 * wear + ageing, "heat": heat, "pressure": pressure, "flow": flow}
    log = pd.DataFrame(readings).round(3).assign(at=pd.date_range("2025", periods=HOURS, freq="h"))
    return log.assign(fault=0.6 * wear + 0.8 * unseen > 0.6)


def accuracies(seed):
    log, figures = simulated_log(seed), {}
    for name, time in (("--time none", "none"), ("printed", None)):
        data = read_table(log[:KNOWN], time=time)
        figures[name] = execute(Run(data, Competitor("rule-list"), find_protocol("cv"))).metrics()["accuracy"]
    model = RuleListClassifier(random_state=0).fit(data.X, data.y)
    return figures | {"next month": model.score(log[KNOWN:], log.fault[KNOWN:])}


if __name__ == "__main__":
    table = 100 * pd.DataFrame(Parallel(-1)(map(delayed(accuracies), range(96))))
    print(pd.DataFrame({"first 12": table[:12].mean(), "all 96": table.mean()}).round(1))
    print(f"mean absolute error on one log: {(table['printed'] - table['next month']).abs().mean():.1f} points")
