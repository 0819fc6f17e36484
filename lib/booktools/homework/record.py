"""Run a set's solutions, and store in its source the values and outputs that they give."""

import copy

from nbformat import NotebookNode

from booktools import notebooks
from booktools.homework import HomeworkError
from booktools.homework.hidden import RECORD_TYPE, RECORDING
from booktools.homework.kernel import execute
from booktools.homework.sources import VALUES, ProblemSet, key
from booktools.store import stored_form
from logitbook.homework.recorded import Problem, pack, problem_from

TIMEOUT = 600


def record(source: ProblemSet) -> None:
    """Rewrite a source, but only if its solutions run and then pass their own tests."""
    source = ProblemSet(source.path, copy.deepcopy(source.notebook))
    problems: dict[str, dict[str, Problem]] = {"visible": {}, "hidden": {}}
    for cell in _run(source, {RECORDING: "1"}).cells:
        for output in cell.get("outputs", []):
            for audience, fields in output.get("data", {}).get(RECORD_TYPE, {}).items():
                new = problem_from(fields)
                known = problems[audience].setdefault(new.number, Problem(new.number, []))
                known.answers.extend(new.answers)
    packed = (pack(group.values()) for group in problems.values())
    source.values_cell.source = VALUES.sub(lambda _: next(packed), source.values_cell.source)

    notebook = stored_form(_run(source, {}))
    notebook.metadata.setdefault("logitbook", {})["recorded"] = source.fingerprint
    notebooks.write(notebook, source.path)


def _run(source: ProblemSet, environment: dict[str, str]) -> NotebookNode:
    notebook = execute(source.notebook, timeout=TIMEOUT, environment=environment)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.output_type == "error":
                raise HomeworkError(
                    f"{source.path} is unchanged, because its cell {key(cell)} fails with "
                    f"{output.ename}: {output.evalue}"
                )
    return notebook
