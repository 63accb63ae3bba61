"""Three measures of a corpus, by which one set of defaults suits posts and books alike."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from vadtm.data.corpus import Corpus
from vadtm.model.settings import VadtmSettings

SAMPLE = 50_000  # passages
TOPICAL_WORDS = 6.5  # distinct words that an average passage needs for its topics
WIDE_SLICES = 24  # cutting time finer than this gives the topics no more room to drift
CLEAR_AGREEMENT = 0.7  # from here on, the topics get all the drift that the settings allow
LEAST_DRIFT = 0.08


class Traits(NamedTuple):
    brevity: float  # near 0 for long passages, and 1 where they have no word to spare
    width: float  # of a slice, from 0 to 1
    drift: float  # the part of the allowed drift that the corpus bears out

    @classmethod
    def of(cls, corpus: Corpus, settings: VadtmSettings) -> Self:
        rows = np.random.default_rng(0).permutation(corpus.training_passages)[:SAMPLE]
        counts, slices = corpus.counts[rows], len(corpus.slices)
        width = min(WIDE_SLICES / slices, 1)
        periods = (width * corpus.passage_slices[rows]).astype(int)
        drift = agreement(counts, periods) / CLEAR_AGREEMENT if settings.fit_drift else 1
        brevity = TOPICAL_WORDS * len(rows) / counts.nnz
        return cls(min(brevity, 1), width, min(max(drift, LEAST_DRIFT), 1))


def agreement(counts: sp.csr_array, periods: np.ndarray) -> float:
    """How well two halves of the rows agree on which words set each period apart.

    It is a correlation: near 0 where what looks like change is only the luck of the documents.
    """
    shape = periods.max() + 1, 2, counts.shape[1]
    groups = np.repeat(2 * periods + np.arange(len(periods)) % 2, np.diff(counts.indptr))
    seen = np.bincount(groups * shape[2] + counts.indices, minlength=np.prod(shape)).reshape(shape)
    expected = seen.sum(2, keepdims=True) * seen.sum(0) / seen.sum((0, 2)).clip(1)[:, None]
    surprise = (seen - expected) / np.sqrt(expected + 1)  # (periods, halves, V)
    return float(2 * surprise.prod(1).sum() / (np.square(surprise).sum() + 1e-9))
