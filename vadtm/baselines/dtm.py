"""Blei and Lafferty's (2006) dynamic topic model, by gensim's mean-field LdaSeqModel."""

import logging

import numpy as np
import scipy.sparse as sp
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaSeqModel
from scipy.special import softmax

from vadtm.model.catalog import DtmSettings

log = logging.getLogger(__name__)


def fit_dtm(
    counts: sp.csr_array, slices: np.ndarray, num_slices: int, settings: DtmSettings, seed: int
) -> np.ndarray:
    """(T, V, K). gensim takes the slices to be evenly spaced."""
    log.warning(
        "model=dtm is very slow: a quarter of an hour for 1,500 abstracts and 10 topics, and many "
        "hours for ten times as much. It keeps no checkpoints. model.iterations bounds the time."
    )
    documents, sizes = [], []
    for t in range(num_slices):
        # gensim trains each slice's first document in the slice before, and cannot pass over an
        # empty slice. An empty first document cures both.
        bags: list[list[tuple[int, float]]] = [
            [],
            *Sparse2Corpus(sp.csc_matrix(counts[slices == t].T, dtype=float)),
        ]
        documents += bags
        sizes.append(len(bags))
    with np.errstate(divide="ignore", invalid="ignore"):  # its test of convergence starts at x/0
        model = LdaSeqModel(
            documents,
            sizes,
            id2word={word: str(word) for word in range(counts.shape[1])},
            alphas=settings.concentration,
            num_topics=settings.num_topics,
            chain_variance=settings.drift_variance,
            passes=settings.start_passes,
            random_state=seed,
            em_min_iter=min(6, settings.iterations),
            em_max_iter=settings.iterations - 1,  # it counts from 0
        )
    return softmax(np.array([chain.e_log_prob for chain in model.topic_chains]).T, axis=1)
