"""Lay out a study's verdicts. What the student typed stays text in every form."""

from html import escape
from typing import Any

from logitbook._support.markup import inline_html, inline_markdown

from .._show.display import maths

About = dict[str, Any]
MARKS = {"proved": "✓", "wrong": "✗", "not proved": "?", "not read": "?", "definition": "≡"}


def _rows(about: About) -> list[About]:
    """A condition or a first line has nothing to be judged."""
    quiet = {"start": "", "given": "given"}
    return [
        line | {"verdict": quiet.get(line["verdict"], line["verdict"])} for line in about["lines"]
    ]


def _verdict(line: About) -> str:
    return f"{MARKS.get(line['verdict'], '')} {line['verdict']}".strip()


def _notes(about: About) -> str:
    inferred = f"Inferred: {'; '.join(about['notes'])}." * bool(about["notes"])
    holds = f"What is proved holds {about['conditions']}." * bool(about["conditions"])
    return f"{inferred} {holds}".strip()


def as_text(about: About) -> str:
    rows = []
    for line in _rows(about):
        why = ": ".join(filter(None, (_verdict(line), line["reason"])))
        rows.append(
            f"{line['number']:>2}  {line['latex'] or line['typed']}" + f"    [{why}]" * bool(why)
        )
        rows += [f"      {part}" for part in line["message"].splitlines()]
    return "\n".join([*rows, _notes(about)]).rstrip()


def as_markdown(about: About) -> str:
    blocks = []
    for line in _rows(about):
        message, _, pointer = line["message"].partition("\n")
        formula = maths("{}" + line["latex"]) if line["latex"] else ""
        verdict = f"**{_verdict(line)}**" if line["verdict"] else ""
        pieces = (f"({line['number']})", formula, verdict, inline_markdown(line["reason"]))
        blocks.append(" &emsp; ".join(filter(None, pieces)))
        blocks += [f"> {inline_markdown(message)}"] if message else []
        blocks += ["\n".join(f"    {part}" for part in pointer.splitlines())] if pointer else []
    return "\n\n".join([*blocks, inline_markdown(_notes(about))]).rstrip()


def as_html(about: About) -> str:
    rows = []
    for line in _rows(about):
        message, _, pointer = line["message"].partition("\n")
        formula = (
            rf'<span class="math">\(\displaystyle {{}}{escape(line["latex"], quote=False)}\)</span>'
        )
        kind = line["verdict"].replace(" ", "-")
        rows.append(
            f'<li class="{kind}"><span class="number">{line["number"]}</span>'
            f'<span class="reading">{formula if line["latex"] else ""}</span>'
            f'<span class="verdict"><b>{_verdict(line)}</b> {inline_html(line["reason"])}</span>'
            + f'<p class="message">{inline_html(message)}</p>' * bool(message)
            + f"<pre>{escape(pointer)}</pre>" * bool(pointer)
            + "</li>"
        )
    notes = f'<p class="conditions">{inline_html(_notes(about))}</p>' * bool(about["notes"])
    return f'<div class="study"><ol>{"".join(rows)}</ol>{notes}</div>'
