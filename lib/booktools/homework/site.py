"""A Sphinx extension: the `problem-sets` list, and the downloads that it links to."""

from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError
from sphinx.util.docutils import SphinxDirective

from booktools.homework import HomeworkError, sources

FOLDER = "homework"  # in the book's source, and in the built site


class ProblemSets(SphinxDirective):
    """List each set with its summary, its points and its download."""

    def run(self) -> list[nodes.Node]:
        self.env.note_reread()  # the sets and the switch are not among Sphinx's sources
        folder = Path(self.env.srcdir) / FOLDER
        root = "../" * self.env.docname.count("/") + FOLDER
        public = sources.published(folder)
        entries = nodes.definition_list()
        for source in sources.load(folder):
            about = source.notebook.metadata.get("logitbook", {}).get("summary", "")
            total = sum(map(sources.points, source.graded))
            size = f"{len(source.graded)} problems, {total:g} points."
            links = {f"Download {source.path.name}": source.copy_name}
            if source.name in public:
                links["Solutions"] = source.solutions_name
            # Sphinx's own downloads stay in the built site after their links are gone.
            html = " · ".join(
                f'<a download href="{root}/{escape(name)}">{escape(text)}</a>'
                for text, name in links.items()
            )
            description = nodes.definition(
                "",
                nodes.paragraph(text=f"{about} {size}"),
                nodes.raw("", f"<p>{html}</p>", format="html"),
            )
            entries += nodes.definition_list_item("", nodes.term(text=source.title), description)
        return [entries]


def write_downloads(app: Sphinx, error: Exception | None) -> None:
    folder = Path(app.srcdir) / FOLDER
    if error or app.builder.format != "html" or not folder.is_dir():
        return
    from booktools.homework.release import release  # nbgrader is slow to import

    try:
        release(Path(app.outdir) / FOLDER, folder)
    except HomeworkError as reason:
        raise ExtensionError(str(reason)) from None


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("problem-sets", ProblemSets)
    app.connect("build-finished", write_downloads)
    return {"parallel_read_safe": True}
