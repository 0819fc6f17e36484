"""Check the equations and numbers in a chapter's text: python -m booktools.check [FILE ...]"""

import argparse
import sys
from collections import Counter
from pathlib import Path
from textwrap import indent

from nbformat import NotebookNode

from booktools import notebooks
from booktools.check import printed, verify
from booktools.check.running import CellFailed, run


def check(path: Path, notebook: NotebookNode, *, text: bool, listing: bool) -> bool:
    try:
        cells = run(notebook, path.resolve().parent)
    except CellFailed as failure:
        print(f"{path.name}, {failure}")
        return False
    found = [*printed.findings(cells), *(verify.findings(notebook, cells) if text else ())]
    for number, claim, status, why in found:
        if status == "failed" or (listing and claim.kind != "line"):
            cell = f"cell {number} ({notebook.cells[number - 1].get('id')})"
            print(f"{path.name}, {cell}, {claim.where}: {claim.text}  [{status}]")
            print(indent(why, "    "), end="\n" * bool(why))
    counts = Counter((each.claim.kind, each.status) for each in found)
    totals = []
    for kind in dict.fromkeys(kind for kind, _ in counts):
        statuses = (f"{n} {status}" for (of, status), n in sorted(counts.items()) if of == kind)
        totals.append(f"{kind}s: {', '.join(statuses)}")
    print(f"{path.name}: {'; '.join(totals + ['its text is not checked'] * (not text))}.")
    return all(each.status != "failed" for each in found)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m booktools.check", description=__doc__)
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        help="by default every chapter's printed lines, and the text of those that ask for it",
    )
    parser.add_argument("--list", action="store_true", help="show every equation and number")
    options = parser.parse_args(arguments)
    passed = True
    for path in options.files or notebooks.chapters():
        try:
            notebook = notebooks.read(path)
        except (OSError, ValueError) as error:
            parser.error(f"{path} cannot be read as a notebook: {error}")
        text = bool(options.files or notebook.metadata.get("logitbook", {}).get("check_text"))
        passed &= check(path, notebook, text=text, listing=options.list)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
