"""A saved model needs few packages, and answers a single row as it does a batch."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from suffrage.data.columns import Column
from suffrage.errors import UserError
from suffrage.model.encoding import encode_like

STORED = Path(__file__).parent.parent / "stored"
SCRIPT = """
import re, sys
from importlib.metadata import packages_distributions, requires

def with_needs(name):
    needs = (re.match(r"[\\w.-]+", line)[0] for line in requires(name) or () if ";" not in line)
    return {name.lower().replace("_", "-")}.union(*map(with_needs, needs))

allowed = set().union(*map(with_needs, ["numpy", "pandas", "scipy", "pydantic", "rich"]), ["suffrage", "tzdata"])
for module, owners in packages_distributions().items():
    if not allowed & {owner.lower().replace("_", "-") for owner in owners}:
        sys.modules.setdefault(module, None)
assert all(sys.modules[name] is None for name in ("numba", "deap", "sklearn", "mlflow"))

import numpy as np, pandas as pd, suffrage

CELLS = {"date": "2020-01-01", "time": "01:00:00"}
for file in sys.argv[1:]:
    model = suffrage.load_model(file)
    table = pd.DataFrame({c.name: [c.values[0] if c.values else CELLS.get(c.kind, 1.0)] * 40 for c in model.columns})
    for X in (table, table[:1], table.to_numpy(), table.to_numpy().tolist()):
        assert set(model.predict(X)) <= set(model.classes)
        assert all(model.explain(X)) and all(model.reasons(X).reason_1)
        assert len(model.doubts(X)) == len(X) and isinstance(model.drift(X), str)
    print(len(model.describe()))
"""
COLUMNS = (Column("a", "numeric"), Column("b", "nominal", ("1", "True", "red")))


def test_a_saved_model_is_used_without_the_packages_that_learn():
    files = [path for path in sorted(STORED.glob("format-*/*.json")) if '"structure"' in path.read_text()]
    done = subprocess.run([sys.executable, "-W", "ignore", "-c", SCRIPT, *files], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.split()) == len(files) > 3


@pytest.mark.parametrize("a", [1.5, 3, 2**60, np.nan, None, pd.NA, "2.5", True, np.float32(0.1)])
def test_one_row_is_encoded_as_in_a_batch(a):
    for b in ("red", " RED", "blue", "NA", 1, 1.0, True, np.nan, None):
        table = pd.DataFrame({"b": [b, b], "other": 0.5, "a": [a, a]})
        for X in (table, table.convert_dtypes(), table.astype({"b": "category"}), table[["a", "b"]].to_numpy()):
            np.testing.assert_array_equal(encode_like(X[:1], COLUMNS, True, ""), encode_like(X, COLUMNS, True, "")[:1])


@pytest.mark.parametrize(
    ("X", "words"),
    [
        (pd.DataFrame({"a": [np.inf], "b": "red"}), "infinity"),
        (pd.DataFrame({"a": [1.0]}), "lacks columns"),
        (pd.DataFrame([[1.0, 2.0, "red"]], columns=["a", "a", "b"]), "more than one"),
        (np.ones(2), "Reshape"),
        (np.ones((1, 3)), "3 features"),
    ],
)
def test_one_bad_row_is_refused(X, words):
    with pytest.raises(UserError, match=words):
        encode_like(X, COLUMNS, True, "the model")
