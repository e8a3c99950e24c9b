"""Ordinary DEAP loops run unchanged inside a SearchClassifier, and keep to its budget."""

import operator
import pickle
import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from deap import algorithms, base, cma, gp, tools
from sklearn.base import clone

from suffrage import SearchClassifier, UserError
from suffrage.budget import recorded_clocks

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(200, 3)), columns=list("abc"))
Y = np.where(X.a - X.b > 0, "late", "paid")
ENDLESS = 10**9


def individual_class(kind, weights):
    fitness = type("Fitness", (base.Fitness,), {"weights": weights})

    class Individual(kind):
        def __init__(self, genes):
            super().__init__(genes)
            self.fitness = fitness()

    return Individual


def errors(weights, X, y):
    return (float(np.mean((X @ weights > 0) != y)),)


def linear_toolbox(evaluate, weights=(-1.0,)):
    toolbox, kind = base.Toolbox(), individual_class(list, weights)
    toolbox.register("population", lambda: [kind(np.random.normal(size=3)) for _ in range(20)])
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", tools.cxBlend, alpha=0.5)
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.3, indpb=0.5)
    return toolbox


class Simple(SearchClassifier):
    mutation_rate: float = 0.3

    def search(self, X, y, track):
        toolbox = linear_toolbox(track(partial(errors, X=X, y=y)))
        algorithms.eaSimple(toolbox.population(), toolbox, 0.7, self.mutation_rate, ENDLESS, verbose=False)

    def classify(self, individual, X):
        return X @ individual > 0


class MuPlusLambda(Simple):
    def search(self, X, y, track):
        toolbox = linear_toolbox(partial(errors, X=X, y=y))
        toolbox.decorate("evaluate", track)
        algorithms.eaMuPlusLambda(toolbox.population(), toolbox, 20, 30, 0.6, 0.3, ENDLESS, verbose=False)


class Cma(Simple):
    def search(self, X, y, track):
        toolbox, strategy = linear_toolbox(track(partial(errors, X=X, y=y))), cma.Strategy([0.0] * 3, 1.0)
        toolbox.register("generate", strategy.generate, individual_class(list, (-1.0,)))
        toolbox.register("update", strategy.update)
        algorithms.eaGenerateUpdate(toolbox, ENDLESS, verbose=False)


class Nsga(Simple):
    def search(self, X, y, track):
        toolbox = linear_toolbox(track(lambda one: (*errors(one, X, y), -abs(one[2]))), (-1.0, -1.0))
        toolbox.register("select", tools.selNSGA2)
        algorithms.eaMuPlusLambda(toolbox.population(), toolbox, 20, 20, 0.6, 0.3, ENDLESS, verbose=False)


class Formula(SearchClassifier):
    def search(self, X, y, track):
        self.primitives_ = primitives = gp.PrimitiveSet("score", X.shape[1])
        for function in (operator.add, operator.sub):
            primitives.addPrimitive(function, 2)
        toolbox, kind = base.Toolbox(), individual_class(gp.PrimitiveTree, (1.0,))
        toolbox.register("evaluate", track(lambda tree: (np.mean(self.classify(tree, X) == y),)))
        toolbox.register("select", tools.selTournament, tournsize=3)
        toolbox.register("mate", gp.cxOnePoint)
        toolbox.register("mutate", gp.mutNodeReplacement, pset=primitives)
        trees = [kind(gp.genFull(primitives, 1, 2)) for _ in range(30)]
        algorithms.eaSimple(trees, toolbox, 0.5, 0.3, ENDLESS, verbose=False)

    def classify(self, tree, X):
        return gp.compile(tree, self.primitives_)(*X.T) > 0

    def size(self, tree):
        return len(tree)


class ByHand(Simple):
    def search(self, X, y, track):
        evaluate, weights = track(lambda one: errors(one, X, y)[0], weights=(-1,)), np.zeros(X.shape[1])
        while True:
            weights[:] = np.random.normal(size=X.shape[1])  # in place, so only a copy can keep the best
            evaluate(weights)


@pytest.mark.parametrize("learner", [Simple, MuPlusLambda, Cma, Nsga, Formula, ByHand])
def test_any_loop_learns_spends_exactly_its_budget_and_repeats_by_its_seed(learner):
    model = learner(max_evaluations=317, random_state=0)
    stages = model.fit_with_stages(X, Y)
    assert (model.evaluations_, model.stop_reason_) == (317, "max_evaluations")
    assert model.score(X, Y) > 0.9
    assert [stage.evaluations for stage in stages] == [1, 2, 3, 5, 7, 10, 20, 30, 50, 70, 100, 200, 300, 317]
    right = [np.mean(stage.predict(X) == Y) for stage in stages]
    assert right == sorted(right)
    assert right[-1] == model.score(X, Y)
    assert clone(model).fit(X, Y).describe() == model.describe()


def test_a_field_is_a_parameter_and_the_callers_generator_is_left_alone():
    state = random.getstate()
    model = clone(Simple(mutation_rate=0.9, max_evaluations=50)).fit(X, Y)
    assert model.get_params()["mutation_rate"] == 0.9
    assert random.getstate() == state


def test_several_objectives_keep_a_front_to_choose_from():
    class Last(Nsga):
        def choose(self, front):
            return front[-1]

    model = Last(max_evaluations=400, random_state=0).fit(X, Y)
    first, second = np.array([member.fitness for member in model.pareto_front_]).T
    assert len(first) > 2
    assert (np.diff(first) > 0).all()
    assert (np.diff(second) < 0).all()
    assert model.best_.fitness.values == model.pareto_front_[-1].fitness


def test_nan_is_never_the_best():
    class Unsteady(Simple):
        def search(self, X, y, track):
            evaluate = track(lambda one: one[0], weights=(1,))
            for one in ([np.nan, 0, 0], [1, -1, 0], [np.nan, 0, 0])[: 1 if self.mutation_rate == 1 else 3]:
                evaluate(one)

    model = Unsteady().fit(X, Y)
    assert (model.best_, model.stop_reason_) == ([1, -1, 0], "end of the loop")
    with pytest.raises(UserError, match="gave NaN"):
        Unsteady(mutation_rate=1).fit(X, Y)


def test_a_loop_that_catches_errors_still_ends():
    class Forgiving(Simple):
        def search(self, X, y, track):
            evaluate = track(lambda one: 1 / one[0], weights=(1,))
            for first in range(ENDLESS):
                try:
                    evaluate([first % 2, 0, 0])
                except Exception:
                    continue

    assert Forgiving(max_evaluations=9).fit(X, Y).evaluations_ == 9


def test_a_loop_that_has_stopped_evaluating_ends_and_one_that_never_began_is_refused():
    class Idle(Simple):
        idle_seconds = 0.05

        def search(self, X, y, track):
            fitness = partial(errors, X=X, y=y)
            toolbox = linear_toolbox(track(fitness) if self.mutation_rate else fitness)
            algorithms.eaSimple(toolbox.population(), toolbox, 0, 0, ENDLESS, verbose=False)

    with pytest.warns(UserWarning, match="ended after 20 evaluations"):
        model = Idle(max_evaluations=1000).fit(X, Y)
    assert (model.evaluations_, model.stop_reason_) == (20, "no more evaluations")
    with pytest.raises(UserError, match="scored nothing"):
        Idle(mutation_rate=0).fit(X, Y)


def test_a_slow_evaluation_is_no_pause():
    class Slow(Simple):
        idle_seconds = 0.05

        def search(self, X, y, track):
            evaluate = track(lambda one: time.sleep(one[0]) or 1.0, weights=(1,))
            for seconds in (0, 0.3, 0):
                evaluate([seconds, 0, 0])

    assert Slow().fit(X, Y).evaluations_ == 3


def test_patience_and_the_default_budget_end_a_search(monkeypatch):
    monkeypatch.setattr("suffrage.estimator.outside.DEFAULT_EVALUATIONS", 40)
    assert Simple(patience=50, random_state=0).fit(X, Y).stop_reason_ == "patience"
    assert Simple().fit(X, Y).evaluations_ == 40


def test_a_search_that_ran_out_of_time_can_be_replayed():
    with recorded_clocks() as record:
        first = Simple(max_seconds=0.05, random_state=0).fit(X, Y)
    with recorded_clocks(record.stops):
        again = Simple(max_seconds=1e-6, random_state=0).fit(X, Y)
    assert first.stop_reason_ == again.stop_reason_ == "max_seconds"
    assert (again.evaluations_, again.best_) == (first.evaluations_, first.best_)


@pytest.mark.parametrize("send", [pickle.dumps, lambda evaluate: ThreadPoolExecutor().submit(evaluate, [0]).result()])
def test_a_parallel_map_is_refused(send):
    class Parallel(Simple):
        def search(self, X, y, track):
            send(track(sum))

    with pytest.raises(UserError, match="another process or thread"):
        Parallel().fit(X, Y)


def test_text_and_gaps_arrive_as_numbers():
    table = pd.DataFrame({"debt": [1, np.nan, 5, 9] * 5, "job": ["clerk", "smith"] * 10})
    model = ByHand(max_evaluations=2000, random_state=0).fit(table, table.job)
    assert model.input_names_ == ["debt", "(debt is missing)", "(job = clerk)", "(job = smith)"]
    assert model.score(table, table.job) == 1


def test_a_plain_individual_needs_weights_since_a_loss_must_not_be_maximised():
    class Unweighted(Simple):
        def search(self, X, y, track):
            track(sum)([1, 2, 3])

    with pytest.raises(UserError, match=r"weights=\(-1,\) to minimise"):
        Unweighted().fit(X, Y)


def test_scores_are_no_classes():
    class Scores(Simple):
        def classify(self, individual, X):
            return X @ individual

    with pytest.raises(UserError, match="classify must give each row a class from 0 to 1"):
        Scores(max_evaluations=5).fit(X, Y).predict(X)
