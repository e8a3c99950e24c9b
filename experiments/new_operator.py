"""Define a crossover, and compare it with the default.

python experiments/new_operator.py
"""

from itertools import pairwise

from suffrage import Grid, write_report


def swap_attributes(first, second, boundaries, rng):
    """Exchange whole conditions, so that no interval is torn apart. It asks for `boundaries` and `rng` by name."""
    for start, stop in pairwise(boundaries):
        if rng.random() < 0.5:
            first[start:stop], second[start:stop] = second[start:stop], first[start:stop]
    return first, second


grid = Grid(
    "new-operator",
    datasets=["iris", "segment-test"],
    methods=[{"method": "suffrage-ga", "mate": ["uniform", swap_attributes]}],
    seeds=[0, 1],
)

if __name__ == "__main__":
    for record in grid.run():
        print(record.dataset, record.competitor, f"seed {record.seed}: {record.metrics['accuracy']:.1%}")
    print(write_report(grid))
