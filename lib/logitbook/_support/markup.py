"""A line of text with $maths$ in it, as HTML, LaTeX or Markdown, and the way out to a notebook."""

import re
import sys
from html import escape

_MATHS_OR_CODE = re.compile(r"(\$[^$]+\$|`[^`]+`)")
_EMPHASIS = re.compile(r"(?<![\w*])(\*\*?)(?=[^\s*])(.+?)(?<=[^\s*])\1(?![\w*])")
_LATEX_ESCAPES = str.maketrans(
    {sign: "\\" + sign for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
)


def inline_html(text: str) -> str:
    """Render $maths$, `code` and *emphasis*. Everything else stays text."""
    pieces = []
    for index, piece in enumerate(_MATHS_OR_CODE.split(text)):
        if index % 2 == 0:
            pieces.append(_EMPHASIS.sub(_emphasise, escape(piece, quote=False)))
        elif piece.startswith("$"):
            pieces.append(rf'<span class="math">\({escape(piece[1:-1], quote=False)}\)</span>')
        else:
            pieces.append(f"<code>{escape(piece[1:-1], quote=False)}</code>")
    return "".join(pieces)


def inline_latex(text: str) -> str:
    """The same, for print."""
    pieces = []
    for index, piece in enumerate(_MATHS_OR_CODE.split(text)):
        if index % 2 == 0:
            pieces.append(_EMPHASIS.sub(r"\\emph{\2}", piece.translate(_LATEX_ESCAPES)))
        elif piece.startswith("$"):
            pieces.append(piece)
        else:
            pieces.append(rf"\texttt{{{piece[1:-1].translate(_LATEX_ESCAPES)}}}")
    return "".join(pieces)


def inline_markdown(text: str) -> str:
    """The same, for a notebook, and fit for a cell of a table."""
    pieces = []
    for index, piece in enumerate(_MATHS_OR_CODE.split(" ".join(text.split()))):
        if index % 2 == 0:
            pieces.append(re.sub(r"[\\`_\[\]<>|$&~#]", lambda sign: f"&#{ord(sign[0])};", piece))
        elif piece.startswith("$"):
            # Some front ends find the table's bars and the tags before they find the maths.
            maths = piece[1:-1].replace(r"\|", r"\Vert ").replace("|", r"\vert ")
            pieces.append("$" + maths.replace("<", r"\lt ").replace(">", r"\gt ").strip() + "$")
        else:
            pieces.append(piece.replace("|", r"\|"))
    return "".join(pieces)


def say(text: str) -> None:
    """Print, also where the output cannot encode a tick."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def _emphasise(match: re.Match[str]) -> str:
    tag = "em" if match[1] == "*" else "strong"
    return f"<{tag}>{match[2]}</{tag}>"


def in_notebook() -> bool:
    """Whether a Jupyter kernel runs this code. IPython is not needed anywhere else."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
