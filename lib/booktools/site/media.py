"""The markup that differs between the site and the PDF."""

import hashlib
import re
from base64 import b64decode
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from logitbook.figures.markup import inline_html, inline_latex

PICTURE = re.compile(r"data:image/png;base64,([^\"]+)")


def raw(format: str, text: str) -> str:
    """MyST that passes text straight to the writer of one format."""
    return f"\n``````{{raw}} {format}\n{text}\n``````\n"


def save_picture(encoded: str, folder: Path) -> str:
    png = b64decode(encoded)
    name = f"{hashlib.sha256(png).hexdigest()[:16]}.png"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(png)
    return name


@dataclass(frozen=True)
class Web:
    folder: Path

    def box(self, kind: str, title: str) -> tuple[str, str]:
        """The MyST that opens a box, and that which closes it."""
        outer, inner = ("details", "summary") if kind == "solution" else ("div", "p")
        heading = f'<{inner} class="box-title">{inline_html(title)}</{inner}>'
        return raw("html", f'<{outer} class="box {kind}">{heading}'), raw("html", f"</{outer}>")

    def fold(self, prompt: str) -> tuple[str, str] | None:
        """What goes around folded code, or None if the code is left out."""
        opening = f'<details class="fold"><summary>{prompt}</summary>'
        return raw("html", opening), raw("html", "</details>")

    def small_print(self, text: str) -> str:
        return f"\n:::{{container}} small-print\n{text}\n:::\n"

    def figure(self, html: str, about: dict[str, Any], number: str) -> str:
        """Pictures go into files of their own, which keeps the page small."""
        folder = self.folder / "_images"
        html = PICTURE.sub(lambda png: f"../_images/{save_picture(png[1], folder)}", html)
        return raw("html", html.replace("<figcaption>", f"<figcaption><b>Figure {number}.</b> "))

    def output(self, kind: str, data: dict[str, str]) -> str:
        """A derivation, a check or a table."""
        return raw("html", data["text/html"])


@dataclass(frozen=True)
class Print:
    """The same methods as `Web`. The LaTeX commands are defined in chapters/_static."""

    folder: Path

    def box(self, kind: str, title: str) -> tuple[str, str]:
        opening = rf"\begin{{book{kind}}}{{{inline_latex(title)}}}"
        return raw("latex", opening), raw("latex", rf"\end{{book{kind}}}")

    def fold(self, prompt: str) -> tuple[str, str] | None:
        return None

    def small_print(self, text: str) -> str:
        return raw("latex", r"\begin{smallprint}") + text + raw("latex", r"\end{smallprint}")

    def figure(self, html: str, about: dict[str, Any], number: str) -> str:
        """Of a slider, the frame at which it starts."""
        start, caption = about.get("start", 0), about["caption"]
        if about["kind"] == "slider":
            caption += f" (Drawn at {about['label']} = {about['values'][start]}.)"
        name = save_picture(PICTURE.findall(html)[start], self.folder)
        arguments = (f"{about['inches']:g}", name, number, inline_latex(caption))
        return raw("latex", r"\bookfigure" + "".join(f"{{{part}}}" for part in arguments))

    def output(self, kind: str, data: dict[str, str]) -> str:
        latex = data["text/latex"]
        return raw("latex", rf"\begin{{book{kind}}}{latex}\end{{book{kind}}}")


Medium = Web | Print
