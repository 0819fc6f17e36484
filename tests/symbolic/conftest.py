import pytest

from logitbook.symbolic._refute import trials


@pytest.fixture
def prover_alone(monkeypatch):
    for name in ("try_relation", "try_order", "try_closeness", "try_closeness_near"):
        monkeypatch.setattr(trials, name, lambda *_: True)


@pytest.fixture(params=["with numbers", "prover alone"])
def either_way(request):
    if request.param == "prover alone":
        request.getfixturevalue("prover_alone")
