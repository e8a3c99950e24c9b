"""scikit-ExSTraCS with its default settings, for classic_peer.toml."""

import numpy as np
from skExSTraCS import ExSTraCS
from sklearn.base import BaseEstimator, ClassifierMixin


class ExSTraCSPeer(ClassifierMixin, BaseEstimator):
    """ExSTraCS takes only arrays of numbers. Every value and class of a classic problem is a whole number."""

    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y):
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.system_ = ExSTraCS(random_state=self.random_state).fit(np.asarray(X).astype(float), codes)
        return self

    def predict(self, X):
        return self.classes_[self.system_.predict(np.asarray(X).astype(float)).astype(int)]


def size(peer):
    rules = peer.system_.population.popSet
    return len(rules), sum(len(rule.specifiedAttList) for rule in rules)
