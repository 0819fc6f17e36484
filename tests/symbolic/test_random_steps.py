"""On random steps, the prover alone accepts no false one, and no true one is called wrong."""

import runpy
from pathlib import Path

import pytest

steps = runpy.run_path(str(Path(__file__).with_name("random_steps.py")))
random_step, verdict = steps["random_step"], steps["verdict"]


@pytest.mark.parametrize("first", [0, 30])
def test_the_prover_alone_accepts_no_false_step(first, prover_alone):
    false = [step for seed in range(first, first + 30) if (step := random_step(seed)[1])]
    assert len(false) > 20
    assert [step for step in false if verdict(*step) == "proved"] == []


def test_true_steps_are_proved_and_never_called_wrong():
    verdicts = [verdict(*random_step(seed)[0]) for seed in range(30)]
    assert "wrong" not in verdicts
    assert verdicts.count("proved") >= 27
