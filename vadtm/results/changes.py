"""What stands out from sampling noise and ordinary drift: births, ends, jumps and breaks.

A cut is the boundary before a slice. Each test compares the documents on its two sides, in
windows of 1, 3, 9... slices, so that thin slices lend each other documents. Ordinary drift is what
the corpus's median step shows beyond sampling noise, or halfway to a restless topic's own.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr

from vadtm.results.documents import normalise, slice_labels
from vadtm.results.moments import (
    FALSE_DISCOVERY_RATE,
    Moments,
    difference_noise,
    discoveries,
    p_above,
    window_sums,
)
from vadtm.results.tables import long_table
from vadtm.results.wording import Wording
from vadtm.results.words import spell

if TYPE_CHECKING:
    import pandas as pd

    from vadtm.results.result import Result

ENOUGH_DOCUMENTS = 300  # windows widen until they hold this many
MEDIAN_CHI_SQUARED = 0.455
LEAST_SPREAD = 0.33  # of the log of a wording's distance, about that of χ² with 20 degrees
LEADING_WORD = 0.01  # the share of a topic that makes one word's jump a break
FEWEST_STEPS = 5  # to measure a topic's own drift
RECORD = [
    *[("moved", float), ("p_value", float), ("kind", object)],
    *[(name, int) for name in ("topic", "start", "cut", "stop")],
    *[("size", float), ("before", float), ("after", float), ("came", object), ("went", object)],
]


class Change(NamedTuple):
    """Slices `start` up to `cut` differ from `cut` up to `stop`."""

    p_value: float
    kind: str
    topic: int
    start: int
    cut: int
    stop: int

    def repeats(self, other: Change) -> bool:
        return self.topic == other.topic and self.start < other.cut < self.stop


class Windows(NamedTuple):
    """For every cut at one width: (cuts,) each. `gaps` is the time crossed, in usual steps."""

    starts: np.ndarray
    cuts: np.ndarray
    stops: np.ndarray
    gaps: np.ndarray
    width: int

    def changes(self, kind: str, p_values: np.ndarray) -> Iterator[Change]:
        for i, topic in zip(*np.nonzero(p_values <= FALSE_DISCOVERY_RATE), strict=True):
            yield Change(
                p_values[i, topic], kind, topic, self.starts[i], self.cuts[i], self.stops[i]
            )


def all_windows(sizes: np.ndarray, positions: np.ndarray) -> Iterator[Windows]:
    filled = np.flatnonzero(sizes)  # a slice with no documents is stepped over
    steps, width = np.arange(1, len(filled)), 1
    while len(steps):
        starts, cuts = filled[np.maximum(steps - width, 0)], filled[steps]
        stops = filled[np.minimum(steps + width, len(filled)) - 1] + 1
        gaps = window_sums(positions, cuts, stops) / (stops - cuts)
        gaps -= window_sums(positions, starts, cuts) / (cuts - starts)
        yield Windows(starts, cuts, stops, np.maximum(gaps / np.median(gaps), 1), width)
        enough = width > 1 and width * np.median(sizes[filled]) >= ENOUGH_DOCUMENTS
        width *= 3
        if enough or 3 * width > len(filled):
            return


def ordinary_drift(excess: np.ndarray) -> np.ndarray:
    """(K,) from (cuts, K), which holds each step's size beyond its noise, or NaN for no test."""
    tested = np.isfinite(excess)
    overall = max(np.median(excess[tested]), 0) if tested.any() else 0
    ranked, counts = np.sort(np.where(tested, excess, np.inf), axis=0), tested.sum(axis=0)
    own = np.where(counts >= FEWEST_STEPS, ranked[counts // 2, np.arange(len(counts))], 0)
    return np.maximum(overall, (overall + own) / 2)


def jump_p_values(shares: Moments, windows: Windows, least: float = 0) -> np.ndarray:
    """(cuts, columns): for a step in log share, against a random walk seen through sampling noise.

    A share that is under `least` on both sides is not tested.
    """
    before = shares.between(windows.starts, windows.cuts)
    after = shares.between(windows.cuts, windows.stops)
    num_topics = before.total.shape[1]
    floor = 0.1 / num_topics  # below which a doubling means nothing
    step = np.log((after.mean + floor) / (before.mean + floor))
    # The logarithmic mean turns the variance of a difference into that of the step.
    level = (before.mean + floor) * np.where(step == 0, 1, np.expm1(step) / (step + (step == 0)))
    noise, freedom = difference_noise(before, after)
    # A few documents can agree by chance, so none are taken to vary less than is usual.
    both = shares.between(windows.starts, windows.stops).mean
    usual = shares.dispersion * both * (1 - both)
    usual *= 1 / np.maximum(before.size, 1) + 1 / np.maximum(after.size, 1)
    noise, gaps = np.maximum(noise, usual) / level**2, windows.gaps[:, None]
    noise[np.maximum(before.mean, after.mean) < least] = np.inf
    drift = ordinary_drift((step**2 / MEDIAN_CHI_SQUARED - noise) / gaps) * gaps
    if num_topics > 2:  # when one topic grows all others shrink, which is no news of them
        relative = step - np.median(step, axis=1, keepdims=True)
        step = np.median([step, relative, np.zeros_like(step)], axis=0)
    # A median is worth about a third of its sample, and wide windows overlap.
    drift_freedom = max(np.isfinite(noise).sum() / (3 * windows.width), 10)
    drift_part = drift / (noise + drift)
    freedom = 1 / ((1 - drift_part) ** 2 / freedom + drift_part**2 / drift_freedom)
    return 2 * stdtr(freedom, -np.abs(step) / np.sqrt(noise + drift))


def break_p_values(wordings: list[Wording], windows: Windows) -> np.ndarray:
    """(cuts, K): for a move of the whole wording, or a jump of one leading word within it.

    The distance moved is judged against the spread of all such distances.
    """
    distance, noise = np.stack([wording.distances(*windows[:3]) for wording in wordings], axis=-1)
    gaps = windows.gaps[:, None]
    ratio = np.log(distance / (noise + ordinary_drift((distance - noise) / gaps) * gaps))
    tested = ratio[np.isfinite(ratio)]
    spread = 1.4826 * np.median(np.abs(tested - np.median(tested))) if len(tested) else 0
    whole = np.nan_to_num(ndtr(-ratio / max(spread, LEAST_SPREAD)), nan=1)
    single = np.ones_like(whole)
    for topic, wording in enumerate(wordings):
        if len(wording.words):
            p_values = jump_p_values(wording.leading, windows, LEADING_WORD)
            single[:, topic] = p_values.min(axis=1) * p_values.shape[1]
    return np.where(np.isfinite(ratio), 2 * np.minimum(whole, single), 1)


def births(shares: Moments, widths: list[int]) -> Iterator[Change]:
    """Topics that were next to nothing in all slices before one, and are several times that after.

    Ordinary drift does not make a topic out of nothing, so only sampling noise is allowed for.
    """
    num_slices, num_topics = shares.total.shape
    lower = shares.mean - 2 * np.sqrt(shares.noise)
    slices = np.arange(num_slices)
    wide = shares.between(slices, np.minimum(slices + widths[-1], num_slices))
    peaks = np.maximum(np.where(shares.size > 1, lower, 0), wide.mean).max(axis=0)
    for topic, peak in enumerate(peaks):
        one = Moments(shares.size, shares.total[:, [topic]], shares.squares[:, [topic]])
        little = min(peak / 4, 0.8 / num_topics)
        # The likeliest first slice above that level is where the running surplus is lowest.
        surplus = np.r_[0, (one.total - little * one.size).cumsum()][: one.total.argmax() + 1]
        cut = len(surplus) - 1 - int(surplus[::-1].argmin())
        before = one.between(np.array([0]), np.array([cut]))
        seen_before = (lower[:cut, topic] > little) & (shares.size[:cut, 0] >= 5)
        # Drift often dips for a slice or two, so a short absence has to be a deeper one.
        if before.mean.item() < little * min(0.5, cut / 10) and not seen_before.any():
            stops = np.minimum(cut + np.array([*widths, 3 * widths[-1]]), num_slices)
            p_values = p_above(one.between(np.full(len(stops), cut), stops), before, 3)[:, 0]
            p_value = p_values.min() * len(stops)
            yield Change(p_value, "birth", topic, 0, cut, stops[p_values.argmin()])


def ends(shares: Moments, widths: list[int]) -> Iterator[Change]:
    """Births, with time running backwards."""
    last = len(shares.size)
    for p_value, _, topic, _, cut, stop in births(Moments(*(m[::-1] for m in shares)), widths):
        first = last - cut + int(np.flatnonzero(shares.size[last - cut :])[0])
        yield Change(p_value, "end", topic, last - stop, first, last)


def strongest(changes: list[Change]) -> list[Change]:
    """One event shows in every window that spans it. Keep the window that shows it best."""
    kept: dict[int, list[Change]] = {}
    for change in sorted(changes):
        others = kept.setdefault(change.topic, [])
        if not any(change.repeats(other) for other in others):
            others.append(change)
    return [change for others in kept.values() for change in others]


def find_changes(shares: Moments, wordings: list[Wording], positions: np.ndarray) -> list[Change]:
    scales = list(all_windows(shares.size[:, 0], positions))
    if not scales:
        return []
    widths = [windows.width for windows in scales]
    jumps = [c for w in scales for c in w.changes("jump", jump_p_values(shares, w))]
    breaks = [c for w in scales for c in w.changes("break", break_p_values(wordings, w))]
    steps = strongest(jumps) + strongest(breaks)
    found = [change._replace(p_value=change.p_value * len(scales)) for change in steps]
    found += [*births(shares, widths), *ends(shares, widths)]
    num_tests = 2 * len(wordings) * len(scales[0].cuts)
    passed = discoveries(np.array([change.p_value for change in found]), num_tests)
    found = [change for change, ok in zip(found, passed, strict=True) if ok]
    lives = [change for change in found if change.kind in ("birth", "end")]
    return lives + [c for c in found if c not in lives and not any(map(c.repeats, lives))]


def measure_changes(result: Result) -> np.ndarray:
    """Every change as a record, the largest first: by the share of all topics' words it moves."""
    evidence = result.evidence
    wordings = [Wording(evidence, topic) for topic in range(evidence.num_topics)]
    records = []
    for change in find_changes(evidence.by_slice, wordings, result.corpus.timeline.positions):
        sides = np.array([change.start, change.cut]), np.array([change.cut, change.stop])
        spans, wording = evidence.by_slice.between(*sides), wordings[change.topic]
        (before, after), counts = spans.mean[:, change.topic], window_sums(wording.counts, *sides)
        if change.kind == "break":
            rates = normalise(counts)
            size = np.abs(rates[1] - rates[0]).sum() / 2
            moved = size * min(before, after)
        else:
            rates, size, moved = counts / spans.size, after - before, abs(after - before)
        came, went = wording.came_and_went(rates[0], rates[1], change.cut)
        words = [
            "" if change.kind == "end" else spell(result, came),
            "" if change.kind == "birth" else spell(result, went),
        ]
        records.append((moved, *change, size, before, after, *words))
    return np.array(sorted(records, reverse=True), RECORD)


def changes_table(result: Result, records: np.ndarray) -> pd.DataFrame:
    shown = ("kind", "size", "before", "after", "came", "went", "p_value")
    return long_table(
        result,
        records["topic"],
        records["cut"],
        **{name: records[name] for name in shown},
        first_slice=slice_labels(result.corpus, records["start"]),
        last_slice=slice_labels(result.corpus, records["stop"] - 1),
    )
