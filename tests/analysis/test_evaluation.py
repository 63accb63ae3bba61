import json
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel

from vadtm import VADTM, Corpus, VadtmError
from vadtm.commands import dispatch
from vadtm.results import windows
from vadtm.results.evaluation import evaluate
from vadtm.results.run_evaluation import evaluate_run
from vadtm.training.run import open_run
from vadtm.training.settings import Settings


@pytest.fixture(scope="module")
def planted(plant):
    return plant(np.zeros((3, 4)))


def test_coherence_and_diversity_follow_their_definitions():
    rng = np.random.default_rng(0)
    counts, topics = rng.poisson(0.4, (80, 40)), rng.dirichlet(np.ones(40), (2, 3))
    corpus = Corpus.from_counts(counts, np.arange(80) // 40, map(str, range(40)))
    top, has = np.argsort(-topics), counts > 0
    pairs = [pair for words in top.reshape(6, -1) for pair in combinations(words[:10], 2)]
    joint = np.array([np.mean(has[:, a] & has[:, b]) for a, b in pairs])
    chance = has.mean(0)[pairs].prod(1)
    scores = evaluate(corpus, topics)
    assert scores["npmi"] == pytest.approx(np.mean(np.log(joint / chance) / -np.log(joint)))
    assert scores["diversity"] == np.mean([len(set(words[:, :25].flat)) / 75 for words in top])
    assert set(scores) == {"npmi", "diversity", "quality", "slice_npmi"}


def test_perplexity_counts_the_choices_left(planted):
    corpus = planted.corpus(test=0.3)
    assert evaluate(corpus, np.full((2, 60), 1 / 60))["perplexity"] == pytest.approx(60, rel=1e-4)
    true = evaluate(corpus, planted.topics)
    assert 15 < true["perplexity"] < 45
    assert true["drift_gain"] == pytest.approx(0, abs=1e-6)
    as_background = evaluate(corpus, planted.topics[:3], planted.topics[3])
    assert as_background["perplexity"] == pytest.approx(true["perplexity"])


def test_perplexity_ignores_the_training_documents(plant, planted):
    test = np.arange(120) % 4 == 0
    other = plant(np.zeros((3, 4)), seed=1).counts.toarray()
    counts = np.where(test[:, None], planted.counts.toarray(), other)
    changed = Corpus.from_counts(counts, planted.times, planted.vocabulary, test=test)
    before, after = (evaluate(c, planted.topics) for c in (planted.corpus(test=test), changed))
    assert before["perplexity"] == after["perplexity"]
    assert before["npmi"] != after["npmi"]


def test_drift_gain_is_a_half_when_each_slice_has_half_of_the_words():
    topics = np.kron(np.eye(2), np.full(10, 0.1))
    counts = np.random.default_rng(0).multinomial(30, topics.repeat(20, 0)) * 1.5
    corpus = Corpus.from_counts(counts, np.arange(40) // 20, map(str, range(20)), test=0.5)
    assert evaluate(corpus, topics[:, None])["drift_gain"] == pytest.approx(0.5, abs=1e-3)


def test_slice_npmi_covers_slices_without_test_documents(planted):
    scrambled = np.stack([planted.topics[:, np.arange(60) * 7 % 60], *[planted.topics] * 2])
    corpus = planted.corpus(test="last:1")
    right, wrong = (evaluate(corpus, t)["slice_npmi"] for t in (planted.topics, scrambled))
    assert right > wrong + 0.03


@pytest.mark.parametrize(
    ("topics", "background", "message"),
    [
        (np.full((3, 60, 4), 0.25), None, r"shape \(3, 60, 4\).*Give \(3, topics, 60\)"),
        (np.full((2, 4, 60), 1 / 60), None, "3 slices"),
        (np.full(60, 1 / 60), None, "shape"),
        (np.empty((0, 60)), None, "shape"),
        (np.ones((4, 60)), None, "probabilities"),
        (np.full((4, 60), np.nan), None, "probabilities"),
        (np.full((4, 60), "a"), None, "probabilities"),
        (np.full((4, 60), 1 / 60), np.full(59, 1 / 59), "background array"),
    ],
)
def test_wrong_arrays_are_refused(planted, topics, background, message):
    with pytest.raises(VadtmError, match=message):
        evaluate(planted.corpus(), topics, background)


def gensims(texts, lists, measure):
    return CoherenceModel(
        topics=lists, texts=texts, dictionary=Dictionary(texts), coherence=measure, processes=1
    ).get_coherence_per_topic()


def test_slice_c_v_is_gensims_on_each_slices_training_texts(planted):
    texts = [a + b + a[:20] for a, b in pairwise(planted.texts()[:91])]  # longer than a window
    corpus = Corpus.from_texts(texts, 2000 + np.arange(90) // 30, max_share=1, test=0.2)
    topics = np.random.default_rng(0).dirichlet(np.ones(60), (3, 2))
    lists = np.array(corpus.vocabulary)[np.argsort(-topics)[..., :15]].tolist()
    rows = [np.flatnonzero((corpus.row_slices == t) & ~corpus.test_rows) for t in range(3)]
    expected = [gensims([texts[row] for row in rows[t]], lists[t], "c_v") for t in range(3)]
    assert evaluate(corpus, topics)["slice_c_v"] == pytest.approx(np.mean(expected), abs=1e-6)
    assert not {"slice_c_v", "ttq"} & set(evaluate(corpus, topics, windowed=False))


def test_ttq_of_frozen_and_replaced_topics(planted):
    texts, words = planted.texts(), np.arange(10)
    (coherence,) = gensims(texts, [planted.vocabulary[:10]], "c_npmi")
    lists = np.array([[words, words], [words[::-1], words + 10]])
    scores = windows.ttq(texts, planted.vocabulary, lists)
    assert scores == pytest.approx([0.1 + 0.9 * coherence, 0])


def test_an_absent_word_scores_zero(planted):
    texts, vocabulary = planted.texts(), [*planted.vocabulary, "absent", "missing"]
    (present,) = gensims(texts, [vocabulary[:3]], "c_v")
    assert windows.c_v(texts, vocabulary, np.array([[0, 1, 2, 60]])) == pytest.approx(
        present * 0.75
    )
    assert windows.c_v(texts, vocabulary, np.array([[60, 61]])) == 0


def test_the_command_reads_the_text_again_unless_it_changed(planted, quick, tmp_path, capsys):
    file, run = tmp_path / "texts.csv", tmp_path / "run"
    frame = pd.DataFrame({"text": map(" ".join, planted.texts()), "year": planted.times})
    frame.to_csv(file, index=False)
    data = {"path": str(file), "tokenized": True, "max_share": 1, "test": 0.2}
    settings = Settings.parse(VADTM(4, **quick).settings.as_dict() | {"data": data})
    with open_run(run, settings) as opened:
        model = VADTM.run(settings, opened, None)

    dispatch(["evaluate", str(run)])
    printed = json.loads(capsys.readouterr().out)
    assert printed == pytest.approx(model.evaluate(), abs=1e-4)
    assert {"perplexity", "slice_c_v", "ttq"} <= set(printed)

    size = len(model.vocabulary)
    np.save(tmp_path / "flat.npy", np.full((2, size), 1 / size))
    frame[:-1].to_csv(file, index=False)
    dispatch(["evaluate", str(run), "--topics", str(tmp_path / "flat.npy")])
    out, err = capsys.readouterr()
    assert json.loads(out)["perplexity"] == pytest.approx(size, rel=1e-4)
    assert "ttq" not in out
    assert "has changed" in err

    np.save(tmp_path / "objects.npy", np.array([{}]))
    for name, message in (
        ("objects.npy", "numpy.save"),
        ("texts.csv", "numpy.save"),
        ("x", "read"),
    ):
        with pytest.raises(VadtmError, match=message):
            evaluate_run(run, tmp_path / name)
