"""The scores that papers on dynamic topic models report, on gensim's sliding windows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from vadtm.data.assembly import take_rows

if TYPE_CHECKING:
    from vadtm.data.corpus import Corpus

MAX_TOKENS = 2_000_000  # a larger corpus is sampled
EPSILON = 1e-12  # gensim's


def windowed_scores(corpus: Corpus, top: np.ndarray) -> dict[str, float]:
    """`top` is (slices, topics, 15 or more) word numbers, best first."""
    scores, training = {}, ~corpus.test_rows & (corpus.left_out == "")
    parts = (take_rows(corpus, training & (corpus.row_slices == t)) for t in range(len(top)))
    by_slice = [
        c_v(texts, corpus.vocabulary, words[:, :15]).mean()
        for part, words in zip(parts, top, strict=True)
        if part.num_rows and (texts := part.token_sample(MAX_TOKENS // len(top)))
    ]
    if by_slice:
        scores["slice_c_v"] = float(np.mean(by_slice))
    if len(top) > 1 and (texts := corpus.token_sample(MAX_TOKENS)):
        scores["ttq"] = float(ttq(texts, corpus.vocabulary, top[..., :10]).mean())
    return scores


def c_v(texts: list[list[str]], vocabulary: list[str], lists: np.ndarray) -> np.ndarray:
    """(topics, n) → (topics,): the mean cosine of each word's NPMI vector with their sum."""
    vectors = _npmi(texts, vocabulary, lists[:, :, None], lists[:, None], window=110)
    total = vectors.sum(1, keepdims=True)
    lengths = np.linalg.norm(vectors, axis=2) * np.linalg.norm(total, axis=2)
    return ((vectors * total).sum(2) / np.maximum(lengths, EPSILON)).mean(1)


def ttq(texts: list[list[str]], vocabulary: list[str], lists: np.ndarray) -> np.ndarray:
    """(slices, topics, n) → (topics,): coherence between neighbouring slices × words kept."""
    before, after = lists[:-1, :, :, None], lists[1:, :, None]
    coherence = _npmi(texts, vocabulary, before, after, window=10).mean((2, 3))
    return (coherence * (before == after).any(3).mean(2)).mean(0)


def _npmi(
    texts: list[list[str]], vocabulary: list[str], a: np.ndarray, b: np.ndarray, window: int
) -> np.ndarray:
    """gensim's NPMI of each pair, but 0 and not infinity for a word that the texts lack."""
    from gensim.corpora import Dictionary
    from gensim.topic_coherence.text_analysis import WordOccurrenceAccumulator

    keys = np.minimum(a, b) * len(vocabulary) + np.maximum(a, b)
    distinct, places = np.unique(keys, return_inverse=True)
    words, pairs = np.unique(np.divmod(distinct, len(vocabulary)), return_inverse=True)
    dictionary = Dictionary([vocabulary[word]] for word in words)  # numbered in this order
    counter = WordOccurrenceAccumulator(set(range(len(words))), dictionary)
    counter.accumulate(texts, window)
    windows = max(counter.num_docs, 1)
    single = np.array([counter[word] for word in range(len(words))])[pairs] / windows
    joint = np.array([counter[a, b] for a, b in pairs.T.tolist()]) / windows + EPSILON
    chance = np.where(single.all(0), single.prod(0), joint)
    return (np.log(joint / chance) / -np.log(joint))[places].reshape(keys.shape)
