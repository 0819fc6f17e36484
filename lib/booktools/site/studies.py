"""Put the checker's own answer under each %%derive example on a Markdown page."""

import re

from booktools.site.media import Medium, Print, raw
from logitbook._support.markup import inline_latex
from logitbook.symbolic import study
from logitbook.symbolic._read import verdicts

EXAMPLE = re.compile(r"^```text\n%%derive\n(?P<typed>.*?)^```$", re.DOTALL | re.MULTILINE)


def with_answers(markdown: str, medium: Medium) -> str:
    def answered(example: re.Match[str]) -> str:
        about = study(example["typed"])._repr_mimebundle_()[1]["logitbook"]
        if not isinstance(medium, Print):
            return example[0] + "\n" + raw("html", verdicts.as_html(about))
        items = (
            rf"\item[{line['number']}] $\displaystyle {{}}{line['latex']}$ \quad "
            rf"\textbf{{{line['verdict']}}} {inline_latex(line['message'].partition(chr(10))[0])}"
            for line in about["lines"]
        )
        listing = "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"])
        return example[0] + "\n" + raw("latex", listing)

    return EXAMPLE.sub(answered, markdown)
