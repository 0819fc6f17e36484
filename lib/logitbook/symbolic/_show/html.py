"""An output as HTML, from its metadata. The maths is left for the page's MathJax."""

from collections.abc import Sequence
from html import escape
from typing import Any

from logitbook._support.markup import inline_html

from .display import Step

_TICK = '<span class="proved" role="img" aria-label="proved" title="proved by SymPy">✓</span>'
_DEFINED = '<span class="defined" role="img" aria-label="definition" title="a definition">≡</span>'


def _maths(formula: str) -> str:
    return rf'<span class="math">\(\displaystyle {escape(formula, quote=False)}\)</span>'


def derivation(about: dict[str, Any]) -> str:
    left = _maths(about["start"])
    rows = [
        _row(left="" if n else left, line=_maths("{}" + step["latex"]), reason=_reason(step))
        for n, step in enumerate(about["steps"])
    ]
    table = "\n".join(rows) or _row(line=left)
    footer = (
        f'<p class="conditions">{inline_html(about["conditions"])}</p>'
        if about["conditions"]
        else ""
    )
    return f'<div class="derivation"><table>{table}</table>{footer}</div>'


def _reason(step: Step) -> str:
    sign = _TICK if step["proved"] else _DEFINED if step["defined"] else ""
    notes = f'<span class="mark">{inline_html(step["notes"])}</span>' if step["notes"] else ""
    return " ".join(filter(None, (sign, inline_html(step["reason"]), notes)))


def _row(**cells: str) -> str:
    return (
        "<tr>"
        + "".join(f'<td class="{kind}">{html}</td>' for kind, html in cells.items())
        + "</tr>"
    )


def definitions(formulas: Sequence[str]) -> str:
    spans = "".join(f'<span class="formula">{_maths(formula)}</span>' for formula in formulas)
    return f'<div class="definitions"><p class="formulas">{spans}</p></div>'


def check(sentence: str) -> str:
    return f'<p class="check"><span class="proved">✓</span> {inline_html(sentence)}</p>'
