from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from vadtm.data.corpus import Corpus
from vadtm.results.result import Result

ABOUT = {"model": {"name": "planted"}, "seed": 0, "scores": {}, "versions": {"vadtm": "0"}}


def plant(
    seed=0,
    slices=12,
    topics=6,
    documents=80,
    length=60,
    drift=0.0,
    weights=None,
    breaks=(),
    passages=1,
):
    """A Result with the true topics, and its true mean shares (slices, topics).

    Each topic owns 30 words, of which it uses 20. `weights` (slices, topics) scale the topics'
    shares; `breaks` are (topic, slice) pairs at which a topic swaps half its words for the spare.
    """
    random = np.random.default_rng(seed)
    sizes = np.broadcast_to(documents, slices)

    def walk(*shape):
        return np.exp(drift * random.standard_normal((slices, *shape)).cumsum(axis=0))

    own = np.tile(np.r_[1 / np.arange(3, 23), np.zeros(10)], (slices, topics, 1))
    for topic, first in breaks:
        own[first:, topic, 20:], own[first:, topic, :20:2] = own[0, topic, :20:2], 0
    own *= walk(topics, 30)
    phi = np.einsum("tkw,kj->tkjw", own, np.eye(topics)).reshape(slices, topics, -1) + 1e-7
    phi /= phi.sum(axis=2, keepdims=True)
    means = walk(topics) * (1 if weights is None else weights) + 1e-6
    means /= means.sum(axis=1, keepdims=True)
    theta = [random.dirichlet(m, n).repeat(passages, 0) for m, n in zip(means, sizes, strict=True)]
    counts = np.vstack([random.multinomial(length, m @ p) for m, p in zip(theta, phi, strict=True)])
    vocabulary = [f"t{topic}w{word}" for topic in range(topics) for word in range(30)]
    times = np.repeat(2000 + np.arange(slices), sizes)
    whole = counts.reshape(len(times), passages, -1).sum(axis=1)
    corpus = replace(
        Corpus.from_counts(sparse.csr_array(whole), times, vocabulary),
        counts=sparse.csr_array(counts.astype(np.float32)),
        passage_rows=np.arange(len(times)).repeat(passages),
    )
    components = np.ascontiguousarray(phi.transpose(0, 2, 1), np.float32)
    return Result(corpus, components, np.vstack(theta).astype(np.float32), 0, ABOUT), means


@pytest.fixture(name="plant", scope="session")
def plant_fixture():
    return plant


@pytest.fixture
def eventful():
    """Topic 0 is born in 2005, 1 ends in 2008, 2 jumps in 2003, and 3 is reworded in 2006."""
    weights = np.ones((12, 6))
    weights[:5, 0], weights[8:, 1], weights[3:, 2] = 0, 0, 4
    return plant(weights=weights, breaks=[(3, 6)], documents=200, drift=0.03)[0]


@pytest.fixture
def hostile(eventful):
    """The same, with text, and with markup and formulas wherever a user's text can be."""
    corpus, markup = eventful.corpus, '</script><img src="x" onerror="alert(1)"><!--'
    vocabulary = list(corpus.vocabulary)
    vocabulary[60:64] = ["=1+1", "[bold]红色", "<b>tag</b>", "@SUM(A1)"]
    texts = [f"=cmd|secret text {row} {markup}" for row in range(corpus.num_rows)]
    corpus = replace(
        corpus,
        vocabulary=vocabulary,
        columns={
            "<i>party</i>": [("左", markup)[row % 2] for row in range(len(texts))],
            "=topic": ["-5"] * len(texts),
            "topic": ["+x"] * len(texts),
        },
        documents=pl.Series(texts),
        spans=np.array([(0, len(text)) for text in texts]),
    )
    result = Result(corpus, eventful.components, eventful.passage_topic, 0, ABOUT)
    return result.rename({0: markup})
