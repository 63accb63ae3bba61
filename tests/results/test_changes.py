import numpy as np
import pytest
from scipy.stats import false_discovery_control

from vadtm import VADTM, Corpus
from vadtm.results.moments import discoveries


def found(result):
    return set(result.changes()[["kind", "topic", "slice"]].itertuples(index=False, name=None))


def test_planted_changes_are_found_at_their_slices(eventful):
    planted = {("birth", 0, 2005), ("end", 1, 2008), ("jump", 2, 2003), ("break", 3, 2006)}
    assert found(eventful) == planted


def test_a_break_names_the_words_that_came_and_went(eventful):
    change = eventful.changes().set_index("kind").loc["break"]
    assert set(change["came"].split(", ")) <= {f"t3w{word}" for word in range(20, 30)}
    assert set(change["went"].split(", ")) <= {f"t3w{word}" for word in range(0, 20, 2)}
    ranks = 1 / np.arange(3, 23)
    assert change["size"] == pytest.approx(ranks[::2].sum() / ranks.sum(), abs=0.06)


def test_a_break_is_found_when_the_fitted_topics_have_smoothed_it_away(eventful):
    flat = np.broadcast_to(eventful.components.mean(axis=0), eventful.components.shape)
    static = type(eventful)(eventful.corpus, flat, eventful.passage_topic, 0, {})
    assert ("break", 3, 2006) in found(static)


def test_a_fit_finds_planted_changes_and_none_once_the_dates_are_shuffled(plant):
    weights = np.ones((12, 6))
    weights[:5, 0] = 0
    corpus = plant(weights=weights, breaks=[(3, 6)], documents=150)[0].corpus
    changes = VADTM(num_topics=6, seed=0).fit(corpus).changes()
    events = set(zip(changes["kind"], changes["slice"], changes["came"].str[:2], strict=True))
    assert ("birth", 2005, "t0") in events
    assert ("break", 2006, "t3") in events
    times = np.random.default_rng(0).permutation(corpus.times)
    shuffled = Corpus.from_counts(corpus.counts, times, corpus.vocabulary)
    assert len(VADTM(num_topics=6, seed=0).fit(shuffled).changes()) <= 1


def test_one_new_leading_word_is_a_break(plant):
    result = plant(documents=400, drift=0.15)[0]
    counts, components = result.corpus.counts.toarray(), result.components.copy()
    own_words = counts[:, :30].sum(axis=1).astype(int) * (result.corpus.times >= 2007)
    counts[:, 29] = np.random.default_rng(0).binomial(own_words, 0.04)
    components[7:, 29, 0] = 0.04
    corpus = Corpus.from_counts(counts, result.corpus.times, result.vocabulary)
    changes = type(result)(corpus, components, result.passage_topic, 0, {}).changes()
    assert changes[["kind", "topic", "slice"]].to_numpy().tolist() == [["break", 0, 2007]]
    assert changes["came"][0].startswith("t0w29")


def test_thin_slices_lend_each_other_documents(plant):
    weights = np.ones((120, 4))
    weights[:70, 0] = 0
    changes = plant(slices=120, topics=4, documents=4, weights=weights, breaks=[(1, 40)])[
        0
    ].changes()
    assert sorted(zip(changes["kind"], changes["topic"], strict=True)) == [
        ("birth", 0),
        ("break", 1),
    ]
    assert np.abs(changes.sort_values("kind")["slice"] - [2070, 2040]).max() <= 2


@pytest.mark.parametrize(
    "world",
    [
        {},
        {"drift": 0.15, "documents": 200},
        {"slices": 100, "documents": 3},
        {"documents": 10, "passages": 10},
        {"slices": 2, "topics": 3},
    ],
    ids=["still", "drifting", "thin", "long documents", "two slices"],
)
def test_noise_and_ordinary_drift_are_rarely_called_changes(plant, world):
    alarms = sum(len(plant(seed=seed, **world)[0].change_records) > 0 for seed in range(30))
    assert alarms <= 4  # at a true rate of 5%, more has a chance of 1 in 60


def test_the_discovery_rule_is_benjamini_and_hochbergs():
    for seed in range(20):
        p_values = np.random.default_rng(seed).uniform(size=40) ** 4
        expected = false_discovery_control(np.r_[p_values, np.ones(60)])[:40] <= 0.05
        assert (discoveries(p_values, 100) == expected).all()
