"""What each public method and each command costs, on a small and on a large input.

python experiments/benchmarks/calls.py [methods] [commands] [grids]

Set PYTHONPATH to the `src` of another release to time that one. A call that it lacks is left out.
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import suffrage

SMALL, LARGE = 300, 10_000
LEARNERS = {
    "rule-list": "RuleListClassifier",
    "scorecard": "FuzzyRulesClassifier",
    "fuzzy-rules": "FuzzyRulesClassifier",
    "evolved-tree": "EvolvedTreeClassifier",
    "soft-tree": "SoftTreeClassifier",
}


def loans(n_rows, seed, has_third_class=False):
    """Make up twelve columns of numbers and four of words, some with gaps, and a label that six of them decide."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(50, 15, (n_rows, 12)).round(1)).add_prefix("amount_")
    for n in range(4):
        X[f"kind_{n}"] = random.choice(list("abcdefgh")[: 3 + n], n_rows)
    risk = (X.amount_0 - X.amount_1) / 10 + 2 * (X.amount_2 > 60) * (X.amount_3 < 50) + (X.kind_0 == "a")
    y = np.where(risk - 2 * (X.kind_1 == "b") + random.logistic(size=n_rows) / 2 > 0, "bad", "good")
    for name in ("amount_1", "kind_1"):
        X[name] = X[name].mask(random.random(n_rows) < 0.05)
    return X, np.where(X.amount_4 > 60, "open", y) if has_third_class else y


def show(name, call):
    """Print the least processor time that a call takes in a few tries."""
    timer = timeit.Timer(call, timer=time.process_time)
    try:
        first = timer.timeit(1)
    except (AttributeError, suffrage.UserError):
        return
    tries = min(30, int(0.3 / max(first, 0.001)))
    print(f"{name:<46}{1000 * min([first, *timer.repeat(tries, 1)]):10.2f} ms", flush=True)


def methods(folder):
    for name, learner in LEARNERS.items():
        has_third_class = name == "fuzzy-rules"  # since of two classes it learns a scorecard
        X, y = loans(LARGE, 1, has_third_class)
        fitted = getattr(suffrage, learner)(random_state=0).fit(*loans(1000, 0, has_third_class))
        model, path = fitted.model_, folder / f"{name}.json"

        def call(owner, method, *arguments):
            return getattr(owner, method)(*arguments)

        for title, owner in {"classifier": fitted, "model": model}.items():
            show(f"{name} {title}.predict, one row", partial(call, owner, "predict", X[:1]))
            for method in ("explain", "reasons"):
                show(f"{name} {title}.{method}, {LARGE} rows", partial(call, owner, method, X))
        for n in (SMALL, LARGE):
            for method in ("predict", "doubts", "drift", "contributions"):
                show(f"{name} {method}, {n} rows", partial(call, model, method, X[:n]))
            for method in ("score", "report"):
                show(f"{name} {method}, {n} rows", partial(call, model, method, X[:n], y[:n]))
            show(f"{name} write_page, {n} rows", partial(call, model, "write_page", folder / "p.html", X[:n], y[:n]))
        for method in ("explain", "reasons"):
            show(f"{name} {method}, {SMALL} rows", partial(call, model, method, X[:SMALL]))
        for form in ("text", "sql", "python", "c", "javascript"):
            show(f"{name} export {form}", partial(call, model, "export", form))
        show(f"{name} draw", partial(call, model, "draw", folder / "model.svg"))
        show(f"{name} save", partial(model.save, path))
        show(f"{name} load_model", partial(suffrage.load_model, path))


def show_process(name, folder, *arguments):
    """Print the processor time of a new Python, with that of the processes which it starts."""
    before = os.times()
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True)
    seconds = sum(os.times()[2:4]) - sum(before[2:4])
    print(f"{name:<46}{1000 * seconds:10.0f} ms{' (failed)' if done.returncode else ''}", flush=True)


def commands(folder):
    suffrage.FuzzyRulesClassifier(random_state=0).fit(*loans(1000, seed=0)).model_.save(folder / "model.json")
    lines = ["--help", "show model.json", "show model.json --format sql"]
    for n in (SMALL, 10 * LARGE):
        X, y = loans(n, seed=1)
        X.assign(label=y).to_csv(folder / f"{n}.csv", index=False)
        lines += [f"predict model.json {n}.csv", f"score model.json {n}.csv --target label"]
    lines += [
        "simulate sounds",
        "features sounds/takes",
        "fit sounds/takes --method cart --no-validate --out sounds.json",  # peers.py times our own learners
        "scan sounds.json sounds/monday.wav",
        "compare iris --method cart",
    ]
    for line in lines:
        show_process(f"suffrage {line}", folder, "-m", "suffrage", *line.split())


def grids(folder):
    def run(seed):
        suffrage.Grid("calls", ["iris"], ["rule-list"], ["split"], [seed]).run(store=folder / "store", jobs=1)

    for name, seed in {"first Grid.run": 0, "second Grid.run": 1, "Grid.run with nothing to do": 1}.items():
        print(f"{name:<46}{1000 * timeit.timeit(partial(run, seed), number=1):10.0f} ms on the clock", flush=True)
    (folder / "calls.toml").write_text('datasets = ["iris"]\nmethods = ["rule-list"]\nprotocols = ["split"]')
    lines = {
        "grid, finished in Python": "grid calls.toml",
        "grid, repeated": "grid calls.toml",
        "report": "report calls",
    }
    for name, line in lines.items():
        show_process(f"suffrage {name}", folder, "-m", "suffrage", *line.split(), "--store", "store")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or ("methods", "commands", "grids"):
        with tempfile.TemporaryDirectory() as name:
            {"methods": methods, "commands": commands, "grids": grids}[part](Path(name))
