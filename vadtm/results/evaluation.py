"""Scores of any model's topics on a corpus. docs/evaluation.md defines each one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import sparse

from vadtm.errors import VadtmError
from vadtm.metrics.coherence import npmi
from vadtm.results.storage import without_repeats

if TYPE_CHECKING:
    from vadtm.data.corpus import Corpus

USAGE_PASSAGES = 2_000  # enough to tell how much each slice uses each topic
BLOCK_CELLS = 2**18  # documents × words × topics at a time, to stay in the processor's cache


class Completion(NamedTuple):
    log_prob: float  # of the scored tokens
    tokens: float
    usage: np.ndarray  # (slices, components) the seen tokens that each explains


def evaluate(
    corpus: Corpus, topic_word: Any, background: Any = None, *, windowed: bool = True
) -> dict[str, float]:
    """Score `topic_word`, (slices, topics, words) or (topics, words), in the corpus's order.

    `background`, (slices, words) or (words,), counts in perplexity and is not a topic. Perplexity
    and drift gain need test documents. `slice_c_v` and `ttq` need the corpus's text and take
    longest: `windowed=False` skips them.
    """
    num_slices, num_words = len(corpus.slices), len(corpus.vocabulary)
    topics = _checked("topics", topic_word, (num_slices, None, num_words))
    parts = [topics]
    if background is not None:
        parts.append(_checked("background", background, (num_slices, num_words))[:, None])
    top = np.stack([_top_words(phi, 25) for phi in without_repeats(topics)])
    top = np.broadcast_to(top, (num_slices, *top.shape[1:]))

    slices, presence = corpus.passage_slices, corpus.counts.astype(bool)
    coherence = npmi(presence.tocsc(), top[..., :10]).mean()
    diversity = np.mean([len(np.unique(words)) / words.size for words in top])
    scores = {"npmi": coherence, "diversity": diversity, "quality": coherence * diversity}

    test = np.flatnonzero(corpus.test_rows[corpus.passage_rows])
    completed = _complete(corpus, test, parts)
    usage = completed.usage[:, : topics.shape[1]]
    if not usage.any(axis=1).all():  # the test documents do not speak for every slice
        sample = np.argsort(slices, kind="stable")[:: len(slices) // USAGE_PASSAGES + 1]
        usage = _complete(corpus, sample, parts).usage[:, : topics.shape[1]]
    in_slice = [npmi(presence[slices == t].tocsc(), top[t, :, :10]) for t in range(num_slices)]
    scores["slice_npmi"] = np.average(in_slice, weights=usage + 1e-12)

    if completed.tokens:
        frozen = _complete(corpus, test, [part.mean(0, keepdims=True) for part in parts])
        scores["perplexity"] = np.exp(-completed.log_prob / completed.tokens)
        scores["drift_gain"] = -np.expm1((frozen.log_prob - completed.log_prob) / completed.tokens)
    if windowed and corpus.documents is not None:
        from vadtm.results.windows import windowed_scores

        scores |= windowed_scores(corpus, top)
    return {name: float(score) for name, score in scores.items()}


def _checked(name: str, values: Any, shape: tuple[int | None, ...]) -> np.ndarray:
    """`values` in `shape`, where None is any size. Without a slices axis, they serve them all."""
    array = np.asarray(values)
    given = array.shape
    if array.ndim == len(shape) - 1:
        array = np.broadcast_to(array, (shape[0] or 1, *given))
    sizes = zip(array.shape, shape, strict=False)
    if array.ndim != len(shape) or not all(has and has == (wants or has) for has, wants in sizes):
        wanted = ", ".join(str(size or "topics") for size in shape[1:])
        raise VadtmError(
            f"The {name} array has shape {given}, but the corpus has {shape[0]} slices and "
            f"{shape[-1]} words. Give ({shape[0]}, {wanted}), or ({wanted}) for all slices, "
            "with the words in the order of the corpus's vocabulary."
        )
    distinct = without_repeats(array)
    if array.dtype.kind not in "fiu" or not (
        distinct.min() >= 0 and np.allclose(distinct.sum(-1, dtype=float), 1, atol=0.01)
    ):
        raise VadtmError(
            f"Each row of the {name} array must hold probabilities: none negative or NaN, with a "
            "sum of 1. Divide counts by their sum, or apply softmax to logits."
        )
    return array


def _top_words(phi: np.ndarray, size: int) -> np.ndarray:
    """(topics, words) → (topics, size), best first. Of equals, the earlier word wins."""
    phi, size = np.ascontiguousarray(phi, float), min(size, phi.shape[1])
    topics, words = np.nonzero(phi >= np.partition(phi, -size)[:, -size, None])
    ranked = words[np.lexsort((-phi[topics, words], topics))]
    return ranked[np.searchsorted(topics, np.arange(len(phi)))[:, None] + np.arange(size)]


def _complete(corpus: Corpus, passages: np.ndarray, parts: list[np.ndarray]) -> Completion:
    """Fit each passage's mixture on a random half of its tokens, and score the other half.

    Every model gets the same fit: 30 steps of EM, smoothed by 5 tokens spread like the mean
    mixture, which is itself found by doing this four times.
    """
    counts, slices = corpus.counts[passages], corpus.passage_slices[passages]
    whole, fraction = np.divmod(counts.data, 1)
    seen = (np.random.default_rng(0).binomial(whole.astype(int), 0.5) + fraction / 2).astype("f4")
    size = sum(part.shape[1] for part in parts)
    mean = np.full(size, 1 / size, np.float32)
    # The mean mixture needs only the words that were seen, which are fewer.
    seen_counts = sparse.csr_array((seen, counts.indices, counts.indptr), counts.shape, copy=True)
    scored_counts = counts - seen_counts
    seen_counts.eliminate_zeros()
    for is_last in (False, False, False, True):
        log_prob, usage = 0.0, np.zeros((len(corpus.slices), size))
        for t in np.unique(slices):
            table = np.concatenate([part[t % len(part)].T for part in parts], 1, dtype=np.float32)
            table = np.ascontiguousarray(table) * (1 - 1e-4) + 1e-4 / len(table)  # (V, C)
            for rows in _blocks(np.flatnonzero(slices == t), seen_counts, size):
                phi, weights = _padded(seen_counts, rows, table)  # (B, N, C) and (B, N)
                mix = np.broadcast_to(mean, (len(rows), size))
                for _ in range(30):
                    tokens = mix * (weights[:, None] / (phi @ mix[..., None]).mT @ phi)[:, 0]
                    mix = (tokens + 5 * mean) / (tokens.sum(1, keepdims=True) + 5)
                usage[t] += tokens.sum(0)
                if is_last:
                    phi, weights = _padded(scored_counts, rows, table)
                    log_prob += np.sum(weights * np.log(phi @ mix[..., None])[..., 0], dtype=float)
        mean = ((usage.sum(0) + 1) / (usage.sum() + size)).astype(np.float32)
    return Completion(log_prob, scored_counts.data.sum(dtype=float), usage)


def _blocks(rows: np.ndarray, counts: sparse.csr_array, size: int) -> list[np.ndarray]:
    """Groups of rows of about one length, so that padding wastes little."""
    lengths = counts.indptr[rows + 1] - counts.indptr[rows]
    order = np.argsort(lengths, kind="stable")
    block = np.cumsum(lengths[order], dtype=np.int64) * size // BLOCK_CELLS
    return np.split(rows[order], np.flatnonzero(np.diff(block)) + 1)


def _padded(
    counts: sparse.csr_array, rows: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's words' lines of `table`, and their counts, padded with counts of zero."""
    starts, lengths = counts.indptr[rows], counts.indptr[rows + 1] - counts.indptr[rows]
    filled = np.arange(lengths.max()) < lengths[:, None]
    places = np.where(filled, starts[:, None] + np.arange(lengths.max()), 0)
    return table[counts.indices[places]], counts.data[places] * filled
