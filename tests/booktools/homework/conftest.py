import copy
import shutil
from pathlib import Path

import pytest

from booktools import notebooks
from booktools.homework import sources

DATA = Path(__file__).with_name("data")


@pytest.fixture(scope="session")
def data():
    """A source folder with the set "tiny", and files as the first release wrote them."""
    return DATA


@pytest.fixture
def tiny(tmp_path):
    """A copy of the tiny set that a test may change."""
    shutil.copytree(DATA / "tiny", tmp_path / "homework" / "tiny")
    return sources.load(tmp_path / "homework")[0]


@pytest.fixture(scope="session")
def hand_in():
    """Save a notebook as a student's, with the named cells rewritten, or deleted by None."""

    def save(folder, notebook, changes=None, name="tiny"):
        notebook, changes = copy.deepcopy(notebook), changes or {}
        assert set(changes) <= {cell.id for cell in notebook.cells}
        for cell in notebook.cells:
            cell.source = changes.get(cell.id, cell.source)
        notebook.cells = [cell for cell in notebook.cells if cell.source is not None]
        notebooks.write(notebook, folder / name / f"{name}.ipynb")
        return folder / name / f"{name}.ipynb"

    return save
