"""A whole Bayesian fit on one page: logistic and softmax regression, as the chapters derive them.

Nothing is checked and nothing is quick. Give it standardised features, and α > 0. The tests hold
`logitbook.fit_logistic` and `logitbook.fit_softmax` to its answers.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, log_softmax


def logistic_error(w: NDArray, design: NDArray, t: NDArray) -> tuple:
    """-ln L, its gradient and its Hessian, for targets t of 0 or 1."""
    a = design @ w
    y = expit(a)  # σ(a)
    error = -np.sum(t * log_expit(a) + (1 - t) * log_expit(-a))
    return error, design.T @ (y - t), design.T * (y * (1 - y)) @ design


def softmax_error(w: NDArray, design: NDArray, t: NDArray) -> tuple:
    """The same for one-of-K targets t. w holds one class's weights after another."""
    K = t.shape[1]
    log_y = log_softmax(design @ w.reshape(K, -1).T, axis=1)
    y = np.exp(log_y)

    def block(k: int, j: int) -> NDArray:
        return design.T * (y[:, k] * ((k == j) - y[:, j])) @ design

    hessian = np.block([[block(k, j) for j in range(K)] for k in range(K)])
    return -np.sum(t * log_y), ((y - t).T @ design).ravel(), hessian


def fit(data_error: Callable, design: NDArray, t: NDArray, alpha: float) -> tuple:
    """The mode, the covariance and the log evidence, under the prior N(0, I/α)."""

    def E(w: NDArray) -> tuple:
        error, gradient, hessian = data_error(w, design, t)
        return error + alpha / 2 * w @ w, gradient + alpha * w, hessian + alpha * np.eye(len(w))

    w = np.zeros(design.shape[1] * np.size(t[0]))
    for _ in range(100):
        error, gradient, A = E(w)
        step = -np.linalg.solve(A, gradient)
        if np.abs(step).max() < 1e-9:
            log_evidence = -error + len(w) / 2 * np.log(alpha) - np.linalg.slogdet(A)[1] / 2
            return w + step, np.linalg.inv(A), log_evidence
        while E(w + step)[0] > error + 1e-9:  # it overshoots
            step /= 2
        w = w + step
    raise RuntimeError("Newton's method did not converge. Standardise, or raise alpha.")
