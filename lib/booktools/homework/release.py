"""Make the students' copies: nbgrader's own steps, with stubs that do not raise."""

import copy
import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.nbgraderformat import MetadataValidator, ValidationError

from booktools import notebooks
from booktools.homework import HomeworkError, sources
from booktools.homework.sources import ProblemSet, key, number, role

FORMAT = 1  # of a student's notebook; submission.py must read every one that was released
STUB = "# YOUR CODE HERE"
TEXT_STUB = "*Write your answer here.*"


def release(target: Path, folder: Path = sources.SOURCES) -> list[Path]:
    """Write `target/<set>/<set>.ipynb`, and the solutions too where they are published."""
    if target.resolve() == folder.resolve():
        raise HomeworkError(f"The copies would replace the sources in {folder}: choose another.")
    public = sources.published(folder)
    copies = {}
    for source in sources.load(folder):
        copies[target / source.copy_name] = student_copy(source)
        if source.name in public:
            copies[target / source.solutions_name] = solved_copy(source)
    # Turning the switch off must take the solutions down again.
    for stale in target.glob("solutions/*-solutions.ipynb"):
        stale.unlink()
    for path, notebook in copies.items():
        _keep_any_work(path)
        notebooks.write(notebook, path)
    return list(copies)


def _keep_any_work(path: Path) -> None:
    """Someone who studies alone may answer a copy where it lies. Set it aside, not overwrite it."""
    if not path.exists():
        return
    try:
        old = notebooks.read(path)
        if old.metadata.logitbook.released == _digest(old):
            return
    except (ValueError, AttributeError, nbformat.ValidationError):
        pass
    spares = (path.with_stem(f"{path.stem}-kept-{n}") for n in range(1, 10**6))
    kept = path.rename(next(spare for spare in spares if not spare.exists()))
    print(f"{path} had been edited, and is kept as {kept.name}.")


def _digest(notebook: NotebookNode) -> str:
    return sources.digest(*(cell.source for cell in notebook.cells))


def student_copy(source: ProblemSet) -> NotebookNode:
    """The set without its solutions, hidden tests or outputs."""
    clear = preprocessors.ClearSolutions(code_stub={"python": STUB}, text_stub=TEXT_STUB)
    notebook = _prepare(source, clear)
    names = {n: [answer.name for answer in p.answers] for n, p in source.visible.items()}
    for cell in notebook.cells:
        if cell.cell_type == "code" and role(cell, "solution"):
            cell.source = _fill_stubs(cell.source, names.get(number(key(cell)), []))
    return _seal(notebook, source)


def solved_copy(source: ProblemSet) -> NotebookNode:
    """The set with its solutions, still without the hidden tests."""
    notebook = _prepare(source)
    for cell in notebook.cells:
        cell.source = re.sub(r"(?m)^.*(BEGIN|END) SOLUTION.*\n?", "", cell.source)
    return _seal(notebook, source)


def _prepare(source: ProblemSet, *steps: preprocessors.NbGraderPreprocessor) -> NotebookNode:
    source.require_recorded()
    notebook = copy.deepcopy(source.notebook)
    try:
        MetadataValidator().validate_nb(notebook)
        for cell in notebook.cells:
            _require_paired_markers(cell)
        for step in (
            preprocessors.LockCells(),
            *steps,
            preprocessors.ClearOutput(),
            preprocessors.ClearHiddenTests(),
            preprocessors.ClearMarkScheme(),
        ):
            notebook, _ = step.preprocess(notebook, {})
        for cell in notebook.cells:
            if cell.cell_type == "code" and re.search(r"\b(examine|Examiner)\(", cell.source):
                raise RuntimeError(f"cell {key(cell)} has a test outside BEGIN/END HIDDEN TESTS")
    except (RuntimeError, ValidationError) as error:
        raise HomeworkError(f"{source.path} cannot be released: {error}") from None
    return notebook


def _require_paired_markers(cell: NotebookNode) -> None:
    """nbgrader passes over an END whose BEGIN is misspelt, and would release what lies between."""
    for region in ("SOLUTION", "HIDDEN TESTS"):
        if cell.source.count(f"BEGIN {region}") != cell.source.count(f"END {region}"):
            raise RuntimeError(f"in cell {key(cell)}, BEGIN {region} and END {region} do not pair")


def _fill_stubs(code: str, names: list[str]) -> str:
    """Make each stub valid Python whose value, `...`, the self-check reads as "not answered"."""
    code = re.sub(rf"(?m)^( +){STUB}$", rf"\1{STUB}\n\1return ...", code)
    blanks = [f"{name} = ..." for name in names if not re.search(rf"(?m)^def {name}\(", code)]
    return re.sub(rf"(?m)^{STUB}$", "\n".join([STUB, *blanks]), code, count=1)


def _seal(notebook: NotebookNode, source: ProblemSet) -> NotebookNode:
    for cell in notebook.cells:
        cell.source = cell.source.rstrip()
    notebook, _ = preprocessors.ComputeChecksums().preprocess(notebook, {})
    notebook.metadata.logitbook = {
        "format": FORMAT,
        "set": source.name,
        "edition": source.fingerprint,
        "released": _digest(notebook),
    }
    return notebook
