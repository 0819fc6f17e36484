"""Lay out derivations, definitions, results and checks: as HTML, as LaTeX, and as plain text.

The HTML is a table with a few inline styles, because JupyterLab strips anything more from a
notebook that it does not trust.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import sympy as sp

from logitbook.figures.markup import in_notebook, inline_html, inline_latex

from .latex import latex
from .lines import Line

RELATIONS = {"=": "=", "~": r"\approx", ">=": r"\ge", "<=": r"\le"}
_CELL = 'style="text-align: {}; padding: 0.3em 0.15em; border: none; background: none"'


@dataclass(frozen=True, repr=False)
class Shown:
    """Something ready for the page."""

    html: str
    latex: str
    text: str
    about: dict[str, Any]

    def __repr__(self) -> str:
        return self.text

    def _repr_mimebundle_(self, **_: object) -> tuple[dict, dict]:
        data = {"text/html": self.html, "text/latex": self.latex, "text/plain": self.text}
        return data, {"logitbook": self.about}


def publish(shown: Shown) -> None:
    if in_notebook():
        from IPython.display import display

        display(shown)
    else:
        print(shown)


def _maths(formula: str) -> str:
    return rf'<span class="math">\(\displaystyle {escape(formula, quote=False)}\)</span>'


def _notes(line: Line) -> list[str]:
    """What the reader must know about a line, beyond its reason."""
    notes = ["assumed"] if line.assumed else []
    if "assumed" in line.inherited:
        notes.append("rests on assumed steps")
    if line.relation == "~":
        notes.append(f"error {line.order}" if line.order else "approximate")
    return notes if line.numeric else [*notes, "formal"]


def provided(conditions: Sequence[str]) -> str:
    return "for " + ", ".join(f"${condition}$" for condition in conditions) if conditions else ""


def derivation(start: sp.Expr, lines: Sequence[Line], conditions: Sequence[str]) -> Shown:
    rows, printed, text, assumed = [], [], [latex(start)], []
    before = latex(start)
    for number, line in enumerate(lines):
        left = "" if number else before
        right = f"{RELATIONS[line.relation]} {latex(line.expression)}"
        notes = f"({'; '.join(_notes(line))})" if _notes(line) else ""
        tick = '<span class="proved" title="proved by SymPy">✓</span> ' if line.proved else ""
        mark = f' <span class="mark"><em>{inline_html(notes)}</em></span>' if notes else ""
        rows.append(
            f'<tr style="background: none"><td class="left" {_CELL.format("right")}>'
            f"{_maths(left) if left else ''}</td>"
            f'<td class="line" {_CELL.format("left")}>{_maths("{}" + right)}</td>'
            f'<td class="reason" {_CELL.format("left")}>{tick}{inline_html(line.reason)}{mark}</td>'
            "</tr>"
        )
        why = (r"$\checkmark$ " if line.proved else "") + inline_latex(f"{line.reason} {notes}")
        printed.append(rf"{left} &{right} && \parbox{{4cm}}{{\raggedright\footnotesize {why}}}")
        text.append(f"  {right}    [{f'{line.reason} {notes}'.strip()}]")
        if line.assumed:
            assumed.append({"latex": f"{before} {right}", "reason": line.reason})
        before = latex(line.expression)
    if not lines:
        rows.append(f'<tr><td class="line" {_CELL.format("left")}>{_maths(before)}</td></tr>')
        printed.append(before)
    below = provided(conditions)
    if below:
        printed.append(rf"&\text{{\footnotesize {inline_latex(below)}}}")
        text.append(f"  {below}")
    footer = f'<p class="conditions">{inline_html(below)}</p>' if below else ""
    return Shown(
        f'<div class="derivation"><table>{"".join(rows)}</table>{footer}</div>',
        "$$\\begin{aligned}" + " \\\\\n".join(printed) + "\\end{aligned}$$",
        "\n".join(text),
        {"kind": "derivation", "assumed": assumed},
    )


def _side_by_side(formulas: Sequence[str]) -> str:
    style = 'style="display: inline-block; margin: 0.3em 1em"'
    spans = "".join(f'<span class="formula" {style}>{_maths(f)}</span>' for f in formulas)
    return f'<p class="formulas" style="text-align: center">{spans}</p>' if formulas else ""


def _stacked(formulas: Sequence[str]) -> str:
    return "$$\\begin{gathered}" + " \\\\\n".join(formulas) + "\\end{gathered}$$"


def definitions(formulas: Sequence[str]) -> Shown:
    html = f'<div class="definitions">{_side_by_side(formulas)}</div>'
    about = {"kind": "definitions", "formulas": list(formulas)}
    return Shown(html, _stacked(formulas), "\n".join(formulas), about)


def result(about: dict[str, Any]) -> Shown:
    title = f"Result {about['number']}. {about['title']}"
    notes = ["Rests on assumed steps."] if "assumed" in about["marks"] else []
    if about["conditions"]:
        notes.insert(0, f"Holds {about['conditions']}.")
    if about["library"]:
        notes.append(f"In the library: {', '.join(f'`{name}`' for name in about['library'])}.")
    if about["prml"]:
        notes.append(f"Bishop, section {about['prml']}.")
    footer = " ".join(notes)
    html = (
        '<div class="result" style="border-left: 3px solid #0072b2; padding: 0 1em">'
        f'<p class="title"><strong>{inline_html(title)}</strong></p>'
        f"{_side_by_side(about['formulas'])}<p>{inline_html(about['statement'])}</p>"
        f'<p class="conditions">{inline_html(footer)}</p></div>'
    )
    words = [rf"\textbf{{{inline_latex(title)}}}", inline_latex(f"{about['statement']} {footer}")]
    boxes = [rf"\parbox{{0.9\linewidth}}{{{paragraph}}}" for paragraph in words]
    text = "\n".join([title, *about["formulas"], about["statement"], footer])
    return Shown(html, _stacked([boxes[0], *about["formulas"], boxes[1]]), text, about)


def check(sentence: str) -> Shown:
    return Shown(
        f'<p class="check"><span class="proved">✓</span> {inline_html(sentence)}</p>',
        rf"$$\parbox{{\linewidth}}{{\footnotesize $\checkmark$ {inline_latex(sentence)}}}$$",
        f"✓ {sentence}",
        {"kind": "check", "sentence": sentence},
    )
