"""Two rivals in plain DEAP, for deap_rivals.toml: genetic programming, and CMA-ES on a linear model."""

import operator
import random
from functools import lru_cache

import numpy as np
from deap import algorithms, base, cma, creator, gp, tools
from scipy.special import log_softmax, softmax

from suffrage import SearchClassifier

creator.create("LeastLoss", base.Fitness, weights=(-1.0,))
creator.create("Formulas", list, fitness=creator.LeastLoss)
creator.create("Weights", np.ndarray, fitness=creator.LeastLoss)
ENDLESS = 10**9


def log_loss(scores, y):
    return -log_softmax(scores, axis=1)[np.arange(len(y)), y].mean()


def quotient(above, below):
    """Divide without a pole (Ni, Drieberg and Rockett 2013)."""
    return above / np.sqrt(1 + below * below)


def constant():
    return round(random.gauss(0, 1), 2)


PRIMITIVES = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "quotient": quotient}
PRIMITIVES |= {"max": np.maximum, "min": np.minimum}


class Standardising(SearchClassifier):
    def learn_scale(self, X):
        self.centre_, self.scale_ = X.mean(axis=0), X.std(axis=0) + 1e-9

    def scaled(self, X):
        """Standardise the columns, and draw in long tails, which would swamp a sum."""
        return np.arcsinh((X - self.centre_) / self.scale_)


class GeneticProgramming(Standardising):
    """Evolve a few formulas, which a linear discriminant turns into classes, much as in M3GP (Muñoz et al. 2015)."""

    population_size: int = 30
    price: float = 1.0  # nats for each node

    def search(self, X, y, track):
        self.learn_scale(X)
        columns, classes = self.scaled(X).T, np.eye(len(self.classes_))[y]
        self.primitives_ = primitives = gp.PrimitiveSet("formula", len(columns))
        for name, function in PRIMITIVES.items():
            primitives.addPrimitive(function, 2, name)
        primitives.addPrimitive(np.tanh, 1, "tanh")
        primitives.addEphemeralConstant("constant", constant)

        @lru_cache(2000)
        def values(text):
            return np.broadcast_to(gp.compile(text, primitives)(*columns), len(y))

        def loss(trees):
            features = np.column_stack([values(str(tree)) for tree in trees])
            means = classes.T @ features / classes.sum(axis=0)[:, None]
            within = features - means[y]
            slopes = np.linalg.solve(within.T @ within / len(y) + 1e-3 * np.eye(len(trees)), means.T)
            trees.discriminant = slopes, np.log(classes.mean(axis=0)) - (means.T * slopes).sum(axis=0) / 2
            scores = features @ slopes + trees.discriminant[1]
            errors = np.mean(scores.argmax(axis=1) != y)
            return (errors + log_loss(scores, y) / 4 + self.price * self.size(trees) / (4 * len(y)),)

        def new_tree():
            return gp.PrimitiveTree(gp.genHalfAndHalf(primitives, 0, 1))

        def mutate(trees):
            move, at = random.random(), random.randrange(len(trees))
            if move < 0.4:
                trees.append(new_tree())
            elif move < 0.5 and len(trees) > 1:
                del trees[at]
            else:
                (trees[at],) = gp.mutUniform(gp.PrimitiveTree(trees[at]), lambda pset, type_: new_tree(), primitives)
            return (trees,)

        def mate(first, second):
            first.append(random.choice(second))
            return first, second

        toolbox = base.Toolbox()
        toolbox.register("clone", creator.Formulas)  # the operators change no tree in place
        toolbox.register("evaluate", track(loss))
        toolbox.register("select", tools.selTournament, tournsize=5)
        toolbox.register("mate", mate)
        toolbox.register("mutate", mutate)
        n = self.population_size
        population = [creator.Formulas(new_tree() for _ in range(len(self.classes_) + 1)) for _ in range(n)]
        algorithms.eaMuPlusLambda(population, toolbox, n, n, 0.3, 0.7, ENDLESS, verbose=False)

    def classify(self, trees, X):
        columns, (slopes, offsets) = self.scaled(X).T, trees.discriminant
        features = [np.broadcast_to(gp.compile(tree, self.primitives_)(*columns), len(X)) for tree in trees]
        return softmax(np.column_stack(features) @ slopes + offsets, axis=1)

    def text(self, trees):
        names = "\n".join(f"ARG{at} = {name}, scaled" for at, name in enumerate(self.input_names_))
        return "\n".join([*map(str, trees), names])

    def size(self, trees):
        return sum(map(len, trees))


class CmaLinear(Standardising):
    """Evolve the weights of a multinomial logistic model by CMA-ES."""

    sigma: float = 0.3
    ridge: float = 0.5

    def search(self, X, y, track):
        self.learn_scale(X)
        design = self.with_ones(X)

        def loss(weights):
            return (log_loss(self.scores(weights, design), y) + self.ridge * np.dot(weights, weights) / (2 * len(y)),)

        # Learning the covariance of many weights takes longer than a large population costs.
        n_weights = design.shape[1] * (len(self.classes_) - 1)
        strategy = cma.Strategy(np.zeros(n_weights), self.sigma, lambda_=max(12, n_weights // 3))
        toolbox = base.Toolbox()
        toolbox.register("evaluate", track(loss))
        toolbox.register("generate", strategy.generate, creator.Weights)
        toolbox.register("update", strategy.update)
        with np.errstate(invalid="raise", divide="raise"):
            try:
                algorithms.eaGenerateUpdate(toolbox, ENDLESS, verbose=False)
            except (FloatingPointError, np.linalg.LinAlgError):  # the strategy has converged
                return

    def with_ones(self, X):
        return np.column_stack([self.scaled(X), np.ones(len(X))])

    def scores(self, weights, design):
        """Give the first class a score of 0, since only differences count."""
        return np.pad(design @ np.asarray(weights).reshape(design.shape[1], -1), [(0, 0), (1, 0)])

    def classify(self, weights, X):
        return softmax(self.scores(weights, self.with_ones(X)), axis=1)

    def text(self, weights):
        rows = zip([*self.input_names_, "constant"], np.reshape(weights, (len(self.input_names_) + 1, -1)), strict=True)
        return "\n".join(f"{name}: {np.round(own, 2).tolist()}" for name, own in rows)

    def size(self, weights):
        return len(weights)
