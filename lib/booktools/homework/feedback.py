"""The page that a student gets back: one file, no scripts, and everything of theirs as text."""

import re
from pathlib import Path

import jinja2

from booktools.homework.release import solved_copy
from booktools.homework.report import Report
from booktools.homework.sources import key, number, role

HEADING = re.compile(r"(?m)^#+ Problem (\d+\.\d+)\W+(.*?)(?: \(\d+ points?\))?$")


def page(report: Report, *, solutions: bool) -> str:
    """Render a report. nbgrader's own page would show the hidden tests."""
    cells = report.source.notebook.cells
    prose = {key(cell): cell.source for cell in cells if cell.cell_type == "markdown"}
    answers = {key(cell) for cell in cells if role(cell, "solution")}
    titles = {name: found for name, text in prose.items() if (found := HEADING.search(text))}
    solved = solved_copy(report.source).cells if solutions else []
    text = Path(__file__).with_name("feedback.html").read_text("utf-8")
    template = jinja2.Template(text, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return template.render(
        report=report,
        number=number,
        items={item.key: item for item in report.items},
        headings={name: found.groups() for name, found in titles.items()},
        titles={found[1]: found[2] for found in titles.values()},
        own=answers | {""},
        solutions={key(cell): cell.source for cell in solved if key(cell) in answers},
    )
