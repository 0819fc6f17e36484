"""Releasing, the switch that publishes solutions, and changing a problem."""

import io

import pytest
from sphinx.application import Sphinx

from booktools import notebooks
from booktools.homework import HomeworkError, sources
from booktools.homework.record import record
from booktools.homework.release import release, student_copy
from logitbook.homework import SelfCheck


def everything_in(folder):
    return "".join(p.read_text("utf-8", "replace") for p in folder.rglob("*") if p.is_file())


def edit(source, old, new):
    text = source.path.read_text("utf-8")
    assert old in text
    source.path.write_text(text.replace(old, new), "utf-8")
    return sources.load(source.path.parents[1])[0]


def test_the_site_has_solutions_only_while_the_switch_is_on(tiny, tmp_path, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (tmp_path / "conf.py").write_text("extensions = ['booktools.homework.site']")
    (tmp_path / "index.rst").write_text("Sets\n====\n\n.. problem-sets::\n")
    for setting, shown in [("false", False), ('["tiny"]', True), ("false", False)]:
        (tmp_path / "homework" / "settings.toml").write_text(f"publish_solutions = {setting}")
        Sphinx(tmp_path, tmp_path, site, site / ".doctrees", "html", None, io.StringIO()).build()
        page, text = (site / "index.html").read_text("utf-8"), everything_in(site)
        assert 'href="homework/tiny/tiny.ipynb"' in page and "3 problems, 10 points" in page
        assert ("tiny-solutions.ipynb" in page) is shown
        assert ("logaddexp" in text) is ("model answer" in text) is shown
        assert "YOUR CODE HERE" in text and "examine" not in everything_in(site / "homework")


@pytest.mark.parametrize(
    "setting",
    ['publish_solutions = "false"', "publish_solution = true", "publish_solutions = True"],
)
def test_a_doubtful_switch_releases_nothing(tiny, tmp_path, setting):
    (tmp_path / "homework" / "settings.toml").write_text(setting)
    with pytest.raises(HomeworkError, match="settings.toml"):
        release(tmp_path / "out", tmp_path / "homework")
    assert not (tmp_path / "out").exists()


def test_a_copy_that_someone_has_answered_is_not_overwritten(tiny, tmp_path):
    release(tmp_path / "out", tmp_path / "homework")
    (path,) = release(tmp_path / "out", tmp_path / "homework")
    assert list(path.parent.iterdir()) == [path]
    path.write_text(path.read_text("utf-8").replace("slope = ...", "slope = mine"), "utf-8")
    release(tmp_path / "out", tmp_path / "homework")
    assert "slope = mine" in path.with_stem("tiny-kept-1").read_text("utf-8")


@pytest.mark.parametrize(
    ("old", "new"),
    [("BEGIN HIDDEN TESTS", "BEGIN HIDDEN TEST"), ("HIDDEN TESTS", "TESTS"), ("END SOL", "SOL")],
)
def test_a_misspelt_marker_stops_the_release(tiny, old, new):
    changed = edit(tiny, old, new)
    changed.notebook.metadata.logitbook.recorded = changed.fingerprint
    with pytest.raises(HomeworkError, match="cannot be released"):
        student_copy(changed)


def test_a_changed_problem_must_be_recorded_and_then_checks_the_new_answer(tiny, capsys):
    changed = edit(tiny, "slope = 3 * x**2", "slope = 4 * x**3")
    with pytest.raises(HomeworkError, match="booktools.homework record tiny"):
        student_copy(changed)
    record(changed)
    namespace = {}
    for cell in student_copy(sources.load(tiny.path.parents[1])[0]).cells:
        if cell.cell_type == "code" and cell.id != "check-all":
            exec(cell.source.replace("slope = ...", "slope = 4 * x**3"), namespace)
    assert "✓ 1.1" in capsys.readouterr().out


def test_a_solution_that_a_guess_would_match_is_not_recorded(tiny):
    changed = edit(tiny, "slope = 3 * x**2", "slope = sp.pi")
    before = tiny.path.read_bytes()
    with pytest.raises(HomeworkError, match="check-1-1 .* the same at every input"):
        record(changed)
    assert tiny.path.read_bytes() == before


def test_a_notebook_in_the_first_format_still_checks_itself(data, capsys):
    namespace = {}
    for cell in notebooks.read(data / "answered-in-format-1.ipynb").cells:
        if cell.cell_type == "code":
            exec(cell.source, namespace)
    assert isinstance(namespace["check"], SelfCheck)
    assert capsys.readouterr().out.endswith("2 of 2 checked problems are right.\n")
