"""The formula sheet, the pitfalls and the assumed steps, gathered from the executed chapters."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from myst_parser.mdit_to_docutils.base import default_slugify
from nbformat import NotebookNode

from booktools import notebooks
from booktools.site.boxes import groups
from booktools.site.dress import result_box
from booktools.site.media import Medium

Book = dict[str, NotebookNode]  # by the stem of the file name, in order
HEADING = re.compile(r"^#{1,3} +(.+)$", re.MULTILINE)


def formula_sheet(book: Book, medium: Medium) -> str:
    def entries(name: str) -> Iterator[str]:
        for result, link in located(book, name, "result"):
            yield result_box(result, medium, source=f"[Derivation]({link})")

    return _by_chapter(book, {name: list(entries(name)) for name in book})


def pitfalls(book: Book, medium: Medium) -> str:
    """Each pitfall's title and opening text. The counterexample stays with its code."""

    def entries(name: str) -> Iterator[str]:
        boxes = (group for group in groups(book[name], name) if group.kind == "pitfall")
        for number, box in enumerate(boxes, start=1):
            title = box.title.removeprefix("Pitfall").lstrip(":. ")
            opening, closing = medium.box("pitfall", title[:1].upper() + title[1:])
            text = box.cells[0].source.replace("](#", f"]({name}.ipynb#")
            link = medium.small_print(f"{{ref}}`The counterexample <pitfall-{name}-{number}>`")
            yield "\n\n".join([opening, text, link, closing])

    return _by_chapter(book, {name: list(entries(name)) for name in book})


def assumed_steps(book: Book, medium: Medium) -> str:
    """Each step once, though a chapter may show its derivation again as it grows."""

    def entries(name: str) -> Iterator[str]:
        links: dict[str, str] = {}
        for derivation, link in located(book, name, "derivation"):
            for entry in derivation["assumed"]:
                alone = derivation | {"start": entry["before"], "steps": [entry["step"]]}
                links.setdefault(medium.output(alone), link)
        for link, steps in groupby(links, key=links.__getitem__):
            yield from (f"In []({link}):", *steps)

    return _by_chapter(book, {name: list(entries(name)) for name in book})


def library_names(book: Book) -> list[str]:
    """The functions that the results point to."""
    results = (result for name in book for result, _ in located(book, name, "result"))
    return sorted({name for result in results for name in result.get("library") or []})


def located(book: Book, name: str, kind: str) -> Iterator[tuple[dict[str, Any], str]]:
    """A chapter's outputs of one kind, each with a link to the section that holds it."""
    link = f"{name}.ipynb"
    for cell in book[name].cells:
        if cell.cell_type == "markdown" and (headings := HEADING.findall(cell.source)):
            # MyST makes an anchor from a heading's words, and leaves out its maths.
            words = re.sub(r"\$[^$]*\$", "", headings[-1])
            link = f"{name}.ipynb#{default_slugify(words)}"
        for details in map(notebooks.about, cell.get("outputs", [])):
            if details.get("kind") == kind:
                yield details, link


def title(notebook: NotebookNode) -> str:
    texts = (cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    return next(heading for text in texts for heading in HEADING.findall(text))


def _by_chapter(book: Book, entries: dict[str, list[str]]) -> str:
    parts = []
    for name in filter(entries.get, book):
        parts += [f"## Chapter {int(name[:2])}: {title(book[name])}", *entries[name]]
    return "\n\n".join(parts)
