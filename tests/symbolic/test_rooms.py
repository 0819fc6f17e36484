"""Who may import whom in the checker. The numbers guard the prover only while they are apart."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import logitbook.symbolic

PACKAGE = Path(logitbook.symbolic.__file__).parent
MAY_USE = {
    "_terms": set(),
    "_prove": {"_terms"},
    "_refute": {"_terms"},
    "_show": {"_terms"},
    "_read": {"_terms", "_show"},
}


def imports():
    """For each module, such as _prove.sums, the others of the package that it imports."""
    paths = {
        ".".join(p.relative_to(PACKAGE).with_suffix("").parts): p for p in PACKAGE.rglob("*.py")
    }
    found = {}
    for name, path in paths.items():
        package, found[name] = f"logitbook.symbolic.{name}".rpartition(".")[0], set()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                names = {module, *(f"{module}.{alias.name}" for alias in node.names)}
                found[name] |= {n.removeprefix("logitbook.symbolic.") for n in names} & set(paths)
    return found


def test_each_room_uses_only_those_below_it():
    found = imports()
    assert "_prove.sums" in found["_prove.normaliser"]
    for name, used in found.items():
        if (room := name.partition(".")[0]) in MAY_USE:
            assert {other.partition(".")[0] for other in used} <= {
                room,
                "errors",
                *MAY_USE[room],
            }, name


def test_every_file_of_rules_in_the_docs_exists():
    page = (PACKAGE.parents[2] / "docs/derivations.md").read_text("utf-8")
    rows = page.partition("## The trusted rules")[2].partition("\n## ")[0].splitlines()
    named = {
        name for row in rows if row.endswith("` |") for name in row.split("|")[-2].split("`")[1::2]
    }
    assert len(named) > 15 and named <= {path.stem for path in (PACKAGE / "_prove").glob("*.py")}
