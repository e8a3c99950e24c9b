"""The files in experiments/, at a small size."""

import runpy
from dataclasses import replace

import pytest

from helpers import ROOT
from suffrage import Grid

EXAMPLES = ROOT / "experiments"


@pytest.mark.parametrize("name", ["niching.toml", "crossovers.toml", "new_operator.py"])
def test_example(name, store, client):
    path = EXAMPLES / name
    grid = Grid.from_file(path) if path.suffix == ".toml" else runpy.run_path(str(path))["grid"]
    methods = [{**entry, "generations": 3, "population_size": 20} for entry in grid.methods]
    records = replace(grid, datasets=["iris"], methods=methods, protocols=["split"], seeds=[0]).run(jobs=1)
    assert len({record.competitor for record in records}) == len(records) > 1
    assert all(record.metrics["accuracy"] > 0.5 for record in records)
    for curve in ("distinct_rules", "classes_represented", "share_covered", "evaluations"):
        assert len(client.get_metric_history(records[0].run_id, f"generation/{curve}")) == 4


def test_an_operator_by_reference_in_a_setting(cli):
    settings = ("--set", "mate=deap.tools:cxTwoPoint", "--set", 'mutate={call="deap.tools:mutFlipBit", indpb=0.02}')
    done = cli("compare", "iris", "--method", "suffrage-ga", "--protocol", "split", *settings)
    assert done.status == 0 and "mate=cxTwoPoint, mutate=mutFlipBit(indpb=0.02)" in done.out
