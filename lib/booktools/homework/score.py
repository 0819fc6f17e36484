"""Run one submission against the hidden tests."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from nbformat import NotebookNode, v4
from nbgrader.utils import determine_grade

from booktools.homework import submission
from booktools.homework.kernel import STOPPED, execute
from booktools.homework.sources import SUMMARY_CELL, ProblemSet, hidden_tests, key, points
from booktools.homework.submission import Cell, describe

INSTALL = re.compile(r"(?m)^(\s*)[%!]\s*(pip3?|conda|mamba|uv|python3? -m pip)\b.*$")


@dataclass(frozen=True)
class Shown:
    """A cell as the feedback shows it. A test cell has no text and no outputs, only its key."""

    key: str
    kind: str
    text: str = ""
    outputs: list[dict[str, str]] = field(default_factory=list)  # {"text" | "error" | "png": ...}


@dataclass(frozen=True)
class Outcome:
    """What running a submission found. It holds nothing that the student may not see."""

    status: str = "graded"  # or "missing", "unreadable" or "not run"
    notes: list[str] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    written: dict[str, str] = field(default_factory=dict)
    cells: list[Shown] = field(default_factory=list)
    stopped: bool = False


def score(path: Path, source: ProblemSet, released: NotebookNode, timeout: int) -> Outcome:
    """Grade the notebook at `path`, which is only read."""
    try:
        work = submission.read(path, released)
    except submission.Unreadable as reason:
        return Outcome("unreadable", [str(reason)])
    tests = {key(cell): cell for cell in source.graded if cell.cell_type == "code"}
    cells = [cell for cell in work.cells if cell.key != SUMMARY_CELL]
    runnable = [
        _hidden_cell(tests[cell.key], source) if cell.key in tests else _student_cell(cell)
        for cell in cells
    ]
    notebook = execute(v4.new_notebook(cells=runnable), timeout=timeout, files=path.parent)

    notes, scores, reasons, shown, stopped = list(work.notes), {}, {}, [], False
    for cell, ran in zip(cells, notebook.cells, strict=True):
        errors = [output for output in ran.get("outputs", []) if output.output_type == "error"]
        if cell.key in tests:
            # nbgrader takes a warning for a failure, and a printed number for partial credit.
            ran.outputs = errors
            scores[cell.key] = float(determine_grade(ran)[0] or 0)
            reasons[cell.key] = _reason(errors[0]) if errors else ""
            shown.append(Shown(cell.key, "test"))
        else:
            shown.append(Shown(cell.key, cell.kind, cell.text, _outputs(ran)))
        if errors and errors[0].ename == STOPPED:
            stopped = True
            notes.append(f"{describe(cell.key)} was stopped: {errors[0].evalue}.")
        elif errors and cell.key not in tests:
            message = re.sub(r"\d+\.py, ", "", errors[0].evalue.partition("\n")[0][:200])
            notes.append(f"{describe(cell.key)} raised {errors[0].ename}: {message}.")
    return Outcome("graded", notes, scores, reasons, work.written, shown, stopped)


def _student_cell(cell: Cell) -> NotebookNode:
    if cell.kind != "code":
        return v4.new_markdown_cell(cell.text)
    # A line that set up the student's machine would change the environment for the whole class.
    return v4.new_code_cell(INSTALL.sub(r"\1pass", cell.text))


def _hidden_cell(test: NotebookNode, source: ProblemSet) -> NotebookNode:
    """The hidden tests, in a form that depends on no name that the student might have reused."""
    code = hidden_tests(source.values_cell) + (hidden_tests(test) or test.source)
    call = f"__import__('booktools.homework.hidden', fromlist=['run']).run({code!r})"
    grading = {"grade": True, "solution": False, "points": points(test)}
    return v4.new_code_cell(call, metadata={"nbgrader": grading, "secret": True})


def _reason(error: NotebookNode) -> str:
    if error.ename == STOPPED:
        return f"Stopped: {error.evalue}."
    return str(error.evalue) if error.ename == "Refused" else "A hidden test failed."


def _outputs(cell: NotebookNode) -> list[dict[str, str]]:
    shown: list[dict[str, str]] = []
    for output in cell.get("outputs", []):
        data = output.get("data", {})
        if output.output_type == "error":
            shown.append({"error": f"{output.ename}: {output.evalue}"[:2000]})
        elif "image/png" in data:
            shown.append({"png": "".join(data["image/png"].split())})
        elif text := output.get("text") or data.get("text/plain"):
            earlier = shown.pop()["text"] if shown and "text" in shown[-1] else ""
            ending = "" if "text" in output else "\n"
            shown.append({"text": (earlier + text + ending)[:5000]})
    return shown
