"""Small tables of numbers, for a notebook, the site and print."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

from logitbook._support.markup import in_notebook, inline_html, inline_latex, inline_markdown, say


def table(
    data: Mapping[str, Iterable[Any]] | Iterable[Iterable[Any]],
    *,
    headings: Sequence[str] | None = None,
    formats: str | Sequence[str] = ".4g",
    caption: str = "",
) -> None:
    """Display a small table. Headings, text entries and the caption take ``$maths$``.

    Parameters
    ----------
    data : mapping or iterable
        Either ``{heading: column}``, or rows, with `headings`.
    headings : sequence of str, optional
    formats : str or sequence of str
        The format of the floats, for all columns or for each. Integers and text are left as
        they are, and ``None`` is an empty place.
    caption : str, optional

    Examples
    --------
    >>> table({"N": [10, 1000], "error": [0.0312, 0.00031]}, formats=".4f")
       N   error
      10  0.0312
    1000  0.0003
    """
    headings, rows = _as_rows(data, headings)
    specs = [formats] * len(headings) if isinstance(formats, str) else list(formats)
    if len(specs) != len(headings):
        raise ValueError(f"formats has {len(specs)} entries for {len(headings)} columns.")
    plain = [headings, *([_text(*pair) for pair in zip(row, specs, strict=True)] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*plain, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in plain]
    text = "\n".join([*lines, caption]).rstrip()
    if not in_notebook():
        say(text)
        return

    from IPython.display import display

    typeset = [headings] + [
        [entry if isinstance(entry, str) else _typeset(shown) for entry, shown in pairs]
        for pairs in map(zip, rows, plain[1:])
    ]
    words = [all(isinstance(row[n], str | None) for row in rows) for n in range(len(headings))]
    # Colab and VS Code typeset maths in Markdown only. The site and the PDF use the others.
    bundle = {"text/markdown": _markdown(typeset, words, caption), "text/plain": text}
    about = {"html": _html(typeset, words, caption), "latex": _latex(typeset, words, caption)}
    display(bundle, raw=True, metadata={"logitbook": {"kind": "table", **about}})


def _as_rows(data: Any, headings: Sequence[str] | None) -> tuple[list[str], list[list[Any]]]:
    if hasattr(data, "keys"):
        columns = {str(name): list(data[name]) for name in data}
        lengths = {name: len(column) for name, column in columns.items()}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"The columns of a table must be equally long, not {lengths}.")
        headings, data = headings or list(columns), zip(*columns.values(), strict=True)
    if not headings:
        raise ValueError("A table needs headings: pass {heading: column}, or rows and headings=.")
    rows = [list(row) for row in data]
    for number, row in enumerate(rows):
        if len(row) != len(headings):
            raise ValueError(f"Row {number} has {len(row)} entries for {len(headings)} headings.")
    return list(headings), rows


def _text(entry: Any, spec: str) -> str:
    if entry is None:
        return ""
    if isinstance(entry, str | Integral) or getattr(entry, "dtype", None) == "bool":
        return str(entry)
    text = format(float(entry), spec)
    # The sign of a value that rounds to zero is noise, and differs between machines.
    return text.lstrip("-") if math.isfinite(entry) and not re.search("[1-9]", text) else text


def _typeset(number: str) -> str:
    if scientific := re.fullmatch(r"(.+)e([-+]\d+)", number):
        power = str(int(scientific[2])).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
        number = f"{scientific[1]} × 10{power}"
    return number.replace("-", "−").replace("inf", "∞")


def _markdown(rows: list[list[str]], words: list[bool], caption: str) -> str:
    head, *body = (f"| {' | '.join(map(inline_markdown, row))} |" for row in rows)
    rule = "|" + "".join(":--|" if left else "--:|" for left in words)
    return "\n".join([head, rule, *body, "", inline_markdown(caption)]).rstrip()


def _html(rows: list[list[str]], words: list[bool], caption: str) -> str:
    def line(tag: str, row: list[str]) -> str:
        cells = (
            f'<{tag} style="text-align: {"left" if left else "right"}">{inline_html(entry)}</{tag}>'
            for entry, left in zip(row, words, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>\n"

    body = "".join(line("td", row) for row in rows[1:])
    below = f'<p class="table-caption">{inline_html(caption)}</p>' if caption else ""
    return (
        f'<div class="numbers"><table>\n<thead>{line("th", rows[0])}</thead>'
        f"<tbody>{body}</tbody></table></div>{below}"
    )


def _latex(rows: list[list[str]], words: list[bool], caption: str) -> str:
    def alignment(column: tuple[str, ...], left: bool) -> str:
        if left and max(map(len, column)) > 45:
            return r">{\raggedright\arraybackslash}p{0.42\linewidth}"
        return "l" if left else "r"

    columns = "".join(map(alignment, zip(*rows, strict=True), words))
    # The braces keep a leading [ from being read as an option of the line break before it.
    head, *body = ("{}" + " & ".join(map(inline_latex, row)) + r" \\" for row in rows)
    lines = [r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    tabular = "\n".join([rf"\begin{{tabular}}{{{columns}}}", *lines, r"\end{tabular}"])
    return rf"\adjustbox{{max width=\linewidth}}{{{tabular}}}\par\smallskip {inline_latex(caption)}"
