import numpy as np
import pandas as pd
import pytest
from statsmodels.datasets import anes96

from logitbook.datasets import Table, load_anes96, load_penguins


def test_penguins_have_the_published_counts():
    everyone, complete = load_penguins(complete=False), load_penguins()
    assert np.unique(everyone["species"], return_counts=True)[1].tolist() == [152, 68, 124]
    assert np.isnan(everyone["body_mass_g"]).sum() == 2
    assert (everyone["sex"] == "").sum() == 11
    assert len(complete) == 333
    assert not pd.DataFrame(complete.columns).isna().any(axis=None)
    assert complete.matrix("bill_length_mm", "year")[0].tolist() == [39.1, 2007]


def test_anes_is_the_table_in_statsmodels():
    theirs = anes96.load_pandas().data.drop(columns="logpopul")
    pd.testing.assert_frame_equal(pd.DataFrame(load_anes96().columns), theirs, check_dtype=False)


@pytest.mark.parametrize(
    ("load", "terms"), [(load_penguins, "CC0"), (load_anes96, "Public domain")]
)
def test_the_credit_is_shown_and_every_column_described(load, terms):
    table = load().rows([0, 2])
    assert len(table) == 2
    assert terms in repr(table) and terms in table._repr_html_()
    assert list(table.descriptions) == list(table.columns)


def test_changing_a_table_does_not_change_the_next_one():
    load_anes96()["age"][:] = 0
    assert load_anes96()["age"].min() == 19


def test_text_stays_text_in_html():
    assert "<b>" not in Table({"<b>": np.array(["<b>"])}, {}, "<b>")._repr_html_()


def test_mistakes_name_the_remedy():
    with pytest.raises(KeyError, match="no column 'mass'.*body_mass_g"):
        load_penguins()["mass"]
    with pytest.raises(ValueError, match="'sex' holds text"):
        load_penguins().matrix("year", "sex")
