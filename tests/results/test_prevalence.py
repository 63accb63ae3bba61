import numpy as np
import pandas as pd
import pytest

from vadtm import VadtmError


def test_a_share_is_the_mean_over_documents(hostile):
    counts = hostile.corpus.counts.toarray()  # words 60 to 89 are topic 2's alone
    documents = hostile.documents().assign(own=counts[:, 60:90].sum(axis=1) / counts.sum(axis=1))
    for by in (None, "<i>party</i>"):
        keys = ["slice", by] if by else ["slice"]
        table = hostile.prevalence(by).query("topic == 2").set_index(keys).sort_index()
        groups = documents.groupby(keys)["own"]
        np.testing.assert_allclose(table["share"], groups.mean(), atol=1e-4)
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


def test_a_priors_pull_on_documents_does_not_bias_or_narrow_the_shares(eventful):
    pulled = 0.4 * eventful.passage_topic + 0.1
    table = type(eventful)(eventful.corpus, eventful.components, pulled, 0, {}).prevalence()
    pd.testing.assert_frame_equal(table, eventful.prevalence(), atol=1e-3)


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
