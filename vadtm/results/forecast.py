"""Each topic's share in the slices to come.

A topic's share is a level that wanders, seen through the noise of a slice's documents. A Kalman
filter finds the level, and the model's dynamics say which way it is expected to move. All this
happens on the arcsine scale, where a mean's noise does not depend on its size.
"""

from __future__ import annotations

from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtr, softmax

from vadtm.errors import VadtmError
from vadtm.results.moments import Moments
from vadtm.results.tables import long_table

if TYPE_CHECKING:
    import pandas as pd

    from vadtm.estimator import VADTM

MIN_SLICES, MAX_STEPS = 3, 500
MEMORY = 0.9  # what a step's evidence about a topic's pace is still worth one slice later
LOG_PACES = np.linspace(-14, 3, 52)  # the variances of a step to consider, relative to the share
PACE_SPREAD = 1.2  # the standard deviation of the log pace between topics


class Outlook(NamedTuple):
    """(steps, topics) three times."""

    share: np.ndarray
    low: np.ndarray
    high: np.ndarray


def forecast(model: VADTM, num_slices: int) -> pd.DataFrame:
    if not isinstance(num_slices, Integral) or not 1 <= num_slices <= MAX_STEPS:
        raise VadtmError(f"forecast takes a number of slices from 1 to {MAX_STEPS}.")
    if len(model.slices) < MIN_SLICES:
        raise VadtmError(
            f"A forecast needs at least {MIN_SLICES} slices to tell how fast topics move, and this "
            f"model has {len(model.slices)}. Use narrower data.slices."
        )
    timeline, moments = model.corpus.timeline, model.evidence.by_slice
    moves = _expected_moves(model, moments.mean, num_slices)
    outlook = extrapolate(moments, timeline.gaps, moves)
    topics, steps = np.divmod(np.arange(outlook.share.size), num_slices)
    return long_table(
        model,
        topics,
        None,
        step=steps + 1,
        period=np.array(timeline.future_labels(num_slices))[steps],
        **{name: values.T.ravel() for name, values in outlook._asdict().items()},
    )


def _expected_moves(model: VADTM, shares: np.ndarray, count: int) -> np.ndarray:
    """(slices - 1 + count, topics): the expected change of log share after each slice."""
    settings = model.about["model"]
    if settings["name"] != "vadtm" or settings["dynamics"]["_target_"] == "vadtm.parts.Walk":
        return np.zeros((len(shares) - 1 + count, shares.shape[1]))
    prior = model.network.prior
    gaps = prior.alpha.new_tensor(model.corpus.timeline.gaps)
    steps = prior.expected_steps(gaps, count).double().numpy()
    if not np.isfinite(steps).all():
        raise VadtmError("model.dynamics gave steps that are not numbers, so there is no forecast.")
    # α is a mean of logs and not the log of a mean: the past shows how far each moves the other.
    changes = np.diff([prior.alpha.numpy(), np.log(shares + 1e-9)], axis=1)
    weight = np.minimum(shares[:-1], shares[1:])
    of_alpha, of_share = changes - changes.mean(2, keepdims=True)
    return steps * np.sum(weight * of_alpha * of_share) / (np.sum(weight * of_alpha**2) + 1e-12)


def extrapolate(moments: Moments, gaps: np.ndarray, moves: np.ndarray) -> Outlook:
    """Go on from the slices of `moments` for as many steps as `moves` has rows to spare."""
    sizes, seen = moments.size[:, 0], _angle(moments.mean)
    dispersion = moments.dispersion
    if np.sum(sizes - 1) < 5:  # hardly a slice has two documents, so neighbours show the noise
        dispersion = 2 * np.mean(np.diff(seen, axis=0) ** 2, axis=0)
        dispersion = np.maximum(dispersion, dispersion.mean())
    noise = (dispersion + 1e-9) / (4 * np.maximum(sizes, 1e-6)[:, None])  # (T, K)

    # One filter for each pace and topic: (paces, K).
    paces = np.exp(LOG_PACES)[:, None]
    level, variance = seen[0] + 0 * paces, noise[0] + 0 * paces
    log_likelihood, surprises = np.zeros_like(level), []
    for t, gap in enumerate(gaps, start=1):
        level = _moved(level, moves[t - 1])
        variance = variance + gap * paces * _room(level, seen[t])
        error, total = seen[t] - level, variance + noise[t]
        log_likelihood = MEMORY * log_likelihood - (np.log(total) + error**2 / total) / 2
        surprises.append(error / np.sqrt(total))
        level, variance = level + variance / total * error, variance * noise[t] / total
    belief = _weigh_paces(log_likelihood)

    # Where surprises come in runs, as in a trend, errors add up faster than a walk's would.
    recent = (np.array(surprises[-20:]) * belief).sum(1).clip(-3, 3)
    run = np.clip(np.sum(recent[1:] * recent[:-1]) / (np.sum(recent**2) + 1e-12), 0, 0.9)
    ahead = np.cumsum(moves[len(gaps) :], axis=0)  # (steps, K)
    lags = np.cumsum(run ** np.arange(len(ahead)))
    growth = np.cumsum(2 * lags - 1)[:, None, None]

    centres = _moved(level, ahead[:, None])  # (steps, paces, K)
    spread = variance + growth * paces * _room(level, centres) + np.median(noise[-3:], axis=0)
    share = np.sin((centres * belief).sum(1)) ** 2
    share /= share.sum(1, keepdims=True)
    low, high = (np.sin(_quantile(p, belief, centres, spread)) ** 2 for p in (0.025, 0.975))
    if share.shape[1] == 1:
        return Outlook(share, share, share)  # the only topic is all of every document
    return Outlook(share, np.minimum(low, share), np.maximum(high, share))


def _angle(share: np.ndarray) -> np.ndarray:
    return np.arcsin(np.sqrt(share.clip(0, 1)))


def _moved(level: np.ndarray, move: np.ndarray) -> np.ndarray:
    """The levels after their log shares have moved. The shares' sum stays as it is."""
    share = np.sin(level) ** 2 + 1e-12
    return _angle(softmax(np.log(share) + move, axis=-1) * share.sum(-1, keepdims=True))


def _room(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """A topic's steps grow with its size: this is share × (1 − share), half-way."""
    return np.sin(start + end) ** 2 / 4 + 1e-4


def _weigh_paces(log_likelihood: np.ndarray) -> np.ndarray:
    """(paces, K) posterior weights. Topics' paces scatter around one that all of them inform."""
    log_prior = -(((LOG_PACES[:, None] - LOG_PACES) / PACE_SPREAD) ** 2) / 2
    log_prior -= logsumexp(log_prior, axis=1, keepdims=True)
    joint = log_prior[:, :, None] + log_likelihood  # (common paces, paces, K)
    # Flat in the standard deviation, so that little evidence is not taken for no movement.
    common = softmax(logsumexp(joint, axis=1).sum(1) + LOG_PACES / 2)
    return np.tensordot(common, softmax(joint, axis=1), 1)


def _quantile(
    p: float, weights: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """(steps, K): a quantile of a mixture of normals over axis 1, by bisection of [0, π/2]."""
    point, deviations = np.full_like(means[:, :1], np.pi / 4), np.sqrt(variances)
    for halving in range(3, 27):
        below = (weights * ndtr((point - means) / deviations)).sum(1, keepdims=True)
        point += np.sign(p - below) * np.pi / 2**halving
    return point[:, 0]
