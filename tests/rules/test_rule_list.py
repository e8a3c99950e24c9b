from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln

from helpers import mixed_table
from suffrage import RuleListClassifier, UserError, read_table
from suffrage.budget import Budget
from suffrage.estimator.evidence import weighed_by_evidence
from suffrage.estimator.labeller import Labeller
from suffrage.estimator.training import Training
from suffrage.fitness.candidates import find_candidates
from suffrage.fitness.criterion import PRIOR, make_criterion
from suffrage.model.conditions import Ranges, first_match
from suffrage.model.purpose import Purpose
from suffrage.operators.individuals import clone
from suffrage.rules.rule_list.classifier import list_toolbox
from suffrage.rules.rule_list.pool import from_rows, seed_pool
from suffrage.rules.rule_list.space import ListSpace
from suffrage.rules.rule_list.state import RULES

SEGMENT = read_table("segment-test")


def fit(X, y, **params):
    return RuleListClassifier(random_state=0, **params).fit(X, y)


def search(X, y, rng, caps=(50, 500), positive=(), min_recall=1.0, class_weight=None):
    labeller = Labeller.of(
        weighed_by_evidence(
            replace(Training.of(X, y), purpose=Purpose(positive, min_recall), class_weight=class_weight)
        )
    )
    candidates = find_candidates(labeller.training.matrix, labeller.training.columns, labeller.rows, 16)
    criterion = make_criterion(labeller.rows.totals, labeller.weights, "blend", 1.0, labeller.misses)
    pool = seed_pool(candidates, 32, rng, Budget())
    return labeller, candidates, ListSpace(candidates, criterion, pool, *caps, rng)


def test_each_candidates_bitset_is_its_condition_and_its_neighbour_is_its_opposite(rng):
    X, y = mixed_table()
    labeller, candidates, _ = search(X.assign(many=rng.choice(list("abcdefghijk"), len(y))), y, rng)
    for number, bits in enumerate(candidates.table.bits):
        condition = candidates.condition(number)
        assert np.array_equal(
            labeller.rows.unpack(bits), condition.holds(labeller.training.matrix[:, condition.column])
        )
        assert np.array_equal(bits ^ candidates.table.bits[number ^ 1], labeller.rows.everyone)


@pytest.mark.parametrize("aim", [{}, {"positive": (6,), "min_recall": 0.9}])
def test_incremental_scoring_agrees_with_numpy_after_thousands_of_edits(aim, rng):
    labeller, candidates, space = search(SEGMENT.X, SEGMENT.y, rng, **aim)
    space.effort = 5
    space.anneal(space.draw(0, rng))
    state, criterion, n = space.state, space.criterion, space.state.size[RULES]
    rules = from_rows(state.rules[:n])
    counts = labeller.count(
        first_match([tuple(map(candidates.condition, r)) for r in rules], labeller.training.matrix), n + 1
    )
    assert n > 1 and np.array_equal(state.counts[: n + 1], counts)
    alpha = PRIOR / counts.shape[1]
    log_loss = (
        gammaln(counts.sum(1) + PRIOR) - gammaln(PRIOR) - (gammaln(counts + alpha) - gammaln(alpha)).sum(1)
    ).sum()
    errors = counts[labeller.decide(counts) == 1, 0].sum() if aim else counts.sum() - counts.max(1).sum()
    cost = sum(space.table.cost_for_class[list(rule), c.argmax()].sum() for rule, c in zip(rules, counts, strict=False))
    expected = criterion.log * log_loss + criterion.error * errors + criterion.price * cost
    assert state.losses[: n + 1].sum() + state.alarm_loss[0] == pytest.approx(expected)
    assert space.loss(rules) == pytest.approx(expected)


def test_caps_hold_after_every_operator(rng):
    *_, space = search(SEGMENT.X, SEGMENT.y, rng, caps=(4, 6))
    toolbox = list_toolbox(space, rng)
    drawn = toolbox.population(6)
    mutated = [toolbox.mutate(clone(rules))[0] for rules in drawn]
    mated = [child for pair in zip(drawn, mutated[::-1], strict=True) for child in toolbox.mate(*map(clone, pair))]
    assert all(len(rules) <= 4 and sum(map(len, rules)) <= 6 for rules in drawn + mutated + mated)
    assert all(space.loss(after) <= space.loss(before) for before, after in zip(drawn, mutated, strict=True))


@pytest.mark.parametrize(("rules", "conditions"), [(1, None), (4, None), (None, 3), (5, 5)])
def test_the_fitted_model_is_within_its_caps(rules, conditions):
    model = fit(SEGMENT.X, SEGMENT.y, max_rules=rules, max_conditions=conditions)
    assert model.n_rules_ <= (rules or 99) and model.n_conditions_ <= (conditions or 99)


def test_no_rule_or_condition_is_redundant():
    model = fit(SEGMENT.X, SEGMENT.y, penalty=0.3)
    rules, labels = list(model.model_.structure.rules), [o.label for o in model.model_.structure.outcomes]
    matrix = model.model_.encode(SEGMENT.X)

    def predict(rules, labels):
        return np.array(labels)[first_match(rules, matrix)].tolist()

    for i, rule in enumerate(rules):
        assert len({condition.column for condition in rule}) == len(rule)
        assert predict(rules[:i] + rules[i + 1 :], labels[:i] + labels[i + 1 :]) != predict(rules, labels)
        for j in range(len(rule)):
            assert predict([*rules[:i], rule[:j] + rule[j + 1 :], *rules[i + 1 :]], labels) != predict(rules, labels)


def test_finds_a_value_set_and_uses_missing_values(rng):
    X = pd.DataFrame({"part": rng.choice(list("abcdefghijkl"), 600), "load": rng.random(600)})
    assert fit(X, X.part.isin(list("bdfhk"))).describe().count("part in {") == 1
    gaps = X.assign(load=X.load.mask(X.part < "e")).drop(columns="part")
    model = fit(gaps, X.part < "e")
    assert model.score(gaps, X.part < "e") == 1 and model.n_conditions_ == 1 and "missing" in model.describe()


def test_recovers_a_rare_planted_rule_under_label_noise(rng):
    X = rng.random((40_000, 8))
    truth = (X[:, 0] > 0.9) & (X[:, 1] > 0.4) & (X[:, 1] <= 0.6)
    model = fit(X, truth ^ (rng.random(len(X)) < 0.01), max_rules=10)
    conditions = [condition for rule in model.model_.structure.rules for condition in rule]
    assert all(isinstance(c, Ranges) and c.column in (0, 1) for c in conditions) and model.n_conditions_ == 3
    assert np.mean(model.predict(X) != truth) < 0.0005


def overlapping(rng):
    y = rng.choice(["common", "rare", "other"], 900, p=[0.7, 0.1, 0.2])
    return rng.normal(size=(900, 3)) + 1.2 * np.column_stack([y == "rare", y == "other", y == "rare"]), y


def test_class_weight_buys_recall(rng):
    X, y = overlapping(rng)
    recalls = [np.mean(fit(X, y, class_weight=w).predict(X[y == "rare"]) == "rare") for w in (None, {"rare": 20})]
    assert recalls[0] + 0.25 < recalls[1]


@pytest.mark.parametrize("positive", ["rare", ["rare", "other"]])
def test_the_training_rule_is_met_and_a_lower_one_buys_fewer_false_alarms(positive, rng):
    X, y = overlapping(rng)
    is_positive, false_alarms = np.isin(y, positive), []
    for min_recall in (1.0, 0.8):
        model = fit(X, y, positive_class=positive, min_recall=min_recall, recall_on="training")
        alarm = np.isin(model.predict(X), positive)
        assert alarm[is_positive].mean() >= min_recall
        false_alarms.append(alarm[~is_positive].mean())
    assert false_alarms[1] < false_alarms[0] < 0.9


def test_an_unknown_positive_class_is_refused():
    with pytest.raises(UserError, match="Did you mean 'window'"):
        fit(SEGMENT.X, SEGMENT.y, positive_class="windows")
