import numpy as np
import pytest
import scipy.sparse as sp

from vadtm import VADTM, Corpus, VadtmError


def distance_to_truth(model, truth, t):
    words = len(truth.words)
    overlap = np.sqrt(truth.topic_word[t]) @ np.sqrt(model.topic_word[t, :, :words]).T
    return np.sqrt(1 - overlap.max(1)).mean(), overlap.argmax(1).tolist()


@pytest.mark.parametrize("first_new", [2001, 2002, 2004])
def test_updates_in_a_row_follow_the_drift_as_a_refit_does(drifting, tmp_path, first_new):
    model = VADTM(4).fit(drifting.corpus(drifting.times < first_new)).rename({0: "Mine"})
    numbers = distance_to_truth(model, drifting, 0)[1]
    for year in range(first_new, 2006):
        model.save(tmp_path / "model")
        before, model = model, VADTM.load(tmp_path / "model")
        assert model.update(drifting.corpus(drifting.times == year)) is model
        untouched = max(len(before.slices) - 3, 0)
        np.testing.assert_array_equal(model.topic_word[:untouched], before.topic_word[:untouched])
    refit = distance_to_truth(VADTM(4).fit(drifting.corpus()), drifting, 5)[0]
    distance, new_numbers = distance_to_truth(model, drifting, 5)
    assert distance < refit + 0.04
    assert (new_numbers, model.labels[0]) == (numbers, "Mine")
    assert model.slices == list(range(2000, 2006))
    assert model.doc_topic.sum(1) == pytest.approx(np.ones(1500), abs=1e-4)


def test_a_new_word_joins_the_topic_that_uses_it(drifting):
    old, new = drifting.times < 2005, drifting.times == 2005
    model = VADTM(4).fit(drifting.corpus(old))
    uses = np.round(8 * drifting.doc_topic[new, :1])
    counts = sp.hstack([drifting.counts[new], sp.csr_array(uses)])
    model.update(Corpus.from_counts(counts, drifting.times[new], [*drifting.words, "novel"]))
    assert model.vocabulary == [*drifting.words, "novel"]
    topic = distance_to_truth(model, drifting, 5)[1][0]
    assert model.topic_word[5, topic, -1] > 0.05
    assert model.topic_word[:2, :, -1].max() < 1e-6
    np.testing.assert_allclose(model.topic_word.sum(2), 1, atol=1e-4)


def test_late_documents_are_accepted_and_earlier_ones_refused(drifting, make_drifting):
    late = (drifting.times == 2005) & (np.arange(1500) % 2 == 0)
    model = VADTM(4).fit(drifting.corpus(~late)).update(drifting.corpus(late))
    assert (len(model.slices), len(model.doc_topic)) == (6, 1500)
    with pytest.raises(VadtmError, match="before"):
        model.update(make_drifting(seed=1).corpus())
    assert len(model.doc_topic) == 1500
