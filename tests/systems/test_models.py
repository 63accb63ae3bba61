"""Every model through the same door: planted topics, files, resuming and refusals."""

import logging
import signal
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from gensim.models.ldaseqmodel import LdaPost
from pytorch_lightning import Callback

from vadtm import VADTM, Corpus, VadtmError

NEURAL = ["paper", "logits", "prodlda"]


@pytest.fixture(scope="module")
def planted(make_drifting):
    """Topics that stand still, so that a static model can find them too."""
    return make_drifting(slices=1, documents=800, common=0)._replace(times=np.arange(800) % 3)


@pytest.fixture(scope="module")
def tiny():
    """Two topics of three words. Document d has d + 1 of each of its words, which names it."""
    counts = np.array([np.roll([1, 1, 1, 0, 0, 0], 3 * d) * (d + 1) for d in range(12)])
    return Corpus.from_counts(sp.csr_array(counts), np.repeat([0, 1, 2], 4), list("abcdef"))


@pytest.fixture(scope="module", params=[*NEURAL, "lda"])
def fitted(request, quick, planted, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return request.param, quick(request.param).fit(planted.corpus(), folder), folder


def owners(model):
    """(topics, 5): the planted topic that owns each top word of the middle slice."""
    return np.argsort(-model.topic_word[1])[:, :5] // 40


def test_it_recovers_planted_topics_and_shares(fitted, planted):
    _, model, _ = fitted
    found = owners(model)
    assert (found == found[:, :1]).all()
    assert sorted(found[:, 0]) == [0, 1, 2, 3]
    assert np.mean(found[model.doc_topic.argmax(1), 0] == planted.doc_topic.argmax(1)) > 0.85
    np.testing.assert_allclose(model.topic_word.sum(2), 1, atol=1e-4)


def test_a_loaded_run_reads_documents_as_training_did(fitted, planted):
    system, model, folder = fitted
    loaded = VADTM.load(folder)
    np.testing.assert_array_equal(loaded.topic_word, model.topic_word)
    shares = loaded.transform(planted.counts[:50], planted.times[:50])
    np.testing.assert_allclose(shares, model.doc_topic[:50], atol=1e-5)
    assert (loaded.components.strides[0] == 0) == (system in ("prodlda", "lda"))
    assert len(loaded.forecast(2)) == 8
    assert (folder / "report.html").is_file()


def test_test_documents_are_never_trained_on(fitted, quick, planted):
    system, held = fitted[0], np.arange(800) % 5 == 0
    changed = sp.csr_array(np.where(held[:, None], 1, planted.counts.toarray()))
    brief = {"sweeps": 5} if system == "lda" else {"tied_rounds": 1}
    first, second = (
        quick(system, **brief).fit(data.corpus(test=held)).components
        for data in (planted, planted._replace(counts=changed))
    )
    np.testing.assert_array_equal(first, second)


class Interrupt(Callback):
    def __init__(self, round_number):
        self.round_number = round_number

    def on_train_batch_start(self, trainer, module, batch, index):
        if (trainer.current_epoch + 1, index) == (self.round_number, 1):
            signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize(
    ("system", "round_number", "settings"),
    [("paper", 2, {"alpha": "learned"}), ("logits", 3, {}), ("prodlda", 1, {})],
)
def test_a_resumed_run_has_the_same_bits(quick, planted, tmp_path, system, round_number, settings):
    corpus, settings = planted.corpus(), {"tied_rounds": 2} | settings
    with pytest.raises(KeyboardInterrupt):
        quick(system, **settings).fit(corpus, tmp_path, [Interrupt(round_number)])
    resumed, whole = VADTM.resume(tmp_path, corpus), quick(system, **settings).fit(corpus)
    np.testing.assert_array_equal(resumed.components, whole.components)
    np.testing.assert_array_equal(resumed.doc_topic, whole.doc_topic)


@pytest.mark.parametrize("tied_rounds", [12, 0])
def test_the_paper_model_follows_drift_as_far_as_its_penalty_allows(quick, drifting, tied_rounds):
    def movement(drift_variance):
        model = quick("paper", tied_rounds=tied_rounds, rounds=4, drift_variance=drift_variance)
        topics = model.fit(drifting.corpus()).topic_word[:, :, :160]
        peaks = topics @ (np.arange(160) % 40)  # the planted ones move from 10 to 30
        return np.mean(peaks[-1] - peaks[0])

    assert movement(0.5) > 2 > 1 > abs(movement(1e-5))


def test_lda_repeats_itself_on_two_threads(quick, planted):
    first, again, other = (
        quick("lda", seed, {"threads": 2}, sweeps=10).fit(planted.corpus()) for seed in (0, 0, 1)
    )
    np.testing.assert_array_equal(first.components, again.components)
    assert not np.array_equal(first.components, other.components)


def test_dtm_warns_recovers_topics_and_loads(tiny, tmp_path, caplog):
    with caplog.at_level(logging.WARNING):
        model = VADTM(2, model="dtm", iterations=2).fit(tiny, tmp_path)
    assert "very slow" in caplog.text
    mass = model.topic_word[:, :, :3].sum(2)  # (slices, topics) on the first topic's words
    assert (mass.max(1) > 0.7).all()
    assert (mass.min(1) < 0.3).all()
    np.testing.assert_allclose(VADTM.load(tmp_path).transform(tiny), model.doc_topic, atol=1e-6)


@pytest.mark.parametrize("held_slice", [None, 1])
def test_dtm_trains_each_document_in_its_own_slice(tiny, monkeypatch, held_slice):
    seen, original = {}, LdaPost.update_lda_seq_ss

    def spy(self, time, document, statistics):
        seen.update({int(count) - 1: time for _, count in document})
        return original(self, time, document, statistics)

    monkeypatch.setattr(LdaPost, "update_lda_seq_ss", spy)
    held = tiny.row_slices == held_slice
    corpus = Corpus.from_counts(tiny.counts, tiny.times, tiny.vocabulary, test=held)
    VADTM(2, model="dtm", iterations=1).fit(corpus)
    assert seen == {d: d // 4 for d in range(12) if not held[d]}


@pytest.mark.parametrize("system", [*NEURAL, "lda", "dtm"])
@pytest.mark.parametrize(("times", "topics"), [([0] * 12, 1), (range(12), 2)])
def test_one_slice_one_topic_and_one_document_a_slice(quick, tiny, system, times, topics):
    brief = {"tied_rounds": 1, "batch_size": 5} if system in NEURAL else {}
    settings = quick(system, **brief).settings.model.model_dump() | {"num_topics": topics}
    corpus = Corpus.from_counts(tiny.counts, list(times), tiny.vocabulary)
    model = VADTM(model=settings.pop("name"), **settings).fit(corpus)
    assert model.topic_word.shape == (len(set(times)), topics, 6)
    np.testing.assert_allclose(model.doc_topic.sum(1), 1, atol=1e-5)


@pytest.mark.parametrize("system", ["lda", "dtm"])
@pytest.mark.parametrize(
    ("trainer", "reason"),
    [
        ({"devices": 2}, "has no DDP"),
        ({"accelerator": "gpu"}, "runs on the CPU"),
        ({"max_epochs": 3}, "has no rounds"),
    ],
)
def test_peers_refuse_what_they_cannot_do(quick, tiny, system, trainer, reason):
    with pytest.raises(VadtmError, match=f"model={system} {reason}"):
        quick(system, trainer=trainer).fit(tiny)


def test_a_peer_refuses_to_resume(quick, tiny, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "tomotopy", None)
        with pytest.raises(VadtmError, match="pip install tomotopy"):
            quick("lda").fit(tiny, tmp_path)
    with pytest.raises(VadtmError, match="model=lda keeps no checkpoints"):
        VADTM.resume(tmp_path, tiny)


def test_lda_refuses_fractions(quick, tiny):
    with pytest.raises(VadtmError, match="whole numbers"):
        quick("lda").fit(Corpus.from_counts(tiny.counts / 2, tiny.times, tiny.vocabulary))


@pytest.mark.parametrize(
    ("system", "settings"),
    [
        ("logits", {"background_share": 0.5}),
        ("logits", {"start": "spectral"}),
        ("prodlda", {"encoder": {"_target_": "vadtm.parts.FoldIn"}}),
    ],
)
def test_logits_refuse_what_needs_distributions(quick, system, settings):
    with pytest.raises(VadtmError, match="decoder=distributions"):
        quick(system, **settings)


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        "model=paper model.tied_rounds=3",
        "model=paper model.decoder=logits model.alpha=learned model.tied_rounds=3 trainer=ddp",
        "model=prodlda model.tied_rounds=3",
        "model=lda model.sweeps=10",
        "model=dtm model.iterations=1 model.start_passes=1 data.slices=2",
    ],
)
def test_it_trains_from_the_command_line(run_train, drifting_csv, tmp_path, arguments):
    given = f"data.path={drifting_csv}", "model.num_topics=2", "logger=csv", "name=run"
    run_train(*given, *arguments.split())
    model = VADTM.load(tmp_path / "lightning_logs" / "run")
    assert f"model={model.settings.model.name}" == arguments.split()[0]
    assert model.doc_topic.shape == (1500, 2)
