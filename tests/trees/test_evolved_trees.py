import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, entropy

from suffrage import CartClassifier, Dataset, EvolvedTreeClassifier, ThresholdTreeClassifier, UserError, read_table
from suffrage.estimator.labeller import Labeller
from suffrage.estimator.training import Training
from suffrage.experiments.evaluation.runs import Run, execute
from suffrage.experiments.methods.competitors import Competitor
from suffrage.experiments.protocols import find_protocol
from suffrage.fitness.candidates import find_candidates
from suffrage.fitness.criterion import make_criterion
from suffrage.fitness.leaf_scores import branch_purity
from suffrage.model.purpose import Purpose
from suffrage.model.tree import leaf_of_rows
from suffrage.operators.individuals import Genes
from suffrage.review.report import report_of
from suffrage.signal.simulation import simulate_impacts
from suffrage.trees.evolved_tree.classifier import tree_toolbox
from suffrage.trees.evolved_tree.space import TreeSpace
from suffrage.trees.threshold_tree.space import ThresholdSpace

IRIS, SEGMENT, IMPACTS = read_table("iris"), read_table("segment-test"), simulate_impacts()
BOTH = pytest.mark.parametrize("learner", [ThresholdTreeClassifier, EvolvedTreeClassifier])


def test_branch_purity_of_the_papers_counts():
    assert branch_purity(np.array([[7, 20], [43, 0], [0, 0]]), np.array([1, 0, 0])) == pytest.approx(0.870, abs=5e-4)


def test_the_threshold_kernel_agrees_with_the_decoded_tree(rng):
    labeller = Labeller.of(Training.of(IMPACTS.X.mask(rng.random((70, 3)) < 0.1), IMPACTS.y))
    space = ThresholdSpace.of(labeller)
    trees = [[space.draw(node, rng) for node in range(7)] for _ in range(20)]
    expected = [labeller.count(leaf_of_rows(list(space.decode(tree)), labeller.training.matrix), 8) for tree in trees]
    assert space.length == 7 and np.array_equal(space.count(trees), expected)


@pytest.mark.parametrize("loss", ["accuracy", "entropy", "gini"])
def test_the_tree_kernel_agrees_with_numpy_and_operators_keep_the_depth(loss, rng):
    labeller = Labeller.of(Training.of(SEGMENT.X, SEGMENT.y))
    candidates = find_candidates(labeller.training.matrix, labeller.training.columns, labeller.rows, 16)
    space = TreeSpace(candidates, make_criterion(labeller.rows.totals, labeller.weights, loss, 0), 3, rng)
    toolbox = tree_toolbox(space, rng)
    parents = toolbox.population(2)
    for tree in [*parents, *(child for _ in range(20) for child in toolbox.mate(*map(Genes, parents)))]:
        nodes = [None if node < 0 else candidates.condition(node) for node in tree]
        counts = labeller.count(leaf_of_rows(nodes, labeller.training.matrix), nodes.count(None))
        counts = counts[counts.any(axis=1)]
        n = counts.sum(axis=1)
        expected = {
            "accuracy": 1.5 * (n - counts.max(axis=1)),
            "entropy": 0.8 * n * entropy(counts, axis=1),
            "gini": 1.5 * (n - (counts**2).sum(axis=1) / n),
        }
        assert len(tree) <= 15 and space.loss(tree) == pytest.approx(expected[loss].sum())


def test_recounting_only_the_changed_subtrees_agrees_with_a_full_count_after_thousands_of_moves(rng):
    labeller = Labeller.of(Training.of(SEGMENT.X, SEGMENT.y))
    candidates = find_candidates(labeller.training.matrix, labeller.training.columns, labeller.rows, 16)
    space = TreeSpace(candidates, make_criterion(labeller.rows.totals, labeller.weights, "blend", 1), 8, rng, effort=5)
    space.draw(0, rng)
    state, n = space.state, space.state.ends[0]
    tree, counts, loss = state.nodes[:n].tolist(), state.counts[:n].copy(), state.losses[:n].sum()
    assert n > 15
    assert space.loss(tree) == pytest.approx(loss)
    assert np.array_equal(state.counts[:n], counts)


def test_the_threshold_tree_uses_the_named_features_and_stops_at_its_target():
    model = ThresholdTreeClassifier(features=["sepalwidth", "petalwidth"], target_fitness=0.7, random_state=0)
    model.fit(IRIS.X, IRIS.y)
    assert "length" not in model.describe()
    assert model.logbook_[-1]["best_fitness"] >= 0.7 and len(model.logbook_) < 5
    with pytest.raises(UserError, match="Did you mean 'petalwidth'"):
        model.set_params(features=["petalwith"]).fit(IRIS.X, IRIS.y)


@pytest.mark.parametrize(("data", "optimum"), [(IRIS, 0.9933), (SEGMENT, 0.8951)])
def test_depth_three_comes_near_the_proven_optimum(data, optimum):
    ours = EvolvedTreeClassifier(max_depth=3, penalty=0, random_state=0).fit(data.X, data.y)
    assert ours.n_rules_ <= 8 and optimum - 0.005 <= ours.score(data.X, data.y) <= optimum + 1e-4
    assert ours.score(data.X, data.y) >= CartClassifier(max_depth=3).fit(data.X, data.y).score(data.X, data.y)


def test_a_price_on_size_shrinks_the_tree():
    sizes = [EvolvedTreeClassifier(penalty=p, random_state=0).fit(IRIS.X, IRIS.y).n_rules_ for p in (0, 1, 100)]
    assert sizes[0] > sizes[1] > sizes[2] == 1


@BOTH
@pytest.mark.parametrize("min_recall", [1.0, 0.9, 0.6])
@pytest.mark.parametrize("positive", ["steel", ["steel", "other"]])
def test_min_recall_is_met_on_the_training_rows(learner, min_recall, positive):
    model = learner(positive_class=positive, min_recall=min_recall, recall_on="training", random_state=0).fit(
        IMPACTS.X, IMPACTS.y
    )
    alarm, is_positive = np.isin(model.predict(IMPACTS.X), positive), np.isin(IMPACTS.y, positive)
    assert alarm[is_positive].mean() >= min_recall and alarm[~is_positive].mean() < 0.7


@BOTH
def test_the_threshold_leaves_the_positive_class_a_margin(learner):
    X, y = np.r_[np.linspace(0, 1, 30), np.linspace(5, 6, 30)][:, None], ["fine"] * 30 + ["bad"] * 30
    model = learner(positive_class="bad", random_state=0).fit(X, y)
    assert list(model.predict([[1.4], [3.0]])) == ["fine", "bad"]


def cross_validated(X, y, groups=None):
    data = Dataset("t", pd.DataFrame(X), pd.Series(y), groups)
    return execute(Run(data, Competitor("threshold-tree", {"generations": 3}), find_protocol("cv"), positive=("bad",)))


def test_the_interval_rests_on_rows_or_on_groups():
    X, y = np.repeat([0.0, 1.0], 60), np.repeat(["fine", "bad"], 60)
    for groups, n in ((None, 60), (np.arange(120) // 15, 4)):
        metrics = cross_validated(X, y, groups).metrics()
        assert (metrics["recall"], metrics["false_alarm_rate"]) == (1, 0)
        assert (metrics["recall_low"], metrics["recall_high"]) == pytest.approx(binomtest(n, n).proportion_ci())


def test_says_when_a_model_is_little_better_than_chance(rng):
    y = np.repeat(["fine", "bad"], 100)
    noise, signal = cross_validated(rng.random(200), y), cross_validated(rng.random(200) + (y == "bad"), y)
    purpose = Purpose(tuple(noise.positive))
    assert "no better than the baseline" in report_of(None, noise.labelled(), purpose=purpose).text()
    assert "It does better than the baseline" in report_of(None, signal.labelled(), purpose=purpose).text()
