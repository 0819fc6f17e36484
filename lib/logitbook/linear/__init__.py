"""Logistic, probit and softmax regression, with the Laplace approximation to their posteriors.

The mathematics is in ``likelihoods`` (one row), ``sums`` (all rows) and ``predictive``. The
other modules check the input, find the mode quickly, and explain why there is none.
"""

from logitbook.inputs import with_bias
from logitbook.linear.fit import fit_logistic, fit_probit, fit_softmax
from logitbook.linear.likelihoods import Terms, logistic_terms, probit_terms, softmax_terms
from logitbook.linear.result import Fit
from logitbook.linear.sums import error_function

__all__ = [
    "Fit",
    "Terms",
    "error_function",
    "fit_logistic",
    "fit_probit",
    "fit_softmax",
    "logistic_terms",
    "probit_terms",
    "softmax_terms",
    "with_bias",
]
