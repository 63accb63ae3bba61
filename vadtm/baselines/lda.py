"""Static LDA by collapsed Gibbs sampling (Griffiths and Steyvers 2004), from tomotopy."""

import warnings

import numpy as np
import scipy.sparse as sp

from vadtm.errors import VadtmError
from vadtm.model.catalog import LdaSettings


def fit_lda(counts: sp.csr_array, settings: LdaSettings, seed: int, threads: int) -> np.ndarray:
    """(1, V, K). The same seed and number of threads give the same topics."""
    try:
        import tomotopy
    except ImportError:
        raise VadtmError("model=lda needs tomotopy: pip install tomotopy.") from None
    if (counts.data % 1).any():
        raise VadtmError("model=lda samples single tokens, so the counts must be whole numbers.")
    model = tomotopy.LDAModel(
        k=settings.num_topics, alpha=settings.concentration, eta=settings.smoothing, seed=seed
    )
    tokens = np.repeat(counts.indices, counts.data.astype(int))
    for document in np.split(tokens, counts.sum(1).astype(int).cumsum()[:-1]):
        model.add_doc(list(map(str, document.tolist())))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The training result may differ")  # with other threads
        model.train(
            settings.sweeps,
            workers=threads,
            parallel=tomotopy.ParallelScheme.PARTITION,
            callback=lambda *_: None,  # Python sees Ctrl-C only while it runs
        )
    # tomotopy has its own order of words, and lacks those that no training document has.
    weights = np.full((counts.shape[1], settings.num_topics), settings.smoothing)
    weights[list(map(int, model.used_vocabs))] = np.transpose(
        [model.get_topic_word_dist(k, normalize=False) for k in range(settings.num_topics)]
    )
    return (weights / weights.sum(0))[None]
