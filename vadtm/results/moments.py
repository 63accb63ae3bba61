"""Means of documents' shares by group, and tests between groups. A document is one observation."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import stdtr

from vadtm.results.documents import sum_by

FALSE_DISCOVERY_RATE = 0.05


class Moments(NamedTuple):
    """Sums over each group's documents: (groups, 1), then (groups, topics) twice."""

    size: np.ndarray
    total: np.ndarray
    squares: np.ndarray

    @classmethod
    def of(cls, shares: Any, groups: np.ndarray, num_groups: int) -> Moments:
        """From (documents, topics) shares, dense or sparse. Group -1 is left out."""
        by_group, shares = sum_by(groups, num_groups), shares.astype(np.float64)
        size = np.diff(by_group.indptr)[:, None].astype(np.float64)
        sums = by_group @ shares, by_group @ shares**2
        return cls(size, *(s.toarray() if sparse.issparse(s) else s for s in sums))

    def between(self, starts: np.ndarray, stops: np.ndarray) -> Moments:
        return Moments(*(window_sums(sums, starts, stops) for sums in self))

    @property
    def mean(self) -> np.ndarray:
        return self.total / np.maximum(self.size, 1)

    @property
    def scatter(self) -> np.ndarray:
        return np.maximum(self.squares - self.total * self.mean, 0)

    @property
    def noise(self) -> np.ndarray:
        """The variance of the mean."""
        return self.scatter / np.maximum(self.size * (self.size - 1), 1)

    @property
    def dispersion(self) -> np.ndarray:
        """(topics,): the variance within groups, as a part of what a yes or no would have."""
        most = self.total * (1 - self.mean) * (1 - 1 / np.maximum(self.size, 1))
        return (self.scatter.sum(axis=0) + 1e-9) / (most.sum(axis=0).clip(0) + 1e-9)


def window_sums(values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Sums of `values[start:stop]` for each start and stop."""
    running = np.concatenate([np.zeros_like(values[:1]), values]).cumsum(axis=0, dtype=np.float64)
    return running[stops] - running[starts]


def difference_noise(a: Moments, b: Moments) -> tuple[np.ndarray, np.ndarray]:
    """The variance of the difference of two means, and its degrees of freedom.

    Shares are skewed: a few documents hold most of a topic. Welch's variance is too small when a
    thin group happens to have none of them, and the pooled one when it happens to have one, so
    this is the larger of the two. Under two documents a side, it is infinite.
    """
    sizes = np.maximum(a.size, 2), np.maximum(b.size, 2)
    pooled = (a.scatter + b.scatter) / (sizes[0] + sizes[1] - 2)
    parts = [np.maximum(m.noise, pooled / n) + 1e-12 for m, n in zip((a, b), sizes, strict=True)]
    variance = np.maximum(a.noise + b.noise, pooled / sizes[0] + pooled / sizes[1]) + 1e-12
    freedom = np.add(*parts) ** 2 / (
        parts[0] ** 2 / (sizes[0] - 1) + parts[1] ** 2 / (sizes[1] - 1)
    )
    return np.where(np.minimum(a.size, b.size) < 2, np.inf, variance), freedom


def p_above(a: Moments, b: Moments, factor: float = 1.0) -> np.ndarray:
    """One-sided p-values for `a`'s mean being more than `factor` times `b`'s."""
    b = Moments(b.size, b.total * factor, b.squares * factor**2)
    variance, freedom = difference_noise(a, b)
    return stdtr(freedom, (b.mean - a.mean) / np.sqrt(variance))


def discoveries(p_values: np.ndarray, num_tests: int) -> np.ndarray:
    """Which p-values pass Benjamini and Hochberg's rule. Tests not listed count as p = 1."""
    ranked = np.sort(p_values, axis=None)
    passed = ranked[ranked <= FALSE_DISCOVERY_RATE * np.arange(1, ranked.size + 1) / num_tests]
    return p_values <= passed.max(initial=-1)
