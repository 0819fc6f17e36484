"""The real data sets. Their files and terms of use are in data/."""

import csv
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from logitbook.datasets.table import Table

_MISSING = "NA"


def load_penguins(*, complete: bool = True) -> Table:
    """Load the Palmer penguins: three species, measured in Antarctica from 2007 to 2009.

    The data are from Gorman, Williams and Fraser (2014) and Palmer Station LTER, prepared by
    Horst, Hill and Gorman, and are released under CC0.

    Parameters
    ----------
    complete : bool
        Keep only the 333 birds with nothing missing. Otherwise all 344 are returned, with NaN
        for a missing measurement and ``""`` for an unknown sex.

    Examples
    --------
    >>> penguins = load_penguins()
    >>> len(penguins), sorted(set(penguins["species"].tolist()))
    (333, ['Adelie', 'Chinstrap', 'Gentoo'])
    """
    descriptions = {
        "species": "Adelie, Chinstrap or Gentoo",
        "island": "Biscoe, Dream or Torgersen",
        "bill_length_mm": "length of the bill, in millimetres",
        "bill_depth_mm": "depth of the bill, in millimetres",
        "flipper_length_mm": "length of the flipper, in millimetres",
        "body_mass_g": "body mass, in grams",
        "sex": "female or male",
        "year": "year of the study",
    }
    text = _read("penguins.csv")
    known = np.all([column != _MISSING for column in text.values()], axis=0)
    columns: dict[str, NDArray] = {}
    for name, column in text.items():
        if name.endswith(("_mm", "_g")):
            columns[name] = np.where(column == _MISSING, "nan", column).astype(np.float64)
        elif name == "year":
            columns[name] = column.astype(np.int64)
        else:
            columns[name] = np.where(column == _MISSING, "", column)
    credit = (
        "Palmer penguins: Gorman, Williams and Fraser (2014), Palmer Station LTER; "
        "prepared by Horst, Hill and Gorman. CC0."
    )
    table = Table(columns, descriptions, credit)
    return table.rows(known) if complete else table


def load_anes96() -> Table:
    """Load 944 answers to the American National Election Study of 1996.

    The data are in the public domain. This is the extract that statsmodels distributes, with
    the same column names. Every column holds integers.

    Examples
    --------
    >>> survey = load_anes96()
    >>> len(survey), int(survey["vote"].sum())
    (944, 393)
    >>> survey.descriptions["vote"]
    'expected vote: 0 Clinton, 1 Dole'
    """
    scale = "from 1 (extremely liberal) to 7 (extremely conservative)"
    descriptions = {
        "popul": "population of the respondent's census place, in thousands",
        "TVnews": "how many times a week the respondent watches the news on television",
        "selfLR": f"where respondents place themselves, {scale}",
        "ClinLR": f"where they place Bill Clinton, {scale}",
        "DoleLR": f"where they place Bob Dole, {scale}",
        "PID": "party, from 0 (strong Democrat) through 3 (independent) to 6 (strong Republican)",
        "age": "age in years",
        "educ": "education, from 1 (eight grades or fewer) to 7 (PhD)",
        "income": "household income band, from 1 (under $3,000) to 24 ($105,000 and over)",
        "vote": "expected vote: 0 Clinton, 1 Dole",
    }
    columns = {name: column.astype(np.int64) for name, column in _read("anes96.csv").items()}
    return Table(columns, descriptions, "American National Election Studies, 1996. Public domain.")


def _read(filename: str) -> dict[str, NDArray]:
    text = (files("logitbook.datasets") / "data" / filename).read_text(encoding="utf-8")
    return {
        name: np.array(cells) for name, *cells in zip(*csv.reader(text.splitlines()), strict=True)
    }
