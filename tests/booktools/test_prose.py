import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from booktools.prose import unsupported_numbers


def unsupported(words):
    printed = new_output("stream", text="gap 0.0176712, ln Z -1461.92, error 3.14e-05")
    cell = new_code_cell("alpha = 0.25  # not 0.75", outputs=[printed])
    return unsupported_numbers(new_notebook(cells=[cell, new_markdown_cell(words)]))


@pytest.mark.parametrize(
    "words",
    [
        "The gap is 0.018, or 0.01767.",
        r"It is 1.8%, that is $1.77\%$.",
        r"$\ln Z \approx -1{,}461.9$",
        r"An error of $3.1 \times 10^{-5}$, or 3.1e-5, or 3.1 × 10⁻⁵.",
        r"With $\alpha = 0.25$ and 17 rows.",
        "Bishop §4.3.4, sections 4.4 and 4.5, Exercise 1.2 and [this](a-1.5.ipynb).",
    ],
)
def test_shown_typed_and_section_numbers_pass(words):
    assert unsupported(words) == []


@pytest.mark.parametrize(
    "words",
    [
        "The gap is 0.017.",
        "It is 1.9%.",
        r"$\approx0.019$",
        r"$3.1 \times 10^{-6}$",
        "A comment in the code says 0.75.",
        "Exercise 1.2 gives 7.5.",
    ],
)
def test_any_other_number_is_reported(words):
    assert len(unsupported(words)) == 1
