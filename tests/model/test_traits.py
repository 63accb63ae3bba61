"""The defaults that follow the corpus: its brevity, its slices' width, and its drift."""

import numpy as np
import pytest
import scipy.sparse as sp

from vadtm import VADTM, Corpus
from vadtm.model.settings import VadtmSettings
from vadtm.model.traits import LEAST_DRIFT, Traits, agreement


def traits(corpus, **settings):
    return Traits.of(corpus, VadtmSettings(**settings))


def shuffled(truth):
    times = np.random.default_rng(0).permutation(truth.times)
    return Corpus.from_counts(truth.counts, times, truth.words)


def test_two_halves_agree_on_real_change_and_not_on_chance():
    periods = np.repeat([0, 1], 2000)
    own_words = sp.csr_array(np.eye(2)[periods])
    assert agreement(own_words, periods) == pytest.approx(1)
    noise = sp.csr_array(np.random.default_rng(0).poisson(0.1, (4000, 2000)))
    assert agreement(noise, periods) == pytest.approx(0, abs=0.06)


def test_drift_is_allowed_only_where_the_dates_matter(drifting):
    assert traits(drifting.corpus()).drift == 1
    assert traits(shuffled(drifting)).drift < 2 * LEAST_DRIFT
    assert traits(shuffled(drifting), fit_drift=False).drift == 1


def test_topics_stay_stiller_under_shuffled_dates_when_the_drift_is_fitted(drifting):
    fitted, fixed = (
        abs(np.diff(VADTM(4, fit_drift=fit).fit(shuffled(drifting)).topic_word, axis=0)).sum()
        for fit in (True, False)
    )
    assert fitted < 0.5 * fixed


def test_short_documents_leave_less_room_for_the_background(make_drifting):
    posts, articles = (make_drifting(length=length).corpus() for length in (6, 200))
    assert traits(posts).brevity == 1
    assert traits(articles).brevity < 0.15
    assert VADTM(4).fit(posts).background_share < 0.05 < VADTM(4).fit(articles).background_share


def test_slices_beyond_24_share_the_room_to_drift(make_drifting):
    assert [traits(make_drifting(slices=n).corpus()).width for n in (24, 96)] == [1, 0.25]


@pytest.mark.parametrize("seed", range(4))
def test_a_topic_that_drifts_far_does_not_crowd_another_out(make_drifting, seed):
    words = VADTM(4).fit(make_drifting(seed).corpus()).topic_word.mean(0)
    owned = words[:, :160].reshape(4, 4, 40).sum(2)  # (found, true)
    assert sorted(owned.argmax(1)) == [0, 1, 2, 3]
    assert owned.max(1).min() > 0.8


def test_the_last_step_undoes_much_of_the_flattening_by_damped_counts(make_drifting):
    truth = make_drifting(slices=1, documents=300, length=3000, common=0)
    found = VADTM(4, background_share=0).fit(truth.corpus()).topic_word[0]
    damped = truth.topic_word[0, 0] ** VadtmSettings().count_power
    assert 1.25 * damped.max() / damped.sum() < found.max(1).min() < truth.topic_word.max()
