"""Cut a line into tokens, so that LaTeX, plain text and pasted symbols look alike from here on."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import replace

from .nodes import DEEPEST, Node, Unreadable
from .spellings import (
    ACCENTS,
    KEYWORDS,
    LABELS,
    QUALITY,
    SPACE,
    TOKENS,
    UNSEEN,
    WORDS,
    Spelt,
    pasted,
)

_NUMBER = re.compile(r"(?:\d+(?:\{,\}\d{3})*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_UPRIGHT = re.compile(
    r"\\(?:text|textrm|textit|mbox|mathrm|mathsf|mathit|operatorname\*?|rm|sf)(?![a-zA-Z])\s*"
    r"(?:\{([^{}]*)\}|([a-zA-Z]+))"
)
_SIZED = re.compile(r"\\(left|right)(?![a-zA-Z])\s*(\.|\\?\||\\[vV]ert\b)?")
_SIGNS = re.compile(r"\\[a-zA-Z]+|\\.|:=|==|~=|~~|>=|<=|!=(?<=\s!=)|->|\*\*|.", re.DOTALL)
_RANGE = re.compile(r"[a-z](?:(?:,[a-z])+\b|=\w+|->-?\w+)")  # as in sum_i,j and sum_n=1^N
_BY_PI = re.compile(
    r"(?:[/{]\s*d|∂|partial)\s*(?:\\?pi\b|π(?!_))"
)  # then it is a prior, as in Bishop
_PIECE = re.compile("|".join([*WORDS, "."]))
_RAISED = re.compile("[⁰¹²³⁴-⁹⁺⁻⁽⁾ⁿⁱᵀˣᵏ]+|[₀-₉₊₋ₖₗₘₙᵢⱼ]+")
_SPECIAL: dict[str, list[Spelt]] = {
    r"\^\s*(?:\*|\\star|\\ast|\{\s*(?:\*|\\star|\\ast)\s*\})": [("STAR", "*")],
    r"\^(?:\{\+\}|\+(?=\s*[)}]))": [("SIDE", "+")],
    r"\^(?:\{-\}|-(?=\s*[)}]))": [("SIDE", "-")],
    r"\^(?:\\prime|\{\\prime\})": [("PRIME", "'")],
    r"\.T\b": [("POWER", "^"), ("LETTER", "T")],
    "″": [("PRIME", "'")] * 2,
    r"\\iint|∬": [("OPERATOR", "int")] * 2,
    r"(?:,\s*)?(?:\.\.\.?|…|\\l?dots)(?:\s*,)?": [("RELATION", "..")],
    r"Σ(?=_\{?[ijkmn]\b|_\{?[ijkmn]\s*=|[ₙₖᵢⱼ])": [("OPERATOR", "sum")],
    r"(?<![a-zA-Z])in(?=\s)": [("RELATION", "in")],
    r"\\mathcal\s*\{O\}": [("LETTER", "O")],
    "½": [("FRAC", "frac"), ("NUMBER", "1"), ("NUMBER", "2")],
    "¼": [("FRAC", "frac"), ("NUMBER", "1"), ("NUMBER", "4")],
}
_SPECIALS = [(re.compile(pattern), tokens) for pattern, tokens in _SPECIAL.items()]
_ENDS_A_VALUE = {"NUMBER", "LETTER", "CONSTANT", "CLOSE", "PRIME", "STAR", "FACTORIAL", "HOLE"}
_ADVICE = {
    r"=>|⇒|⟹|\\(?:implies|iff|Rightarrow|Leftrightarrow)": "A derivation is a chain of equal "
    "expressions, not of equations. State the equation with `given`, and start from one side.",
    r"∝|\\propto": "Proportionality cannot be checked. Write the constant, and use =.",
    r"±|\\pm": "Write the two signs as two derivations.",
}


def tokens(text: str, start: int, end: int, words: Collection[str] = ()) -> list[Node]:
    """The tokens of text[start:end]. `words` are names of several letters that are in use."""
    found: list[Node] = []
    tight = False
    while start < end:
        if skipped := SPACE.match(text, start, end) or UNSEEN.match(text, start, end):
            start, tight = skipped.end(), tight and skipped.re is UNSEEN
            continue
        stop, spelt = _next(text, start, end, found, words)
        for kind, value in spelt:
            if kind == "ACCENT" and found and found[-1].kind == "LETTER":
                found[-1] = replace(found[-1], text=rf"\{value}{{{found[-1].text}}}", end=stop)
            else:
                found.append(Node(kind, value, (), start, stop, tight))
                tight = True
        start = stop
    while found and found[-1].kind in ("COMMA", "STOP"):
        found.pop()
    if _BY_PI.search(text):
        found = [t.made("LETTER", r"\pi") if t == Node("CONSTANT", "pi") else t for t in found]
    return list(_paired(found))


def _next(
    text: str, start: int, end: int, before: list[Node], words: Collection[str]
) -> tuple[int, list[Spelt]]:
    """Where the next piece ends, and the tokens that it stands for."""

    def match(pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        return re.compile(pattern).match(text, start, end)

    behind = [token.kind for token in before[-2:]]
    for pattern, advice in _ADVICE.items():
        if found := match(pattern):
            raise Unreadable(advice, Node("", "", (), *found.span()))
    for special, spelt in _SPECIALS:
        if found := match(special):
            return found.end(), spelt
    if found := match(_NUMBER):
        if "FRAC" in behind and behind[-1] != "OPEN" and found[0].isdigit():  # as in \frac12
            return start + 1, [("NUMBER", text[start])]
        return found.end(), [("NUMBER", found[0].replace("{,}", ""))]
    if found := match(r"#(\d)"):
        return found.end(), [("HOLE", found[1])]
    if found := match(_SIZED):
        bar = "|" if found[2] in (".", "|", r"\vert") else "||"
        return found.end(), [("OPEN" if found[1] == "left" else "CLOSE", bar)] if found[2] else []
    if found := match(_UPRIGHT):
        return found.end(), _upright((found[1] or found[2] or "").strip())
    if found := match(_RAISED):
        script = "SUBSCRIPT" if "SUBSCRIPT" in unicodedata.name(found[0][0]) else "POWER"
        plain = re.sub(r"(?<=[a-z])(?=\d)", " ", unicodedata.normalize("NFKC", found[0]))
        inner = [(token.kind, token.text) for token in tokens(plain, 0, len(plain))]
        sign = "_" if script == "SUBSCRIPT" else "^"
        return found.end(), [(script, sign), ("OPEN", "{"), *inner, ("CLOSE", "{")]
    if found := match("[a-zA-Z]+"):
        if behind[-1:] == ["SUBSCRIPT"] and before[-1].end == start:
            ranged = behind[0] == "OPERATOR" and match(_RANGE)
            if ranged:
                inner = [(token.kind, token.text) for token in tokens(text, *ranged.span())]
                return ranged.end(), [("OPEN", "{"), *inner, ("CLOSE", "{")]
            return _subscript(found, text[found.end() : end])
        if found[0] not in words and (quality := match(QUALITY)):
            return quality.end(), [_quality(quality)]
        scripted = behind in (["SUBSCRIPT", "OPEN"], ["POWER", "OPEN"]) or behind[-1:] == ["POWER"]
        if scripted and _is_label(found[0], behind[0] == "SUBSCRIPT", text[found.end() : end]):
            return found.end(), [_label(found[0])]
        return _word(found, text[found.end() : end], words, behind == ["SUBSCRIPT", "OPEN"])
    found = match(_SIGNS)
    assert found
    return found.end(), _sign(found[0], Node("", "", (), *found.span()))


def _sign(sign: str, place: Node) -> list[Spelt]:
    if sign in ACCENTS:
        return [("ACCENT", ACCENTS[sign])]
    if sign == ".":
        return [("STOP", ".")]
    if spelt := TOKENS.get(sign) or (pasted(sign) if len(sign) == 1 else None):
        return [spelt]
    letter, *accents = list(unicodedata.normalize("NFD", sign))
    if len(accents) == 1 and accents[0] in ACCENTS and (spelt := pasted(letter)):
        return [spelt, ("ACCENT", ACCENTS[accents[0]])]
    shown = sign if sign.isprintable() else ascii(sign)
    raise Unreadable(f"`{shown}` is not a symbol or a command that the reader knows.", place)


def _quality(found: re.Match[str]) -> Spelt:
    return "QUALITY", re.sub("[- ]", "", found[1]).replace("matrices", "matrix")


def _label(word: str) -> Spelt:
    return "LETTER", rf"\mathrm{{{word}}}"


def _is_label(word: str, below: bool, rest: str) -> bool:
    named = word.lower() in LABELS and len(word) > 2 and not rest.startswith("(")
    return named or (below and word.isupper() and len(word) > 1)


def _upright(words: str) -> list[Spelt]:
    if quality := QUALITY.fullmatch(words):
        return [_quality(quality)]
    if words in KEYWORDS:
        return [("KEYWORD", KEYWORDS[words])]
    if words == "i":
        return [("CONSTANT", "i")]
    if len(words) == 1 and words.isascii() and words.isalpha():
        return [("LETTER", words)]
    if words in TOKENS and words not in LABELS:
        return [TOKENS[words]]
    return [_label(words) if re.fullmatch("[a-zA-Z]+", words) else ("TEXT", words)]


def _subscript(found: re.Match[str], rest: str) -> tuple[int, list[Spelt]]:
    """In plain text y_nk has two indices, but in t_ny_n and x_nw the subscript is only n."""
    word = found[0]
    if word in ("bar", "hat", "tilde", "star"):
        return found.end(), [("UNDERSCORED", word)]
    if _is_label(word, True, ""):
        return found.end(), [_label(word)]
    if word in TOKENS and word not in ("ln", "pi"):
        return found.end(), [TOKENS[word]]
    run = re.match("(?:(?!ln$)[i-n])+|[a-z]+$|.", word[:-1] if rest[:1] == "_" else word)
    letters = "ln" if word == "ln" else run[0] if run else word
    digit = re.match(r"\d?", rest if letters == word else "")
    inner = (
        [("NUMBER" if c.isdigit() else "LETTER", c) for c in letters + digit[0]] if digit else []
    )
    return found.start() + len(inner), [("OPEN", "{"), *inner, ("CLOSE", "{")]


def _word(
    found: re.Match[str], rest: str, words: Collection[str], below: bool
) -> tuple[int, list[Spelt]]:
    """The first name in a run of letters: 4ab has two, and so has lnx."""
    word = found[0]
    starts = not found.string[: found.start()][-1:].isalpha()
    if word in words:
        return found.end(), [_label(word)]
    if starts and word.lower() in KEYWORDS and not below and word[1:].islower():
        return found.end(), [("KEYWORD", KEYWORDS[word.lower()])]
    if below and re.fullmatch("[i-n]+", word):
        return found.start() + 1, [("LETTER", word[0])]
    if accented := re.fullmatch("(.+)(bar|hat|tilde)", word):
        spelt = ("LETTER", accented[1]) if len(accented[1]) == 1 else TOKENS.get(accented[1])
        if spelt and spelt[0] == "LETTER":
            return found.end(), [spelt, ("ACCENT", accented[2])]
    pieces = ["d", "eta"] if word == "deta" else _PIECE.findall(word)
    singles = [piece for piece in pieces if len(piece) == 1 and piece != "d"]
    wordlike = len(singles) > 3 or (len(singles) > 1 and len(word) > 5)
    called = len(singles) > 2 and rest.startswith("(")
    in_order = pieces == singles == sorted(set(singles))
    if starts and word[1:].islower() and (wordlike or called) and not in_order:
        raise Unreadable(
            f"`{word}` is not a name that the reader knows. Define it with `let`; or, for a "
            "product, put spaces between the letters. A reason goes after #.",
            Node("", "", (), *found.span()),
        )
    spelt = TOKENS.get(pieces[0], ("LETTER", pieces[0]))
    if spelt[0] == "LETTER" and pieces == [word] and _is_numbered(found, rest):
        return found.end() + 1, [spelt, ("SUBSCRIPT", "_"), ("NUMBER", rest[0])]
    return found.start() + len(pieces[0]), [spelt]


def _is_numbered(found: re.Match[str], rest: str) -> bool:
    """w0 and x1 can only have subscripts, and so then has an x2 in the same text."""
    in_a_script = re.search(r"(?:_\{[^}]*|\^-?|frac\s*)$", found.string[: found.start()])
    counted = re.search(rf"(?<![_^]){found[0]}[01](?![\d.])", found.string)
    return bool(re.match(r"\d(?![\d.])", rest) and counted and not in_a_script)


def _paired(found: list[Node]) -> Iterator[Node]:
    """Decide what each bar is, and check that the brackets match and are not too deep."""
    found, open_ones, last = _undecorated(found), list[Node](), Node("")
    for place, token in enumerate(found):
        if token.kind == "BAR":
            token = _bar(found, place, open_ones, last)
        if token.kind == "OPEN":
            open_ones.append(token)
            if len(open_ones) > DEEPEST:
                raise Unreadable(f"Brackets may be nested at most {DEEPEST} deep.", token)
        elif token.kind == "CLOSE" and (not open_ones or open_ones.pop().text != token.text):
            raise Unreadable("This bracket closes none of its own kind.", token)
        if token.kind:
            yield (last := token)
    if open_ones:
        raise Unreadable("This bracket is never closed.", open_ones[-1])


def _undecorated(found: list[Node]) -> list[Node]:
    """x_bar is an accent, w_star a star, and π_k a letter."""
    kept: list[Node] = []
    for token in found:
        if token.kind == "SUBSCRIPT" and kept[-1:] == [Node("CONSTANT", "pi")]:
            kept[-1] = kept[-1].made("LETTER", r"\pi")
        if token.kind == "UNDERSCORED" and len(kept) > 1 and kept[-2].kind == "LETTER":
            kept.pop()
            if token.text == "star":
                kept.append(token.made("STAR", "*"))
            else:
                kept[-1] = replace(kept[-1], text=rf"\{token.text}{{{kept[-1].text}}}")
        else:
            kept.append(token)
    return kept


def _bar(found: list[Node], place: int, open_ones: list[Node], last: Node) -> Node:
    token, following = found[place], found[place + 1 : place + 2]
    inside = open_ones[-1].text if open_ones else ""
    after_value = last.kind in _ENDS_A_VALUE
    doubled = following == [Node("BAR", "|")] and following[0].tight and token.text == "|"
    if doubled and not (inside == "|" and after_value):  # but |A||B| is two determinants
        token, found[place + 1] = replace(token, text="||", end=following[0].end), Node("")
    if inside == token.text and after_value:
        return replace(token, kind="CLOSE")
    depth = later = 0
    for other in found[place + 1 :]:
        depth += (other.kind == "OPEN") - (other.kind == "CLOSE")
        if depth < 0 or (depth == 0 and other.kind == "RELATION"):
            break
        later += depth == 0 and other.kind == "BAR"
    if after_value and following and following[0].kind == "SUBSCRIPT":
        return replace(token, kind="AT")
    alone = after_value and token.text == "|" and later % 2 == 0 and inside
    return replace(token, kind="MID" if alone else "OPEN")
