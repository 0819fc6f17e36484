"""Find a student's notebook, read it however it was saved, and put the set's own cells back."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.utils import is_locked

from booktools.homework.release import FORMAT, TEXT_STUB
from booktools.homework.sources import SUMMARY_CELL, key, number, role
from booktools.homework.text import decode


class Unreadable(Exception):
    """A submission that cannot be graded. The message is for the student and the instructor."""


@dataclass(frozen=True)
class Cell:
    """A submitted cell. Its key names the cell of the set that it is, or is "" for a new one."""

    key: str
    kind: str
    text: str


@dataclass
class Restored:
    """The student's work among the set's own cells, and what had to be put right."""

    cells: list[Cell] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def is_clutter(path: Path) -> bool:
    return path.name.startswith(".") or path.name in ("__MACOSX", "__pycache__")


def candidates(student: Path, name: str) -> list[Path]:
    """The notebook at `<set>/<set>.ipynb`, or else those that may be it, renamed or moved."""
    exact = student / name / f"{name}.ipynb"
    if exact.is_file():
        return [exact]
    return [
        path
        for path in sorted(student.rglob("*"))
        if path.is_file()
        and ".ipynb" in path.name.lower()
        and not any(map(is_clutter, map(Path, path.relative_to(student).parts)))
        and (name in str(path.relative_to(student)).lower() or _set_named_in(path) == name)
    ]


def _set_named_in(path: Path) -> object:
    try:
        return _stamp(_parse(path)).get("set")
    except Unreadable:
        return None


def _parse(path: Path) -> dict[str, Any]:
    try:
        text = decode(path.read_bytes())
        if not text.strip():
            raise Unreadable(f"{path.name} is empty.")
        content = json.loads(text)
    except (OSError, ValueError, RecursionError) as error:
        raise Unreadable(f"{path.name} is corrupt, or not a notebook: {error}.") from None
    if not isinstance(content, dict) or not isinstance(content.get("cells"), list):
        raise Unreadable(f"{path.name} is corrupt, or not a notebook: it has no cells.")
    return content


def _within(fields: object, *names: str) -> dict[str, Any]:
    for name in names:
        fields = fields.get(name) if isinstance(fields, dict) else None
    return fields if isinstance(fields, dict) else {}


def _stamp(content: dict[str, Any]) -> dict[str, Any]:
    return _within(content, "metadata", "logitbook")


def read(path: Path, released: NotebookNode) -> Restored:
    """Read a submission. Only its cells' text is trusted: never outputs, tags or points."""
    content = _parse(path)
    stamp, ours = _stamp(content), released.metadata.logitbook
    if isinstance(stamp.get("format"), int) and stamp["format"] > FORMAT:
        raise Unreadable(f"{path.name} was made by a newer logitbook: upgrade this one.")
    if stamp.get("set", ours["set"]) != ours["set"]:
        raise Unreadable(f"{path.name} is a copy of {stamp['set']}, not of {ours['set']}.")
    known = {key(cell): cell for cell in released.cells}
    by_text = {_squeezed(cell.source): key(cell) for cell in released.cells if not _is_answer(cell)}
    cells = [_cell(fields, known, by_text, path) for fields in content["cells"]]
    if not any(cell.key for cell in cells):
        raise Unreadable(f"{path.name} has none of the cells of {ours['set']}.")
    restored = _restore(cells, known)
    if stamp.get("edition", ours["edition"]) != ours["edition"]:
        restored.notes.insert(0, "The set has been changed since this copy was released.")
    return restored


def _is_answer(cell: NotebookNode) -> bool:
    return role(cell, "solution")


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _cell(fields: Any, known: dict[str, NotebookNode], by_text: dict[str, str], path: Path) -> Cell:
    lines = fields.get("source", "") if isinstance(fields, dict) else None
    if not isinstance(lines, str | list) or not all(isinstance(line, str) for line in lines):
        raise Unreadable(f"{path.name} is corrupt: one of its cells holds no text.")
    text = "".join(lines).replace("\r\n", "\n").encode(errors="replace").decode()
    # Editors drop a cell's metadata, or its id, or both.
    names = (
        _within(fields, "metadata", "nbgrader").get("grade_id"),
        fields.get("id"),
        by_text.get(_squeezed(text)),
    )
    name = next((name for name in names if isinstance(name, str) and name in known), "")
    return Cell(name, "code" if fields.get("cell_type") == "code" else "markdown", text)


def _sort(cells: list[Cell], known: dict[str, NotebookNode]) -> tuple[dict, dict]:
    """Split a submission into the set's cells, and the new ones that follow each of them."""
    own: dict[str, Cell] = {}
    added: dict[str, list[Cell]] = {name: [] for name in ["", *known]}
    anchor = ""
    for cell in cells:
        if cell.key and cell.key not in own:
            own[cell.key], anchor = cell, cell.key
        elif not cell.key or _squeezed(cell.text) != _squeezed(known[cell.key].source):
            added[anchor].append(Cell("", cell.kind, cell.text))  # new, or pasted and changed
    return own, added


def _restore(cells: list[Cell], known: dict[str, NotebookNode]) -> Restored:
    """Lay the student's cells out in the set's order, each new one after the cell it followed."""
    own, added = _sort(cells, known)
    restored = Restored(cells=list(added[""]))
    start = len(restored.cells)  # where the present problem begins
    for name, original in known.items():
        mine = own.get(name)
        if original.cell_type == "markdown" and _is_answer(original):
            # People type beside the box for an answer as often as in it.
            work = [*restored.cells[start:], *filter(None, [mine]), *added[name]]
            words = [c for c in work if c.key == name or (not c.key and c.kind == "markdown")]
            answer = "\n\n".join(c.text.replace(TEXT_STUB, "") for c in words).strip()
            restored.written[name] = answer
            restored.cells[start:] = [c for c in work if c not in words]
            restored.cells.append(Cell(name, "markdown", answer))
        else:
            if original.cell_type == "code" and is_locked(original):
                restored.cells.append(Cell(name, "code", original.source))
                restored.notes.extend(_tampering(name, mine, original))
            elif mine or original.cell_type != "code":
                text = mine.text if mine else original.source
                restored.cells.append(Cell(name, original.cell_type, text))
            restored.cells.extend(added[name])
        if role(original, "grade"):
            start = len(restored.cells)
    return restored


def _tampering(name: str, mine: Cell | None, original: NotebookNode) -> list[str]:
    if name == SUMMARY_CELL or (mine and _squeezed(mine.text) == _squeezed(original.source)):
        return []
    return [f"{describe(name)} was {'edited' if mine else 'deleted'}, and has been restored."]


def describe(name: str) -> str:
    """A cell, in words that open a sentence."""
    found = re.fullmatch(r"(check|answer|given)-\d+-\d+", name)
    if not found:
        return f"The cell '{name}'" if name else "An added cell"
    what = {"check": "test cell", "answer": "answer cell", "given": "given cell"}[found[1]]
    return f"The {what} of problem {number(name)}"
