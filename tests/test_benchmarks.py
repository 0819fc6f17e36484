"""The benchmark runs, and compares like with like. No test asserts a time."""

import subprocess
import sys
from pathlib import Path


def test_a_small_run_reports_every_workload_and_updates_only_the_results(tmp_path):
    page = tmp_path / "speed.md"
    page.write_text("α\n<!-- begin results -->\nstale\n<!-- end results -->\nafter\n", "utf-8")
    command = [sys.executable, "-m", "benchmarks", "--shrink=50", "--rounds=1", "--update", page]
    run = subprocess.run(
        command, cwd=Path(__file__).parent.parent, capture_output=True, encoding="utf-8"
    )
    assert run.returncode == 0, run.stderr
    expected = f"α\n<!-- begin results -->\n\n{run.stdout}<!-- end results -->\nafter\n"
    assert page.read_text("utf-8") == expected
    assert run.stdout.count("| logitbook |") == 4
    # A Newton solver that missed our weights would be fitting another model.
    newtons = [line for line in run.stdout.splitlines() if "newton" in line or "irls" in line]
    assert newtons and not any("none reaches" in line for line in newtons)
