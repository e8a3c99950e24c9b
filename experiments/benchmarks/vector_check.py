"""Show that the counting loops compile to vector instructions on this machine.

python experiments/benchmarks/vector_check.py
"""

import os
import re
import tempfile

os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp()  # numba cannot show the code of a cached kernel

from suffrage import RuleListClassifier, SuffrageGAClassifier, read_table
from suffrage.fitness.bitsets import _count_by_class
from suffrage.fitness.coverage import cover_bit_strings
from suffrage.rules.rule_list.growth import seed_rules
from suffrage.rules.rule_list.search import anneal

iris = read_table("iris")
for learner in (RuleListClassifier, SuffrageGAClassifier):
    learner().fit(iris.X, iris.y)
for kernel in (_count_by_class, cover_bit_strings, seed_rules, anneal):
    code = kernel.inspect_llvm(kernel.signatures[0])
    ands, counts = len(re.findall(r"= and <\d+ x i64>", code)), len(re.findall(r"call .*llvm\.ctpop\.v\d+i64", code))
    print(f"{kernel.__name__}: {ands} vector ANDs, {counts} vector popcounts")
