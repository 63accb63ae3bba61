import json
import random
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from pytorch_lightning import Callback
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from scipy.optimize import linear_sum_assignment

from examples.own_parts import Jumps, WordEncoder, train_save_and_reload
from vadtm import VADTM, Corpus, VadtmError
from vadtm.parts import Encoder, FoldIn, RandomWalk
from vadtm.training import assembly


@pytest.fixture(scope="module")
def model(drifting):
    return VADTM(4).fit(drifting.corpus())


def hellinger(p, q):
    return np.sqrt(np.clip(1 - np.sqrt(p * q).sum(-1), 0, 1))


def match(model, truth):
    """The model's number for each true topic."""
    distances = hellinger(truth.topic_word[:, :, None], model.topic_word[:, None]).mean(0)
    return linear_sum_assignment(distances)[1]


def movement(model):
    return hellinger(model.topic_word[0], model.topic_word[-1]).mean()


def assert_sound(model):
    np.testing.assert_allclose(model.topic_word.sum(2), 1, atol=1e-4)
    np.testing.assert_allclose(model.doc_topic.sum(1), model.corpus.left_out == "", atol=1e-4)
    assert np.isfinite(model.prevalence().select_dtypes("number")).all().all()
    assert len(model.topics())


@pytest.mark.parametrize("options", [{}, {"solver": "adam"}])
def test_planted_drifting_topics_are_recovered(drifting, options):
    model = VADTM(4, **options).fit(drifting.corpus())
    order = match(model, drifting)
    assert hellinger(model.topic_word[:, order], drifting.topic_word).max() < 0.25
    static = drifting.topic_word.mean(0)
    assert hellinger(static, drifting.topic_word).max() > 0.45  # so no static model would pass
    assert np.corrcoef(model.doc_topic[:, order].ravel(), drifting.doc_topic.ravel())[0, 1] > 0.95
    assert model.background[:, -20:].sum(1).min() > 0.6


def test_the_loss_falls_and_its_three_parts_are_logged(drifting, tmp_path):
    VADTM(4, start="random").fit(drifting.corpus(), tmp_path)
    rows = pd.read_csv(tmp_path / "metrics.csv")
    parts = rows[["train/reconstruction", "train/kl", "train/drift"]]
    np.testing.assert_allclose(parts.sum(axis=1), rows["train/loss"], rtol=1e-5)
    assert (parts.iloc[-1] > 0).all()
    assert rows["train/loss"].iloc[-1] < 0.95 * rows["train/loss"].iloc[0]
    scored = rows.dropna()
    assert scored["round"].iloc[-1] == len(rows) > len(scored) > 1
    assert scored["val/perplexity"].iloc[-1] < scored["val/perplexity"].iloc[0]


def test_the_encoders_weights_are_trained_and_change_the_topics(drifting, model):
    assert model.network.encoder.mlp[-1].weight.abs().max() > 0
    frozen = VADTM(4, learning_rate=0).fit(drifting.corpus())
    without = VADTM(4, encoder=FoldIn).fit(drifting.corpus())
    np.testing.assert_allclose(frozen.topic_word, without.topic_word, atol=1e-6)
    assert abs(model.topic_word - frozen.topic_word).max() > 1e-4


def test_the_same_seed_gives_the_same_bits_and_leaves_the_callers_state_alone(drifting, model):
    def state():
        return torch.get_rng_state().tolist(), random.getstate(), torch.get_num_threads()

    torch.manual_seed(123)
    before = state()
    again, other = (VADTM(4, seed=seed).fit(drifting.corpus()) for seed in (0, 1))
    assert state() == before
    np.testing.assert_array_equal(again.topic_word, model.topic_word)
    np.testing.assert_array_equal(again.doc_topic, model.doc_topic)
    assert not np.array_equal(other.topic_word, model.topic_word)


def test_fit_writes_and_prints_nothing(drifting, tmp_path, monkeypatch, capfd, recwarn):
    monkeypatch.chdir(tmp_path)
    VADTM(2).fit(drifting.corpus())
    assert (list(tmp_path.iterdir()), capfd.readouterr(), recwarn.list) == ([], ("", ""), [])


def test_validation_documents_inform_the_topics_and_test_documents_never_do(drifting):
    test = np.arange(1500) % 10 == 0
    validation = drifting.corpus(test=test).validation_rows

    def topics(changed):
        counts = drifting.counts.toarray()
        counts[changed] = counts[changed, ::-1]
        corpus = Corpus.from_counts(sp.csr_array(counts), drifting.times, drifting.words, test=test)
        return VADTM(4).fit(corpus).topic_word

    plain = topics([])
    assert np.array_equal(plain, topics(test))
    assert abs(plain - topics(validation)).max() > 1e-3


def test_topics_may_move_further_across_a_gap(make_drifting):
    truth = make_drifting(slices=4, documents=200)

    def middle_step(years):
        times = np.array(years)[truth.times - 2000]
        phi = VADTM(4).fit(Corpus.from_counts(truth.counts, times, truth.words)).topic_word
        return hellinger(phi[1], phi[2]).mean()

    assert middle_step([1, 2, 50, 51]) > 1.1 * middle_step([1, 2, 3, 4])


def test_a_loaded_model_equals_the_saved_one(drifting, model, tmp_path):
    model.save(tmp_path / "model")
    loaded = VADTM.load(tmp_path / "model")
    for name in ("topic_word", "background", "doc_topic", "vocabulary", "slices"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(model, name))
    pd.testing.assert_frame_equal(loaded.topics(), model.topics())
    new = drifting.counts[:50], drifting.times[:50]
    np.testing.assert_array_equal(loaded.transform(*new), model.transform(*new))


def test_loading_never_imports_a_name_from_the_file(drifting, model, tmp_path, monkeypatch):
    (tmp_path / "named_in_file.py").write_text("from vadtm.parts import Encoder\n")
    monkeypatch.syspath_prepend(tmp_path)
    model.save(path := tmp_path / "model")
    with safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["vadtm"])
    header["about"]["model"]["encoder"]["_target_"] = "named_in_file.Encoder"
    save_file(load_file(path), tmp_path / "edited", {"vadtm": json.dumps(header)})
    with pytest.raises(VadtmError, match=r"VADTM.load\(path, encoder="):
        VADTM.load(tmp_path / "edited").transform(drifting.counts[:1], [2000])
    assert "named_in_file" not in sys.modules


def test_the_example_trains_saves_and_reloads_its_own_parts(drifting, tmp_path):
    model, loaded = train_save_and_reload(drifting.corpus(), tmp_path / "model", 4)
    assert isinstance(loaded.network.encoder, WordEncoder)
    assert loaded.network.encoder.nudges.abs().max() > 0
    shares = loaded.transform(drifting.counts, drifting.times)
    np.testing.assert_allclose(shares, model.doc_topic, atol=1e-5)
    assert hellinger(model.topic_word[:, match(model, drifting)], drifting.topic_word).mean() < 0.2


def test_a_factor_that_newton_cannot_solve_is_never_ignored(drifting, model):
    class Stiff(RandomWalk):
        def forward(self, beta, gaps):
            return 1e4 * super().forward(beta, gaps)

    for factor in (Stiff, partial(Jumps, weight=1e3)):
        assert movement(VADTM(4, factor=factor).fit(drifting.corpus())) < movement(model) / 4


def test_a_nan_is_an_error_and_is_never_saved(drifting, tmp_path):
    class Broken(Encoder):
        def forward(self, *inputs):
            posterior = super().forward(*inputs)
            return posterior._replace(mean=posterior.mean * torch.nan)

    with pytest.raises(VadtmError, match="not finite"):
        VADTM(4, encoder=Broken).fit(drifting.corpus(), tmp_path)
    assert not (tmp_path / "model.safetensors").exists()
    state = torch.load(tmp_path / "checkpoints/last.ckpt", weights_only=True)["state_dict"]
    assert all(tensor.isfinite().all() for tensor in state.values())


def poisson(documents, words):
    return np.random.default_rng(0).poisson(1.5, (documents, words))


@pytest.mark.parametrize(
    ("counts", "times", "topics"),
    [
        pytest.param(poisson(60, 30), [0] * 60, 3, id="one slice"),
        pytest.param(poisson(60, 30), [0, 1] * 30, 1, id="one topic"),
        pytest.param(poisson(1, 30), [0], 1, id="one document"),
        pytest.param(poisson(60, 30), [0] * 30 + [1] + [2] * 29, 3, id="one document in a slice"),
        pytest.param(
            poisson(60, 30) * (np.arange(60) % 3 > 0)[:, None], [0, 1, 2] * 20, 3, id="empty"
        ),
        pytest.param(poisson(60, 5), [0, 1] * 30, 5, id="five words"),
        pytest.param(poisson(6, 30), [0, 1] * 3, 6, id="as many topics as documents"),
        pytest.param(np.ones((60, 30)), [0, 1] * 30, 3, id="identical documents"),
        pytest.param(poisson(60, 30) * (np.arange(30) < 2), [0, 1] * 30, 3, id="unused words"),
        pytest.param(np.r_[poisson(59, 30), [[3400] * 30]], [0, 1] * 30, 3, id="100,000 words"),
    ],
)
def test_odd_corpora_give_a_sound_result(counts, times, topics):
    words = [f"w{i}" for i in range(counts.shape[1])]
    assert_sound(VADTM(topics).fit(Corpus.from_counts(sp.csr_array(counts), times, words)))


@pytest.mark.parametrize(
    "options",
    [
        {"background_share": 0},
        {"tied_rounds": 0},
        {"trainer": {"max_epochs": 1}},
        {"round_size": 7},
    ],
)
def test_odd_settings_give_a_sound_result(drifting, options):
    model = VADTM(8, **options).fit(drifting.corpus())
    assert model.topic_word.shape == (6, 8, 180)
    assert (model.background is None) == ("background_share" in options)
    assert_sound(model)


def test_what_cannot_be_fitted_is_refused_by_name(drifting, monkeypatch):
    with pytest.raises(VadtmError, match=r"num_topics=20 is more than the corpus's 9 documents"):
        VADTM(20).fit(drifting.corpus(slice(9)))
    with pytest.raises(VadtmError, match=r"no setting model\.round\. Did you mean model\.rounds"):
        VADTM(round=3)
    with pytest.raises(VadtmError, match="not fitted"):
        VADTM().topics()
    monkeypatch.setattr(assembly, "MAX_CELLS", 1000)
    with pytest.raises(VadtmError, match=r"above the limit.*data\.slices"):
        VADTM(4).fit(drifting.corpus())


def test_extra_callbacks_see_every_round(drifting):
    class Count(Callback):
        rounds = 0

        def on_train_epoch_end(self, trainer, module):
            self.rounds += 1

    VADTM(4, tied_rounds=3, rounds=2).fit(drifting.corpus(), extra_callbacks=[count := Count()])
    assert count.rounds == 5


def test_a_documents_shares_do_not_depend_on_its_batch(drifting, model):
    alone = [model.transform(drifting.counts[[d]], drifting.times[[d]])[0] for d in range(5)]
    np.testing.assert_allclose(alone, model.doc_topic[:5], atol=1e-5)


def test_transform_uses_the_nearest_slice_and_marks_unknown_text(drifting):
    model = VADTM(4).fit(Corpus.from_texts(drifting.texts(), drifting.times))
    text = drifting.texts()[0]
    shares = model.transform([text, text, text, "entirely unknown"], [2005, 2050, 2000, 2005])
    np.testing.assert_allclose(shares[0], shares[1], atol=1e-6)
    assert abs(shares[0] - shares[2]).max() > 1e-4
    assert shares.sum(1) == pytest.approx([1, 1, 1, 0], abs=1e-5)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_finds_the_same_topics_and_its_model_loads_on_the_cpu(drifting, tmp_path):
    first, second = (VADTM(4, trainer={"accelerator": "gpu"}).fit(drifting.corpus()) for _ in "12")
    np.testing.assert_array_equal(first.topic_word, second.topic_word)
    assert hellinger(first.topic_word[:, match(first, drifting)], drifting.topic_word).max() < 0.25
    first.save(tmp_path / "model")
    shares = VADTM.load(tmp_path / "model").transform(drifting.counts, drifting.times)
    np.testing.assert_allclose(shares, first.doc_topic, atol=1e-4)
