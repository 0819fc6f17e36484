"""Bayesian classification: the library that the book derives and checks.

>>> import logitbook as lb
>>> fit = lb.fit_logistic(lb.with_bias([-2, -1, 1, 2]), ["no", "no", "yes", "yes"], alpha=1)
>>> round(fit.log_evidence(), 4)
-2.0149
"""

from logitbook.convolution import expected_sigmoid
from logitbook.errors import CollinearityError, ConvergenceError, NotAMaximumError, SeparationError
from logitbook.laplace import laplace_approximation
from logitbook.linear import fit_logistic, fit_probit, fit_softmax, with_bias
from logitbook.network import equivalent_networks, fit_network

__all__ = [
    "CollinearityError",
    "ConvergenceError",
    "NotAMaximumError",
    "SeparationError",
    "equivalent_networks",
    "expected_sigmoid",
    "fit_logistic",
    "fit_network",
    "fit_probit",
    "fit_softmax",
    "laplace_approximation",
    "with_bias",
]
