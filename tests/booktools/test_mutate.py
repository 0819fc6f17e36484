from dataclasses import dataclass

import numpy as np
import pytest
from nbclient.exceptions import CellExecutionError
from nbformat.v4 import new_code_cell, new_notebook

from booktools.mutate import first_failure, scaled

NAME = "logitbook.with_bias"


def chapter(line):
    setup = "import logitbook as lb\none = lb.with_bias([2.0, 3.0])[0, 0]"
    return new_notebook(cells=[new_code_cell(setup), new_code_cell(line)])


def test_a_tight_check_notices():
    assert first_failure(chapter("assert one == 1, one"), NAME) == "AssertionError: 1.01"


def test_a_loose_check_does_not():
    assert first_failure(chapter("assert abs(one - 1) < 0.1"), NAME) is None


def test_a_crash_is_not_a_check():
    with pytest.raises(CellExecutionError, match="KeyError"):
        first_failure(chapter("{1.0: 'right'}[one]"), NAME)


def test_reals_and_counts_are_scaled_but_not_labels():
    @dataclass(frozen=True)
    class Fit:
        weights: np.ndarray
        classes: np.ndarray

    fit = Fit(np.array([100.0]), np.array([0, 1]))
    wrong, number = scaled((fit, 1.0))
    assert (wrong.weights[0], number, fit.weights[0]) == (101, 1.01, 100)
    assert wrong.classes.tolist() == [0, 1]
    assert scaled(48) == 49
