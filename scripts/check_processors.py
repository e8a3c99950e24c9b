"""Check that one seed gives one model, on this processor and on imitations of older x86 ones.

    python scripts/check_processors.py FOLDER [--tables credit hmda] [--methods rule-list] [--cost 5]

FOLDER holds NAME.csv.gz for each table, there or in a subfolder, with the class last. Each processor gets a process
of its own, one after another, which compiles the kernels afresh unless --cache keeps them. The exit status is 1 if a
printed model differs, or a probability by more than rounding.
"""

import argparse
import difflib
import os
import pickle
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from suffrage.learners import METHODS, find_learner

RISK_TABLES = ["attrition", "hmda", "email", "credit", "churn", "lending", "shoppers", "adult", "bank"]
ROUNDING = 1e-12
SSE = "+64bit,+cmov,+cx16,+sse,+sse2,+sse3,+ssse3,+sse4.1,+sse4.2,+popcnt"
# What numba, OpenBLAS, NumPy and the C library are told. Only a processor older than this one can be imitated.
PROCESSORS = {
    "this": {},
    "haswell": {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": f"{SSE},+avx,+avx2,+fma,+bmi,+bmi2",
        "OPENBLAS_CORETYPE": "Haswell",
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    },
    "nehalem": {
        "NUMBA_CPU_NAME": "nehalem",
        "NUMBA_CPU_FEATURES": SSE,
        "OPENBLAS_CORETYPE": "Nehalem",
        "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX512_ICL AVX512_SPR",
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX2,-AVX,-FMA,-FMA4",
    },
}


def path_of(folder, table):
    return next(folder.rglob(f"{table}.csv.gz"), None)


def fit_all(options):
    """Fit in this process, and give each fit's printed model and its probabilities on the training rows."""
    fits = {}
    for table in options.tables:
        rows = pd.read_csv(path_of(options.folder, table))
        X, y = rows.iloc[:, :-1], rows.iloc[:, -1]
        for method in options.methods:
            learner, purposes = find_learner(method), {"": {}}
            if options.cost and "cost" in learner().get_params():
                purposes[" with a cost"] = {"positive_class": y.value_counts().idxmin(), "cost": options.cost}
            for purpose, settings in purposes.items():
                model = learner(**settings)
                if "random_state" in model.get_params():
                    model.set_params(random_state=options.seed)
                with warnings.catch_warnings(action="ignore"):
                    model.fit(X, y)
                text = model.describe() if hasattr(model, "describe") else ""  # a forest is not printed
                fits[f"{table}, {method}{purpose}"] = text, model.predict_proba(X)
    return fits


def fit_as(processor, arguments, cache):
    """Run `fit_all` in a process that takes itself to be on that processor."""
    print(f"Fitting as {processor}...", file=sys.stderr)
    environment = os.environ | PROCESSORS[processor]
    with tempfile.TemporaryDirectory() as scratch:
        if PROCESSORS[processor]:
            environment["NUMBA_CACHE_DIR"] = str(Path(cache or scratch) / processor)
        results = Path(scratch) / "fits.pickle"
        subprocess.run([sys.executable, __file__, *arguments, "--write", results], env=environment, check=True)
        return pickle.loads(results.read_bytes())


def difference(ours, theirs):
    """Say how two fits differ. The answer is empty if they do not."""
    (our_text, our_shares), (their_text, their_shares) = ours, theirs
    if our_text != their_text:
        lines = difflib.ndiff(our_text.splitlines(), their_text.splitlines())
        return "\n    ".join(["another model", *[line for line in lines if line[0] in "+-"][:4]])
    gap = np.abs(our_shares - their_shares).max()
    return "" if gap <= ROUNDING else f"probabilities differ by {gap:.2g}"


def main(arguments):
    older = list(PROCESSORS)[1:]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", default=RISK_TABLES)
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=list(METHODS))
    parser.add_argument("--processors", nargs="+", default=older, choices=older, help="to compare with this one")
    parser.add_argument("--cost", type=float, help="also fit an alarm for the rarest class, with this cost of a miss")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the older processors' kernels between runs")
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    if missing := [table for table in options.tables if not path_of(options.folder, table)]:
        parser.error(f"{options.folder} holds no {missing[0]}.csv.gz")
    if options.write:
        options.write.write_bytes(pickle.dumps(fit_all(options)))
        return 0
    ours, n_different = fit_as("this", arguments, options.cache), 0
    for processor in options.processors:
        theirs = fit_as(processor, arguments, options.cache)
        faults = {name: fault for name in ours if (fault := difference(ours[name], theirs[name]))}
        for name, fault in faults.items():
            print(f"{processor}, {name}: {fault}")
        print(f"{processor}: {len(ours) - len(faults)} of {len(ours)} fits are the same", flush=True)
        n_different += len(faults)
    return int(n_different > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
