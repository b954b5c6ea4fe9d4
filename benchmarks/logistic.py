"""Logistic regression by Newton's method."""

import numpy as np
from scipy.special import expit

from wikiweft.errors import ConvergenceError

_MOST_STEPS = 100
_TOLERANCE = 1e-6


def fit_logistic(features: np.ndarray, labels: np.ndarray, penalty: float) -> np.ndarray:
    """The weights that minimise the log loss plus ``penalty / 2`` times their squared norm."""
    weights = np.zeros(features.shape[1])
    ridge = penalty * np.eye(len(weights))
    for _ in range(_MOST_STEPS):
        chances = expit(features @ weights)
        gradient = features.T @ (chances - labels) + penalty * weights
        hessian = (features.T * (chances * (1 - chances))) @ features + ridge
        step = np.linalg.solve(hessian, gradient)
        weights -= step
        if step @ gradient < _TOLERANCE * len(labels):
            return weights
    raise ConvergenceError("The regression did not converge; raise the penalty.")
