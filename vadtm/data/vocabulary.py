"""Which words stay, and how counts move from one vocabulary to another."""

from typing import Any

import numpy as np
from scipy import sparse

from vadtm.data.settings import DataSettings
from vadtm.errors import VadtmError

SMALL = 100  # with fewer passages or words, a word that is everywhere may still be a topic's


def canonical(counts: Any) -> sparse.csr_array:
    """Sorted int32 indices, float32 counts, no duplicates or zeros. May change its argument."""
    counts = sparse.csr_array(counts, dtype=np.float32)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    if counts.nnz >= 2**31:
        raise VadtmError("A corpus holds at most 2 billion counts. Train on a sample.")
    counts.indices = counts.indices.astype(np.int32, copy=False)
    counts.indptr = counts.indptr.astype(np.int32, copy=False)
    return counts


def look_up(keys: list[str], known: list[str]) -> np.ndarray:
    """Each key's place among the known ones, or -1."""
    places = {key: place for place, key in enumerate(known)}
    return np.array([places.get(key, -1) for key in keys], dtype=np.int32)


def project(counts: sparse.csr_array, keys: list[str], known: list[str]) -> sparse.csr_array:
    """Move each column to its key's place among the known ones; equal keys add up."""
    places = look_up(keys, known)
    found = np.flatnonzero(places >= 0).astype(np.int32)
    moves = (np.ones(len(found), dtype=np.float32), (found, places[found]))
    return canonical(counts @ sparse.csr_array(moves, shape=(len(keys), len(known))))


def choose_words(
    counts: sparse.csr_array, slices: np.ndarray, words: list[str], settings: DataSettings
) -> np.ndarray:
    """The columns that pass the frequency cuts, commonest first. Slice -1 has no say."""
    total = int(np.sum(slices >= 0))
    frequency, peak = np.zeros(len(words), dtype=np.int64), np.zeros(len(words))
    for index in np.unique(slices[slices >= 0]):
        within = counts[slices == index]
        found = np.bincount(within.indices, minlength=len(words))
        frequency += found
        # The cap ranks a word by its best slice, so a new word competes with the old on equal
        # terms. Two sightings are discounted, or thin slices would fill the list with chance.
        peak = np.maximum(peak, (found - 2) / within.shape[0])
    least = settings.min_documents or (1, 2, 3, 5)[np.digitize(total, [50, 1_000, 5_000])]
    is_small = min(total, int(np.sum(frequency >= least))) < SMALL
    most = total * (settings.max_share or (1 if is_small else 0.7))
    protected = (look_up(words, settings.protected) >= 0) & (frequency > 0)
    passed = np.flatnonzero((frequency >= least) & (frequency <= most) | protected)
    merit = np.where(protected, np.inf, np.maximum(peak, frequency / max(total, 1)))
    kept = sorted(passed, key=lambda word: (-merit[word], words[word]))[: settings.max_words]
    return np.array(sorted(kept, key=lambda word: (-frequency[word], words[word])), dtype=int)
