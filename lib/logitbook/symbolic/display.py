"""Lay out derivations, definitions, results and checks: as HTML, as LaTeX, and as plain text.

The HTML is a table with a few inline styles, because JupyterLab strips anything more from a
notebook that it does not trust.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import sympy as sp

from logitbook._support.markup import in_notebook, inline_html, inline_latex

from .latex import latex
from .lines import Line

RELATIONS = {"=": "=", "~": r"\approx", ">=": r"\ge", "<=": r"\le"}
Step = dict[str, Any]

_CELL_STYLES = {
    "left": "text-align: right; white-space: nowrap; padding: 0.4em 0",
    "line": "text-align: left; white-space: nowrap; padding: 0.4em 0",
    "reason": "text-align: left; padding: 0.4em 0 0.4em 2em",
}
_TICK = '<span class="proved" style="color: #009e73" title="proved by SymPy">✓</span>'
_MARK = '<span class="mark" style="color: #d55e00"><em>{}</em></span>'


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
    steps = [_step(line) for line in lines]
    befores = [start, *(line.expression for line in lines)]
    assumed = [
        {"before": latex(before), "step": step}
        for before, step, line in zip(befores, steps, lines, strict=False)
        if line.assumed
    ]
    return chain(latex(start), steps, provided(conditions), assumed)


def chain(left: str, steps: list[Step], below: str = "", assumed: Sequence[dict] = ()) -> Shown:
    """The book sets its PDF from the steps in the metadata; the LaTeX here is for nbconvert."""
    text = [left, *(f"  {step['latex']}    [{_why(step)}]" for step in steps), f"  {below}"]
    return Shown(
        _steps_as_html(left, steps, below),
        _steps_as_latex(left, steps, below),
        "\n".join(text).rstrip(),
        dict(kind="derivation", start=left, steps=steps, conditions=below, assumed=list(assumed)),
    )


def _step(line: Line) -> Step:
    return {
        "latex": f"{RELATIONS[line.relation]} {latex(line.expression)}",
        "proved": bool(line.proved),
        "reason": line.reason,
        "notes": f"({'; '.join(_notes(line))})" if _notes(line) else "",
    }


def _why(step: Step) -> str:
    return f"{step['reason']} {step['notes']}".strip()


def _steps_as_html(left: str, steps: list[Step], below: str) -> str:
    rows: list[str] = []
    for step in steps:
        reason = [_TICK] if step["proved"] else []
        reason.append(inline_html(step["reason"]))
        if step["notes"]:
            reason.append(_MARK.format(inline_html(step["notes"])))
        line = _maths("{}" + step["latex"])
        rows.append(_row(left="" if rows else _maths(left), line=line, reason=" ".join(reason)))
    table = "\n".join(rows) or _row(line=_maths(left))
    footer = f'<p class="conditions">{inline_html(below)}</p>' if below else ""
    return f'<div class="derivation"><table style="margin-left: 0">{table}</table>{footer}</div>'


def _row(**cells: str) -> str:
    inner = (
        f'<td class="{kind}" style="{_CELL_STYLES[kind]}">{html}</td>'
        for kind, html in cells.items()
    )
    return f'<tr style="background: none">{"".join(inner)}</tr>'


def _steps_as_latex(left: str, steps: list[Step], below: str) -> str:
    rows = []
    for step in steps:
        why = (r"$\checkmark$ " if step["proved"] else "") + inline_latex(_why(step))
        rows.append(rf"&{step['latex']} && \parbox{{4cm}}{{\raggedright\footnotesize {why}}}")
    if below:
        rows.append(rf"&\text{{\footnotesize {inline_latex(below)}}}")
    return rf"$$\begin{{aligned}}{{}}{left} " + " \\\\\n".join(rows) + r"\end{aligned}$$"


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
