import numpy as np
import pandas as pd
import pytest

from vadtm import VadtmError


def test_a_share_is_the_mean_over_documents(hostile):
    documents = hostile.documents()
    for by in (None, "<i>party</i>"):
        keys = ["slice", by] if by else ["slice"]
        table = hostile.prevalence(by).query("topic == 2").set_index(keys).sort_index()
        groups = documents.groupby(keys)["topic_2"]
        np.testing.assert_allclose(table["share"], groups.mean(), rtol=1e-5)
        assert table["documents"].tolist() == groups.size().tolist()


@pytest.mark.parametrize(
    "world",
    [{}, {"documents": 5}, {"topics": 20, "documents": 30}, {"documents": 10, "passages": 10}],
    ids=["ordinary", "thin", "rare topics", "long documents"],
)
def test_intervals_cover_the_planted_shares(plant, world):
    covered = []
    for seed in range(15):
        result, means = plant(seed=seed, drift=0.1, **world)
        table = result.prevalence()
        covered.append(pd.Series(means.T.ravel()).between(table["low"], table["high"]).mean())
    assert 0.93 <= np.mean(covered) <= 0.99


def test_intervals_widen_in_thin_slices(plant):
    table = plant(slices=4, documents=[1, 10, 100, 1000])[0].prevalence()
    assert (table["high"] - table["low"]).groupby(table["slice"]).mean().diff().max() < -0.05


def test_trends_have_the_planted_shapes(plant):
    weights = np.ones((12, 12))
    weights[:, 0], weights[:, 1] = np.linspace(0.2, 2, 12), np.linspace(2, 0.2, 12)
    weights[4:8, 2], weights[4:8, 3] = 2, 0.2
    trends = plant(topics=12, weights=weights, documents=200)[0].summary()["trend"].tolist()
    assert trends == ["rising", "falling", "peaked", "dipped"] + ["no trend"] * 8


def test_splitting_by_a_column_that_is_missing_or_shares_a_name(hostile):
    with pytest.raises(VadtmError, match="no kept column 'parti'"):
        hostile.prevalence("parti")
    assert set(hostile.prevalence("topic")["input_topic"]) == {"+x"}
