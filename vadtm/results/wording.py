"""How far a topic's wording moves between two spans of slices, beside what chance would do."""

from __future__ import annotations

import numpy as np

from vadtm.results.documents import normalise, sum_by
from vadtm.results.evidence import Evidence
from vadtm.results.moments import Moments, window_sums
from vadtm.results.words import largest

NUM_WORDS = 400  # a topic's commonest words hold nearly all the evidence
NUM_LEADING = 100  # of those, the words that are also tested one by one
FEWEST_DOCUMENTS = 4  # on each side, counted by their weight in the topic


class Wording:
    """One topic's own word counts, summed by slice in ways that keep each document's scatter."""

    def __init__(self, evidence: Evidence, topic: int) -> None:
        rows, counts = evidence.topic_counts(topic)
        totals = counts.sum(axis=0)
        words = largest(totals, NUM_WORDS)
        self.words = words[words >= 0]
        counts = counts[:, self.words]
        # Between Euclid's distance, which sees only top words, and χ², which rare words swamp.
        self.stretch = (normalise(totals[self.words]) + 1 / NUM_WORDS) ** -0.5
        weights, slices = counts.sum(axis=1), evidence.row_slices[rows]
        by_slice = sum_by(slices, evidence.num_slices)
        self.has_word = evidence.has_word[:, self.words]
        self.counts = (by_slice @ counts).toarray()  # (T, words)
        self.weighted = (sum_by(slices, evidence.num_slices, weights) @ counts).toarray()
        self.squares = by_slice @ (counts.power(2) @ self.stretch**2)  # (T,)
        self.weight_squares = by_slice @ weights**2
        proportions = counts[:, :NUM_LEADING] / np.maximum(weights, 1e-20)[:, None]
        self.leading = Moments.of(proportions.tocsr(), slices, evidence.num_slices)

    def _span(self, starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each span's mean wording, the scatter of one document, and its effective documents."""
        counts = window_sums(self.counts, starts, stops)
        weight = counts.sum(axis=1)
        weight_squares = np.maximum(window_sums(self.weight_squares, starts, stops), 1e-20)
        mean = normalise(counts) * self.stretch
        scatter = (
            window_sums(self.squares, starts, stops)
            - 2 * (mean * window_sums(self.weighted, starts, stops)) @ self.stretch
            + weight_squares * np.square(mean).sum(axis=1)
        )
        size = np.maximum(weight**2 / weight_squares, 1.001)
        return mean, np.maximum(scatter, 0) / weight_squares * size / (size - 1), size

    def distances(self, starts: np.ndarray, cuts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """(2, cuts): squared distances across each cut, and their mean under sampling noise alone.

        Both are NaN where a side has too few documents to test.
        """
        (a, scatter_a, n_a), (b, scatter_b, n_b) = self._span(starts, cuts), self._span(cuts, stops)
        pooled = (scatter_a * (n_a - 1) + scatter_b * (n_b - 1)) / (n_a + n_b - 2)
        noise = np.maximum(scatter_a / n_a + scatter_b / n_b, pooled / n_a + pooled / n_b)
        both = np.array([np.square(a - b).sum(axis=1), noise]) + 1e-6
        return np.where(np.minimum(n_a, n_b) >= FEWEST_DOCUMENTS, both, np.nan)

    def came_and_went(self, before: np.ndarray, after: np.ndarray, cut: int) -> list[np.ndarray]:
        """The words whose rate most rose and most fell, by half or more, across a cut."""
        gain = (after - before) * self.stretch
        clear = np.abs(gain) >= 0.15 * np.abs(gain).max(initial=0)
        came = gain * (clear & (after > 1.5 * before) & self.has_word[cut])
        went = -gain * (clear & (before > 1.5 * after) & self.has_word[cut - 1])
        ranked = (np.argsort(-scores, kind="stable")[:6] for scores in (came, went))
        return [self.words[best[s[best] > 0]] for best, s in zip(ranked, (came, went), strict=True)]
