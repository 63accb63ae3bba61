"""The corpora that the benchmarks run on: files, count archives, and planted topics."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from vadtm import VADTM, Corpus


def load(path: Path | None) -> Corpus:
    """Any file that vadtm reads, with a tenth held out; by default the State of the Union.

    An .npz holds a CSR matrix (`data`, `indices`, `indptr`, `shape`), each row's slice `t`, a mask
    `test` of held-out rows, and `vocab`.
    """
    if path is None or path.suffix != ".npz":
        return Corpus.read(path, test=0.1)
    with np.load(path) as z:
        counts = sp.csr_array((z["data"], z["indices"], z["indptr"]), tuple(z["shape"]))
        return Corpus.from_counts(counts, z["t"], z["vocab"], test=z["test"])


class Planted(NamedTuple):
    corpus: Corpus
    topic_word: np.ndarray  # (T, K, V)
    present: np.ndarray  # (T, K)


def plant(common: float, topics: int = 20, words: int = 3000, slices: int = 10) -> Planted:
    """Topics that drift, with one born late and one that breaks halfway.

    A share `common` of all tokens comes from 150 words that belong to no topic.
    """
    rng = np.random.default_rng(1)
    beta = np.log(rng.gamma(0.03, 1, (topics, words)) + 1e-5)
    beta[:, :150] = -14
    beta = beta + rng.normal(0, 0.3, (slices, topics, words)).cumsum(0)
    half, ranked = slices // 2, np.argsort(-beta[slices // 2, 1])
    beta[half:, 1, rng.integers(150, words, 8)] = beta[half, 1, ranked[4]]
    beta[half:, 1, ranked[:40:2]] -= 4
    phi = np.exp(beta) / np.exp(beta).sum(2, keepdims=True)
    background = np.pad(1 / np.arange(2, 152), (0, words - 150))
    weights = np.exp(rng.normal(0, 0.4, topics) + rng.normal(0, 0.15, (slices, topics)).cumsum(0))
    weights[: 7 * slices // 10, 0] = 0

    blocks = []
    for t in range(slices):
        theta = rng.dirichlet(2 * weights[t] / weights[t].sum(), 1000)
        p = (1 - common) * theta @ phi[t] + common * background / background.sum()
        blocks.append(sp.csr_array(rng.multinomial(rng.poisson(100, 1000), p)))
    times = np.repeat(np.arange(slices), 1000)
    corpus = Corpus.from_counts(sp.vstack(blocks), times, map(str, range(words)), test=0.1)
    return Planted(corpus, phi, weights > 0)


def sample(model: VADTM, size: int, test: int = 0) -> Corpus:
    """New documents from a model, with the lengths, slices and shares of its own, perturbed."""
    rng, source, share = np.random.default_rng(0), model.corpus, model.background_share
    like = rng.integers(source.counts.shape[0], size=size)
    like = like[np.argsort(source.passage_slices[like], kind="stable")]
    slices, lengths = source.passage_slices[like], source.counts.sum(1).astype(int)[like]
    blocks = []
    for t, phi in enumerate(model.components):
        rows = np.flatnonzero(slices == t)
        theta = rng.gamma(30 * model.passage_topic[like[rows]]) + 1e-12
        mix = np.c_[(1 - share) * theta / theta.sum(1, keepdims=True), np.full(len(rows), share)]
        drawn = rng.multinomial(lengths[rows], mix)  # (rows, C)
        documents = np.concatenate([np.repeat(np.arange(len(rows)), n) for n in drawn.T])
        edges = phi.T.cumsum(1, dtype=float)
        words = [
            e.searchsorted(e[-1] * rng.random(n)) for e, n in zip(edges, drawn.sum(0), strict=True)
        ]
        places = documents.astype(np.int32), np.concatenate(words).astype(np.int32)
        blocks.append(sp.csr_array((np.ones(len(documents), "f4"), places), (len(rows), len(phi))))
    held_out = rng.permutation(size) < test
    return Corpus.from_counts(sp.vstack(blocks), slices, model.vocabulary, test=held_out)
