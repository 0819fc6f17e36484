"""Offer the students' copies of the homework. Only the files that a page links to are published."""

import re
import subprocess
import sys

from booktools.notebooks import ROOT

LINK = re.compile(r"\[([^\]]+)\]\(\.\./(_build/homework/[^)]+)\)")


def listing() -> str:
    """Release the homework afresh, and return its table of downloads."""
    command = [sys.executable, "-m", "booktools.homework", "release"]
    subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    table = (ROOT / "_build" / "homework" / "downloads.md").read_text(encoding="utf-8")
    return LINK.sub(r"{download}`\1 </\2>`", table)
