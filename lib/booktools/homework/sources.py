"""The problem sets in homework/, and the settings beside them."""

import hashlib
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from booktools.homework import HomeworkError
from booktools.notebooks import ROOT
from logitbook.homework.recorded import Problem, unpack

SOURCES = ROOT / "homework"

VALUES_CELL = "values"
SUMMARY_CELL = "check-all"
VALUES = re.compile(r'(?<=")\d+:[A-Za-z0-9+/=]*(?=")')  # the visible values, then the hidden ones
HIDDEN = re.compile(r"^[^\n]*BEGIN HIDDEN TESTS[^\n]*\n(.*?)^[^\n]*END HIDDEN TESTS", re.S | re.M)


@dataclass(frozen=True)
class ProblemSet:
    """One source notebook, solutions and hidden tests included."""

    path: Path
    notebook: NotebookNode

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def copy_name(self) -> str:
        """Where a student's copy goes in a release, and in a folder of submitted work."""
        return f"{self.name}/{self.name}.ipynb"

    @property
    def solutions_name(self) -> str:
        return f"solutions/{self.name}-solutions.ipynb"

    @property
    def title(self) -> str:
        return str(self.notebook.cells[0].source).partition("\n")[0].lstrip("# ")

    @property
    def graded(self) -> list[NotebookNode]:
        """The cells that carry points: hidden tests and written answers."""
        return [cell for cell in self.notebook.cells if points(cell)]

    @property
    def values_cell(self) -> NotebookNode:
        for cell in self.notebook.cells:
            if key(cell) == VALUES_CELL and len(VALUES.findall(cell.source)) == 2:
                return cell
        raise HomeworkError(f"{self.path} has no set-up cell: copy it from another problem set.")

    @property
    def visible(self) -> dict[str, Problem]:
        return unpack(VALUES.findall(self.values_cell.source)[0])

    @property
    def fingerprint(self) -> str:
        """Changes whenever the code does, and with it perhaps the values that it gives."""
        code = [VALUES.sub("", c.source) for c in self.notebook.cells if c.cell_type == "code"]
        return digest(*code)

    @property
    def is_recorded(self) -> bool:
        return bool(self.notebook.metadata.get("logitbook", {}).get("recorded") == self.fingerprint)

    def require_recorded(self) -> None:
        if not self.is_recorded:
            raise HomeworkError(
                f"The code in {self.path} has changed since its values were recorded. "
                f"Run `python -m booktools.homework record {self.name}`."
            )


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]


def key(cell: NotebookNode) -> str:
    """The name by which a cell is recognised in a submission."""
    return str(cell.metadata.get("nbgrader", {}).get("grade_id") or cell.get("id", ""))


def role(cell: NotebookNode, name: str) -> bool:
    """Whether nbgrader's metadata marks a cell as "solution", "grade" or "locked"."""
    return bool(cell.metadata.get("nbgrader", {}).get(name))


def points(cell: NotebookNode) -> float:
    return float(cell.metadata.nbgrader.get("points", 0)) if role(cell, "grade") else 0.0


def number(cell_key: str) -> str:
    """The problem that a cell belongs to: "check-1-3" gives "1.3"."""
    found = re.search(r"(\d+)-(\d+)$", cell_key)
    return ".".join(found.groups()) if found else cell_key


def hidden_tests(cell: NotebookNode) -> str:
    return "".join(HIDDEN.findall(cell.source))


def load(folder: Path = SOURCES, names: list[str] | None = None) -> list[ProblemSet]:
    """Read the named problem sets, or all of them, from `folder/<set>/<set>.ipynb`."""
    paths = {p.stem: p for p in sorted(folder.glob("*/*.ipynb")) if p.stem == p.parent.name}
    if not paths:
        raise HomeworkError(f"There is no problem set in {folder}.")
    if unknown := [name for name in names or [] if name not in paths]:
        raise HomeworkError(f"There is no set {unknown[0]!r}. The sets are {', '.join(paths)}.")
    return [_read(path) for name, path in paths.items() if not names or name in names]


def _read(path: Path) -> ProblemSet:
    try:
        return ProblemSet(path, nbformat.reads(path.read_text("utf-8-sig"), as_version=4))
    except (ValueError, nbformat.ValidationError) as error:
        raise HomeworkError(f"{path} is not a readable notebook: {error}") from None


def published(folder: Path = SOURCES) -> set[str]:
    """The sets whose solutions the instructor has chosen to publish. In doubt, this raises."""
    path = folder / "settings.toml"
    if not path.exists():
        return set()
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise HomeworkError(f"{path} is not TOML in UTF-8: {error}") from None
    choice = settings.pop("publish_solutions", False)
    if settings:
        raise HomeworkError(
            f"{path} sets {', '.join(settings)}, but only publish_solutions exists."
        )
    names = {path.name for path in folder.iterdir() if path.is_dir()}
    if isinstance(choice, bool):
        return names if choice else set()
    if isinstance(choice, list) and all(isinstance(x, str) and x in names for x in choice):
        return set(choice)
    raise HomeworkError(
        f"publish_solutions in {path} is {choice!r}. Write true or false without quotes, "
        f"or a list of sets from {sorted(names)}."
    )
