"""Names as LaTeX: their weight, their brackets, and the places for their arguments."""

import re

from sympy.printing.latex import greek_letters_set, tex_greek_dictionary

_GREEK = greek_letters_set | set(tex_greek_dictionary)
_LETTER = re.compile(r"(\\[a-zA-Z]+|[a-zA-Z]+)((?:[_^'].*)?)")
_BOLD = re.compile(r"\\(?:mathbf|boldsymbol)\s*(?:\{([^{}]*)\}|(\\[a-zA-Z]+|\w))")
_OPENS = r"(?:[({\[,;]|\\mid|\\lVert|\\langle|\|)\s*$"
_CLOSES = r"\s*(?:[)}\],;]|\\mid|\\rVert|\\rangle|\\right|\|)"


def bold(name: str) -> str:
    """A plain letter in bold, as the book prints arrays. Any other name is left as it was typed."""
    match = _LETTER.fullmatch(name)
    if not match:
        return name
    letter, rest = match.groups()
    if letter.startswith("\\"):
        return rf"\boldsymbol{{{letter}}}{rest}" if letter[1:] in _GREEK else name
    return rf"\mathbf{{{letter}}}{rest}"


def light(name: str) -> str:
    """The letter for an array's entries."""
    return _BOLD.sub(lambda match: match[1] or match[2], name)


def is_one_piece(name: str, signs: str) -> bool:
    """Whether none of the signs stands outside every bracket of the name."""
    depth = 0
    for token in re.findall(r"\\[a-zA-Z]+|.", name):
        depth += token in ("(", "[", "{", r"\lVert", r"\langle")
        depth -= token in (")", "]", "}", r"\rVert", r"\rangle")
        if depth == 0 and token in signs:
            return False
    return True


def filled(label: str, bare: list[str], as_factor: list[str], as_base: list[str]) -> str:
    """Put the arguments in place of #1, #2 and so on, in brackets unless the label has its own."""

    def argument(match: re.Match[str]) -> str:
        place, before, after = int(match[1]) - 1, label[: match.start()], label[match.end() :]
        if before.endswith(("^", "_")):
            return f"{{{bare[place]}}}"
        if re.search(_OPENS, before) and re.match(_CLOSES, after):
            return bare[place]
        return (as_base if after.startswith("^") else as_factor)[place]

    return re.sub(r"#(\d)", argument, label)
