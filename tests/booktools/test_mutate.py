from dataclasses import dataclass

import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from booktools import forking
from booktools.mutate import first_failures, scaled

NAME = "logitbook.with_bias"


def chapter(line):
    setup = "import logitbook as lb\none = lb.with_bias([2.0, 3.0])[0, 0]"
    return new_notebook(cells=[new_code_cell(setup), new_code_cell(line)])


def test_only_a_tight_check_notices_and_each_name_is_spoilt_alone():
    loose, tight = "logitbook.links.sigmoid", "logitbook.links.normal_cdf"
    lines = [
        "half, other = lb.links.sigmoid(0), lb.links.normal_cdf(0)",
        "assert abs(half - 0.5) < 0.1",
        "assert (one, other) == (1, 0.5), f'{one} {other}'",
    ]
    assert first_failures(chapter("\n".join(lines)), [NAME, loose, tight]) == {
        NAME: "AssertionError: 1.01 0.5",
        loose: None,
        tight: "AssertionError: 1.0 0.505",
    }


def test_it_works_without_fork(monkeypatch):
    monkeypatch.setattr(forking, "CAN_FORK", False)
    assert first_failures(chapter("assert one == 1, one"), [NAME]) == {NAME: "AssertionError: 1.01"}


def test_a_name_that_is_never_used_fails_no_check():
    unused = "logitbook.links.sigmoid"
    assert first_failures(chapter("assert one == 1"), [NAME, unused])[unused] is None


@pytest.mark.parametrize(
    ("line", "names"),
    [("{1.0: 'right'}[one]", [NAME]), ("assert False", ["logitbook.links.sigmoid"])],
)
def test_a_crash_or_a_check_that_fails_anyway_does_not_count(line, names):
    with pytest.raises(RuntimeError, match="KeyError|With nothing spoilt"):
        first_failures(chapter(line), names)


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
