import os
import platform
import runpy
import subprocess
import sys

import pytest

from helpers import ROOT

NEHALEM = runpy.run_path(str(ROOT / "scripts" / "check_processors.py"))["PROCESSORS"]["nehalem"]
# The logbook has each generation's losses in full, so it shows a last bit that has not yet changed the model.
FIT = """
import numpy as np
from suffrage import FuzzyRulesClassifier, RuleListClassifier

rng = np.random.default_rng(0)
X = rng.uniform(1, 3, (700, 5)).round(1)
risk = X[:, 0] * X[:, 1] + X[:, 2] + rng.uniform(0, 2, 700)
for learner, cuts in ((FuzzyRulesClassifier, [7]), (FuzzyRulesClassifier, [6, 8]), (RuleListClassifier, [7])):
    model = learner(generations=5, random_state=0).fit(X, np.digitize(risk, cuts))
    print(model.describe(), *model.logbook_, sep="\\n")
"""


def printed(settings):
    command = [sys.executable, "-c", FIT]
    return subprocess.run(command, env=os.environ | settings, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="it imitates an older x86 processor")
def test_a_seed_gives_the_same_search_without_avx_or_fma(tmp_path):
    here = printed({})
    assert "IF " in here
    assert printed(NEHALEM | {"NUMBA_CACHE_DIR": str(tmp_path)}) == here
