"""The package as a user gets it: installed outside the checkout, beside its dependencies alone.

To need no network, the fresh environment borrows its copies of the dependencies from this one.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
DEPENDENCIES = ("numpy", "scipy", "sympy", "matplotlib", "narwhals", "mpmath", "lark")
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")

A_USERS_SCRIPT = """
import importlib, importlib.util, pathlib, pkgutil, sys
import logitbook as lb
from logitbook.datasets import load_anes96, load_penguins, make_curve

assert pathlib.Path(lb.__file__).resolve().is_relative_to(pathlib.Path(sys.prefix).resolve())
for absent in ("pandas", "sklearn", "tqdm", "IPython", "booktools"):
    assert importlib.util.find_spec(absent) is None, absent
for module in pkgutil.walk_packages(lb.__path__, "logitbook."):
    try:
        importlib.import_module(module.name)
    except ImportError as error:
        assert module.name == "logitbook.estimators" and "needs scikit-learn" in str(error), error

survey, penguins = load_anes96(), load_penguins()
design = lb.with_bias(survey["PID"])
for fit in (lb.fit_logistic, lb.fit_probit):
    assert fit(design, survey["vote"]).predictive([[1, 6]])[0, 1] > 0.9
fit = lb.fit_softmax(lb.with_bias(penguins["bill_length_mm"]), penguins["species"])
assert "Gentoo" in str(fit) and fit.predictive([[1, 35]]).argmax() == 0
assert lb.fit_network(*make_curve("sine"), restarts=2, progress=True).objective < 0.01

import sympy
from logitbook.figures import figure
from logitbook.symbolic import Derivation

x = sympy.Symbol("x", real=True)
assert Derivation(sympy.Derivative(x**2, x)).step(2 * x, "the power rule").result == 2 * x
figure()[0].savefig("figure.png")
"""


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["MPLBACKEND"] = "Agg"
    done = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, errors="replace"
    )
    assert done.returncode == 0, done.stdout + done.stderr


def borrow(name, site_packages):
    """Make one installed distribution, and all that it requires, visible in site_packages."""
    installed = distribution(name)
    for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
        source, copy = Path(installed.locate_file(top)), site_packages / top
        if not copy.exists():
            try:
                copy.symlink_to(source, target_is_directory=source.is_dir())
            except OSError:  # Windows allows links only to some users
                (shutil.copytree if source.is_dir() else shutil.copy)(source, copy)
    for requirement in map(Requirement, installed.requires or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            borrow(requirement.name, site_packages)


@pytest.fixture
def fresh(tmp_path):
    """The Python and the site-packages folder of a new environment."""
    home = tmp_path / "environment"
    venv.create(home, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": str(home), "platbase": str(home)})
    for name in DEPENDENCIES:
        borrow(name, Path(paths["purelib"]))
    return shutil.which("python", path=paths["scripts"]), paths["purelib"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "hatchling", "build", "--directory", folder, cwd=ROOT)
    return folder


def test_the_wheel_works_with_its_dependencies_alone(built, fresh, tmp_path):
    python, _ = fresh
    # With no index, pip fails if the wheel requires anything else.
    run(
        *PIP,
        "--python",
        python,
        "--isolated",
        "install",
        "--no-index",
        *built.glob("*.whl"),
        cwd=tmp_path,
    )
    run(python, "-I", "-c", A_USERS_SCRIPT, cwd=tmp_path)


@pytest.mark.skipif(not (shutil.which("git") and (ROOT / ".git").exists()), reason="not a clone")
def test_an_install_from_a_git_url_works(fresh, tmp_path):
    """This installs the last commit, so it also notices a file that was never added."""
    python, site_packages = fresh
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"
    run(*PIP, "install", *offline, "--target", site_packages, f"git+{ROOT.as_uri()}", cwd=tmp_path)
    run(python, "-I", "-c", A_USERS_SCRIPT, cwd=tmp_path)


def test_the_distributions_hold_the_credits_and_no_solutions(built):
    with zipfile.ZipFile(next(built.glob("*.whl"))) as archive:
        wheel = {name: archive.read(name) for name in archive.namelist()}
    with tarfile.open(next(built.glob("*.tar.gz"))) as archive:
        source = {item.name: archive.extractfile(item).read() for item in archive if item.isfile()}
    assert "logitbook/datasets/data/CREDITS.md" in wheel
    assert all(name.startswith(("logitbook/", "logitbook-")) for name in wheel)
    for name, content in (wheel | source).items():
        assert not name.endswith(".ipynb"), name
        assert b"BEGIN SOLUTION" not in content and b"BEGIN HIDDEN TESTS" not in content, name
