"""Find decimal numbers in a chapter's prose that none of its cells shows."""

import re
from collections.abc import Iterator
from decimal import Decimal

from nbformat import NotebookNode

from booktools import notebooks

_SUPERSCRIPTS = str.maketrans("⁻−⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
_POWER = r"(?:e(?P<e>[-+]?\d+)|\s*(?:\\times|\\cdot|×)\s*10\^?\{?(?P<power>-?\d+))?"
_NUMBER = re.compile(
    r"(?<![\w.])(?P<digits>\d+(?:\.\d+)?)(?!\.?\d)" + _POWER + r"(?P<pc>\W{0,3}%)?"
)
_LABEL = r"\d+\.\d+(?:\.\d+)*"
_NOT_A_QUANTITY = re.compile(
    r"<!--.*?-->|\]\([^)]*\)|https?://\S+"
    r"|(?:§+|\b(?:sections?|exercises?|figures?|problems?|equations?|eq\.|PRML|Bishop|Python|SymPy))"
    rf"[\s,*(]*{_LABEL}(?:\s*(?:,|and|to|–|-)\s*{_LABEL})*",
    re.IGNORECASE,
)


def unsupported_numbers(notebook: NotebookNode) -> list[str]:
    """Each such number with the words around it.

    A number is supported if some output rounds to it, sign apart, or if it is typed in the code.
    """
    known = {value for text in _evidence(notebook) for value in _values(text)}
    found = []
    for text in (cell.source for cell in notebook.cells if cell.cell_type == "markdown"):
        text = _NOT_A_QUANTITY.sub(" ", _plain(text))
        for match in _NUMBER.finditer(text):
            if "." in match["digits"] and not _supported(match, known):
                context = text[max(match.start() - 30, 0) : match.end() + 30]
                found.append(f"{match['digits']} in “{' '.join(context.split())}”")
    return found


def _evidence(notebook: NotebookNode) -> Iterator[str]:
    for cell in notebook.cells:
        if cell.cell_type == "code":
            yield re.sub(r"#.*", "", cell.source)
    for output in notebooks.outputs(notebook):
        data = output.get("data", {})
        yield from (output.get("text", ""), data.get("text/plain", ""), data.get("text/latex", ""))
        yield from notebooks.about(output).get("values", [])


def _plain(text: str) -> str:
    """Spell 1{,}234.5 as 1234.5 and 10⁻³ as 10-3, and free a number from a command before it."""
    text = re.sub(r"(?<=\d)(?:\{,\}|\\,|,)(?=\d{3}(?!\d))", "", text.translate(_SUPERSCRIPTS))
    return re.sub(r"(\\[a-zA-Z]+)(?=\d)", r"\1 ", text)


def _values(text: str) -> Iterator[Decimal]:
    for spelling in (text, _plain(text)):
        for match in _NUMBER.finditer(spelling):
            yield from _readings(match)


def _readings(match: re.Match[str]) -> list[Decimal]:
    value = Decimal(f"{match['digits']}e{match['e'] or match['power'] or 0}")
    return [value, value.scaleb(-2)] if match["pc"] else [value]


def _supported(match: re.Match[str], known: set[Decimal]) -> bool:
    for value in _readings(match):
        half_unit = Decimal("0.5").scaleb(int(value.as_tuple().exponent))
        if any(abs(value - shown) <= half_unit for shown in known):
            return True
    return False
