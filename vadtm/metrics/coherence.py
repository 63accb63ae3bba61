"""Normalised pointwise mutual information (NPMI) between a topic's top words."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp


def npmi(presence: sp.csc_array, word_lists: np.ndarray) -> np.ndarray:
    """(..., n) word numbers → (...): each list's mean NPMI over its pairs, by document.

    `presence` is (documents, words), 1 where a document has a word. A pair that never meets
    scores −1, a pair in every document 1, and a list of one word 0.
    """
    first, second = np.triu_indices(word_lists.shape[-1], 1)
    if not len(first):
        return np.zeros(word_lists.shape[:-1])
    words, lists = np.unique(word_lists, return_inverse=True)
    lists = lists.reshape(word_lists.shape)
    a, b = lists[..., first], lists[..., second]
    pairs, where = np.unique(np.minimum(a, b) * len(words) + np.maximum(a, b), return_inverse=True)
    a, b = np.divmod(pairs, len(words))
    columns, documents = sp.csc_array(presence)[:, words], presence.shape[0]
    joint, single = _count_both(columns, a, b) / documents, np.diff(columns.indptr) / documents
    with np.errstate(all="ignore"):
        scores = np.log(joint / (single[a] * single[b])) / -np.log(joint)
    scores = np.select([joint == 0, joint == 1], [-1.0, 1.0], scores)
    return scores[where].reshape(*word_lists.shape[:-1], len(first)).mean(-1)


def _count_both(columns: sp.csc_array, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """How many documents have both words of each pair: a word's documents are a string of bits."""
    bits = np.zeros((columns.shape[1], -(-columns.shape[0] // 64)), np.uint64)
    word = np.repeat(np.arange(columns.shape[1]), np.diff(columns.indptr))
    block, bit = np.divmod(columns.indices, 64)
    np.add.at(bits.ravel(), word * bits.shape[1] + block, np.uint64(1) << bit.astype(np.uint64))
    step = max(2**16 // bits.shape[1], 1)
    chunks = (bits[a[i : i + step]] & bits[b[i : i + step]] for i in range(0, len(a), step))
    return np.concatenate([np.bitwise_count(chunk).sum(1) for chunk in chunks])


def windowed_npmi(
    texts: list[list[str]], word_lists: Sequence[Sequence[str]], top: int = 10
) -> float | None:
    """gensim's `c_npmi`, with its window of 10 tokens, as papers quote it.

    Each list gives its first `top` words that occur in the texts: gensim scores any other as
    infinite. None when no list has two such words.
    """
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    dictionary = Dictionary(texts)
    topics = [[word for word in words if word in dictionary.token2id][:top] for words in word_lists]
    topics = [words for words in topics if len(words) > 1]
    if not topics:
        return None
    model = CoherenceModel(
        topics=topics, texts=texts, dictionary=dictionary, coherence="c_npmi", topn=top, processes=1
    )
    return float(model.get_coherence())
