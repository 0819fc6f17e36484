"""Every way of writing a token, in LaTeX, in plain text and pasted: {spelling: (kind, text)}."""

import re
import unicodedata

Spelt = tuple[str, str]

GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau
upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"""
FUNCTIONS = """exp ln sqrt sin cos tan cot sec csc sinh cosh tanh coth sech asin acos atan asinh
acosh atanh erf erfc abs sign max min tr det diag inv norm sigmoid logit O"""

# Each row is a token's text, and then its spellings. A backslash before a word is optional.
_TABLE = {
    "RELATION": r"""
        = = ==
        := := ≔ ≡ ≜ equiv coloneqq triangleq
        ~ ≈ ≃ ~= ~~ ~ approx simeq
        >= >= ≥ ⩾ \ge geq geqslant
        <= <= ≤ ⩽ \le leq leqslant
        > > \gt
        < < \lt
        != != ≠ \ne neq
        -> -> → \to rightarrow
        in ∈ \in
        .. ..""",
    "SIGN": "+ +\n- - − – — ‐",
    "TIMES": "* * ∗ @\n× × times\n· · ⋅ ∙ cdot",
    "OVER": r"/ / ÷ ∕ ⁄ \div",
    "COMMA": ", , ;",
    "MID": r"| \mid ∣",
    "BAR": r"| | \vert" + "\n" + r"|| ‖ ∥ \| \Vert",
    "OPEN": r"""
        ( (
        [ [ \lbrack
        { {
        \{ \{ \lbrace
        | \lvert
        || \lVert
        < ⟨ \langle""",
    "CLOSE": r"""
        ( )
        [ ] \rbrack
        { }
        \{ \} \rbrace
        | \rvert
        || \rVert
        < ⟩ \rangle""",
    "POWER": "^ ^ **",
    "SUBSCRIPT": "_ _",
    "PRIME": "' ' ′ ’",
    "FACTORIAL": "! !",
    "FRAC": "frac frac dfrac tfrac cfrac",
    "CONSTANT": "pi pi π\ninf inf infty infinity oo ∞",
    "OPERATOR": r"""
        sum sum ∑
        prod prod ∏
        int int integral ∫
        lim lim
        nabla nabla grad ∇""",
    "FUNCTION": "\n".join(f"{name} {name}" for name in FUNCTIONS.split()[:-1])
    + r"""
        ln log
        sqrt √
        tr Tr trace
        sign sgn
        asin arcsin
        acos arccos
        atan arctan
        asinh arsinh arcsinh
        atanh artanh arctanh""",
    "LETTER": "\n".join(rf"\{name} {name}" for name in GREEK.split())
    + r"""
        \partial partial ∂
        \ell ell ℓ
        \varepsilon varepsilon
        \varphi varphi
        \epsilon eps ϵ
        \phi ϕ
        \mu µ
        \lambda λ
        \Lambda Λ
        \mathbb{R} ℝ
        : :
        T \top \intercal ⊤""",
    "STYLE": r"""
        mathbf \mathbf \boldsymbol \bm \vec \pmb \textbf \bf
        mathcal \mathcal \mathscr
        mathbb \mathbb
        bar \bar \overline
        hat \hat \widehat
        tilde \tilde \widetilde""",
}

TOKENS: dict[str, Spelt] = {
    prefix + spelling: (kind, row.split()[0])
    for kind, rows in _TABLE.items()
    for row in rows.strip().splitlines()
    for spelling in row.split()[1:]
    for prefix in (("", "\\") if spelling.isascii() and spelling.isalpha() else ("",))
}
WORDS = sorted((word for word in TOKENS if word.isascii() and word.isalpha()), key=len)[::-1]

# These words count only when they stand alone, so that `as` is not found in `bas`.
KEYWORDS = {
    **dict.fromkeys(["let", "where", "with", "define"], "let"),
    **dict.fromkeys(
        ["given", "for", "if", "when", "assume", "assuming", "suppose", "provided"], "given"
    ),
    **dict.fromkeys(["and", "so", "then", "hence", "that"], "and"),
    "as": "as",
}
QUALITY = re.compile(
    r"(?:(?:is|are|be)\s+)?(?:an?\s+)?(?:column\s+)?(positive[- ]definite|non-?negative|non-?zero"
    r"|positive|negative|symmetric|diagonal|invertible|square|orthogonal|integer|real|scalar"
    r"|number|constant|imaginary|complex|vector|matrix|matrices)s?\b"
)
LABELS = {"old", "new", "max", "min", "map", "ml", "mle", "mp", "opt", "post", "prior", "true"}
ACCENTS = {"\u0304": "bar", "\u0305": "bar", "\u0302": "hat", "\u0303": "tilde"}

# Layout, which says nothing about the meaning. Unlike a space, the second kind separates nothing.
SPACE = re.compile(
    r"[\s&$\u200b\ufeff]+|\\[,;: \[\]()]|\\\\|\\(?:q?quad|nonumber|notag)\b"
    r"|\\(?:begin|end|label|tag|hspace)\*?\{[^{}]*\}"
)
UNSEEN = re.compile(r"\\!|\\(?:[bB]igg?[lrm]?|displaystyle|textstyle|limits|middle)(?![a-zA-Z])")


def pasted(character: str) -> Spelt | None:
    """A Greek, bold or script letter that was pasted as one character."""
    plain, name = unicodedata.normalize("NFKC", character), unicodedata.name(character, "")
    if len(plain) != 1 or not plain.isalpha():
        return None
    if not plain.isascii():
        greek = re.fullmatch(r"GREEK (\w+) LETTER (\w+)", unicodedata.name(plain, ""))
        word = "" if not greek else greek[2].title() if greek[1] == "CAPITAL" else greek[2].lower()
        kind, plain = TOKENS.get(plain) or TOKENS.get(word) or ("", "")
        if kind != "LETTER":
            return (kind, plain) if kind else None
    style = "mathbf" if "BOLD" in name else "mathcal" if "SCRIPT" in name else ""
    return "LETTER", rf"\{style}{{{plain}}}" if style else plain
