"""The reference documents all that was released."""

import inspect
import json
from pathlib import Path
from pkgutil import resolve_name

from booktools.site import api

INTERFACE = json.loads((Path(__file__).parents[1] / "data" / "interface.json").read_text("utf-8"))


def test_the_reference_has_an_entry_for_every_released_name():
    text = api.reference([])
    assert "not public" not in text
    for name in INTERFACE:
        owner, _, member = name.partition(":")[2].partition(".")
        assert f":: {owner}\n" in text, name
        if member:  # autodoc lists the members that have a docstring
            assert inspect.getdoc(resolve_name(name)), name
