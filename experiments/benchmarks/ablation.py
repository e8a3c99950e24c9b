"""Turn off each step of each learner in turn, or set each tuned number to a neutral value, and see what changes.

    python experiments/benchmarks/ablation.py FOLDER [--numbers] [--groups suite classic] [--methods rule-list]

FOLDER holds tables/NAME.arff, risk/NAME.csv.gz and large/NAME.csv.gz. Each row of the output gives the change in
held-out accuracy, in size and in time from the learner's defaults, and the share of the models that changed at all.
"""

import argparse
import time
import warnings
from contextlib import ExitStack
from pathlib import Path

import large
import pandas as pd
import risk
from tables import SUITE, folds, load
from threadpoolctl import threadpool_limits

from suffrage import read_table
from suffrage.estimator.formulas.tuning import FORMULA
from suffrage.experiments.methods.competitors import Competitor
from suffrage.fitness.tuning import SHARED, changed
from suffrage.rules.fuzzy_rules.tuning import FUZZY
from suffrage.rules.points.tuning import POINTS
from suffrage.rules.rule_list.tuning import LIST
from suffrage.rules.scorecard.tuning import SCORECARD
from suffrage.trees.evolved_tree.tuning import TREE

TUNINGS = {
    "shared": SHARED,
    "formula": FORMULA,
    "list": LIST,
    "tree": TREE,
    "points": POINTS,
    "fuzzy": FUZZY,
    "scorecard": SCORECARD,
}
CLASSIC = ["multiplexer:20", "parity:4of20", "monk:1", "monk:2", "monk:3", "epistasis:3of50"]

# A setting is a parameter or, if it has a dot, a tuned number.
COMMON_STEPS = {
    "no joint columns": {"shared.false_finds": 1e-300},
    "no evolution": {"generations": 0},
    "no crossover": {"crossover_rate": 0},
    "no mutation": {"mutation_rate": 0},
}
NO_FORMULAS = {"no formulas": {"formulas": False}}
STEPS = {
    "rule-list": COMMON_STEPS | NO_FORMULAS | {"no pool": {"pool_size": 0}},
    "evolved-tree": COMMON_STEPS,
    "fuzzy-rules": NO_FORMULAS
    | {name: COMMON_STEPS[name] for name in ("no joint columns", "no evolution")}
    | {"no exact rules": {"scorecard.nearly_exact": 0}},
}
# Each value takes away the effect that its number has. A size or a limit has no such value.
NEUTRAL = {
    "rule-list": {
        "shared.condition_price": 1,
        "shared.most_rarity_price": 1,
        "shared.column_cost": 0,
        "shared.class_share": 0.5,
        "shared.merit_power": 0,
        "shared.least_joint_share": 0,
        "shared.effort_power": 0,
        "shared.most_noise": 1,
        "formula.clear_lead": 1,
        "formula.nearly_one": 0,
        "formula.least_part": 0,
        "formula.least_share": 0,
        "formula.least_nats": 0,
        "formula.least_errors": 0,
        "list.noise_power": 0,
        "list.seeding_tries": 1,
        "list.steps_per_condition": 0,
    },
    "evolved-tree": {"tree.noise_power": 0, "tree.steps_per_node": 0},
    "fuzzy-rules": {
        "points.pooling_price": 0,
        "points.price_growth": 0,
        "points.point_price": 0.01,
        "points.least_kept": 1,
        "points.formula_discount": 0,
        "points.retries": 0,
        "fuzzy.focus": 1,
        "fuzzy.from_example": 0,
        "fuzzy.drop_noise": 0,
        "fuzzy.lengthening": 0,
        "scorecard.column_price": 0,
        "scorecard.turn_price": 0,
        "scorecard.interaction_price": 1,
        "scorecard.turns_power": 1,
        "scorecard.interactions_power": 1,
        "scorecard.stale": 0,
        "scorecard.nearly_exact": 0,
        "scorecard.least_spread": 0,
        "scorecard.knot_slack": 0,
    },
}


def splits(options, group):
    """Yield the training rows, test rows, training labels and test labels of each of a group's splits."""
    if group == "suite":
        for X, y in (load(options.folder / "tables", name) for name in SUITE):
            for train, test in folds(y)[: options.folds]:
                yield X.iloc[train], X.iloc[test], y.iloc[train], y.iloc[test]
    elif group == "risk":
        yield from (risk.split(options.folder, name, 0) for name in risk.TABLES if name not in large.TABLES)
    elif group == "large":
        yield from (large.split(options.folder / "large", name) for name in large.TABLES)
    else:
        yield from ((data.X, data.test.X, data.y, data.test.y) for data in map(read_table, CLASSIC))


def outcome(method, settings, split):
    X, new_X, y, new_y = split
    learner = Competitor(method, {name: value for name, value in settings.items() if "." not in name}).build(0)
    with ExitStack() as numbers:
        for name in (name for name in settings if "." in name):
            tuning, number = name.split(".")
            numbers.enter_context(changed(TUNINGS[tuning], **{number: settings[name]}))
        started = time.process_time()
        learner.fit(X, y)
        seconds = time.process_time() - started
    return 100 * learner.score(new_X, new_y), learner.n_conditions_, seconds, learner.describe()


def compare(method, variants, own_splits):
    def outcomes(settings):
        rows = [outcome(method, settings, split) for split in own_splits]
        return pd.DataFrame(rows, columns=["accuracy", "size", "seconds", "text"])

    outcomes({})  # which loads the kernels
    default = outcomes({})
    for name, settings in variants.items():
        varied = outcomes(settings)
        gains = varied["accuracy"] - default["accuracy"]
        yield {
            "variant": name,
            "accuracy": gains.mean(),
            "worst": gains.min(),
            "size": (varied["size"] - default["size"]).mean(),
            "time ratio": varied["seconds"].sum() / default["seconds"].sum(),
            "changed %": 100 * (varied["text"] != default["text"]).mean(),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--groups", nargs="+", default=["suite", "risk", "large", "classic"])
    parser.add_argument("--methods", nargs="+", default=list(STEPS))
    parser.add_argument("--folds", type=int, default=3, help="of each table of the suite")
    parser.add_argument("--numbers", action="store_true", help="try the tuned numbers, and not the steps")
    options = parser.parse_args()
    for group in options.groups:
        own_splits = list(splits(options, group))
        for method in options.methods:
            numbers = {f"{name} = {value}": {name: value} for name, value in NEUTRAL[method].items()}
            table = pd.DataFrame(compare(method, numbers if options.numbers else STEPS[method], own_splits))
            print(f"\n{method}, {group}\n{table.round(2).to_string(index=False)}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
