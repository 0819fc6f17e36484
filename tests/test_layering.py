"""Who may import whom. The references are worth having only while they are independent."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

LIB = Path(__file__).parents[1] / "lib"
TEACHING = {"symbolic", "reference", "figures", "datasets", "homework"}
OPTIONAL = {
    "network/progress.py": {"tqdm"},
    "estimators.py": {"sklearn"},
    "_support/frames.py": {"narwhals"},
}
FILES = sorted((LIB / "logitbook").rglob("*.py"))


def imported(source, package):
    """Every dotted name that the source imports, at any depth of nesting."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def forbidden(name, source):
    """The imports that the file called name, such as "linear/fit.py", must not make."""
    part, package = name.split("/")[0], ".".join(["logitbook", *name.split("/")[:-1]])
    libraries = {"numpy", "scipy", *sys.stdlib_module_names, *OPTIONAL.get(name, ())}

    def allowed(dotted):
        library, other = [*dotted.split("."), ""][:2]
        if library != "logitbook":
            return library in libraries or (part in TEACHING and library != "booktools")
        if part in ("reference", "symbolic"):
            return other == part or dotted.startswith("logitbook._support.markup.")
        return part in TEACHING or other not in {*TEACHING, "estimators"}

    return [dotted for dotted in imported(source, package) if not allowed(dotted)]


def test_every_file_keeps_to_its_layer():
    sources = {p.relative_to(LIB / "logitbook").as_posix(): p.read_text("utf-8") for p in FILES}
    assert "reference/grid.py" in sources
    assert {name: found for name in sources if (found := forbidden(name, sources[name]))} == {}


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("links.py", "import sympy"),
        ("linear/fit.py", "def f():\n    import pandas"),
        ("linear/fit.py", "from ..reference import quadrature"),
        ("network/model.py", "from logitbook import figures"),
        ("__init__.py", "from logitbook.estimators import ProbitRegression"),
        ("reference/grid.py", "from logitbook.links import sigmoid"),
        ("symbolic/sums.py", "import logitbook"),
        ("figures/plots.py", "import booktools"),
    ],
)
def test_a_breach_would_be_seen(name, source):
    assert forbidden(name, source)


def loaded_by(statement):
    script = f"import sys; {statement}; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(run.stdout.split())


def test_importing_the_package_loads_nothing_heavy():
    assert not loaded_by("import logitbook._support.markup") & {"numpy", "scipy"}
    loaded = loaded_by("from logitbook import *")
    assert "logitbook.linear" in loaded
    assert not loaded & {"sympy", "matplotlib", "sklearn", "pandas", "tqdm", "IPython"}


def test_the_package_offers_its_names_and_modules_before_they_are_loaded():
    loaded_by("import logitbook as lb; assert {*lb.__all__} < {*dir(lb)}; lb.links.sigmoid")
