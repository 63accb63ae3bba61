"""How much of each slice a topic takes, how sure that is, and which way it is going."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import stdtrit

from vadtm.errors import VadtmError
from vadtm.results.documents import kept_columns
from vadtm.results.moments import Moments, discoveries, p_above
from vadtm.results.tables import long_table

if TYPE_CHECKING:
    import pandas as pd

    from vadtm.results.result import Result

MAX_CELLS = 20_000_000  # rows in a table split by a column
MAX_GROUPS = 6  # lines that one chart can tell apart
SMALLEST_TREND = 1.1  # a ratio of shares; in a large corpus every difference is significant


class Shares(NamedTuple):
    """(groups, topics) three times, then (groups,)."""

    share: np.ndarray
    low: np.ndarray
    high: np.ndarray
    documents: np.ndarray


def group_shares(result: Result, groups: np.ndarray, num_groups: int) -> Shares:
    """Mean shares of each group's documents, with 95% Wilson intervals.

    A document's share varies less than a yes or no would, by a factor (the dispersion) that gives
    the effective number of documents. The factor is never taken below the topic's own over all
    groups, because a thin group often misses the few documents that hold most of a topic.
    """
    moments = Moments.of(result.evidence.doc_shares, groups, num_groups)
    share, freedom = moments.mean.clip(0, 1), np.maximum(moments.size - 1, 0)
    here = moments.scatter / (freedom * share * (1 - share) + 1e-9)
    dispersion = np.maximum(here, moments.dispersion).clip(max=1)
    if share.shape[1] == 1:
        dispersion[:] = 0  # the only topic is all of every document
    quantile = stdtrit(freedom.sum() or np.inf, 0.975)
    reach = quantile**2 * dispersion / np.maximum(moments.size, 1)
    centre = (share + reach / 2) / (1 + reach)
    half = np.sqrt(reach * share * (1 - share) + reach**2 / 4) / (1 + reach)
    low, high = (centre - half).clip(0, share), (centre + half).clip(share, 1)
    return Shares(share, low, high, moments.size[:, 0].astype(int))


def slice_shares(result: Result) -> Shares:
    return group_shares(result, result.evidence.row_slices, len(result.slices))


def prevalence_table(result: Result, by: str | None) -> pd.DataFrame:
    import pandas as pd

    evidence, split = result.evidence, {}
    groups, used = evidence.row_slices.astype(np.int64), evidence.row_slices >= 0
    if by is not None:
        if not isinstance(by, str) or by not in result.corpus.columns:
            kept = ", ".join(map(repr, result.corpus.columns)) or "none"
            raise VadtmError(
                f"There is no kept column {by!r} to split by. The columns are: {kept}."
            )
        columns = kept_columns(result.corpus, {"topic", "label", "slice", *Shares._fields})
        name = list(columns)[list(result.corpus.columns).index(by)]
        codes, values = pd.factorize(pd.Series(columns[name]), sort=True, use_na_sentinel=False)
        groups += codes * evidence.num_slices
    cells, groups[used] = np.unique(groups[used], return_inverse=True)
    groups[~used] = -1
    if len(cells) * evidence.num_topics > MAX_CELLS:
        raise VadtmError(
            f"Splitting by {by!r} would give over {MAX_CELLS:,} rows. Group its values."
        )
    shares = group_shares(result, groups, len(cells))
    topics, cell = np.divmod(np.arange(shares.share.size), len(cells))
    if by is not None:
        split[name] = values[cells[cell] // evidence.num_slices]
    return long_table(
        result,
        topics,
        cells[cell] % evidence.num_slices,
        **split,
        share=shares.share.T.ravel(),
        low=shares.low.T.ravel(),
        high=shares.high.T.ravel(),
        documents=shares.documents[cell],
    )


def trends(result: Result) -> dict[str, np.ndarray]:
    """Columns by topic, from comparing the first, middle and last third of the slices."""
    evidence = result.evidence
    own = evidence.by_slice
    filled = np.flatnonzero(own.size)
    third = max(1, round(len(filled) / 3))
    edges = np.array([0, filled[third - 1] + 1, filled[-third], evidence.num_slices])[:, None]
    thirds = [(edges[i], np.maximum(edges[i], edges[i + 1])) for i in range(3)]
    early, middle, late = (own.between(*span) for span in thirds)
    pairs = [(late, early), (early, late), (middle, early), (middle, late)]
    pairs += [(early, middle), (late, middle)]
    p_values = np.concatenate([p_above(a, b, SMALLEST_TREND) for a, b in pairs])
    above = discoveries(p_values, p_values.size)
    shapes = {
        "peaked": above[2] & above[3],
        "dipped": above[4] & above[5],
        "rising": above[0],
        "falling": above[1],
    }
    return {
        "share": own.total.sum(axis=0) / own.size.sum(),
        "trend": np.select(list(shapes.values()), list(shapes), "no trend").astype(object),
        "early_share": early.mean[0],
        "late_share": late.mean[0],
    }


def grouping_columns(result: Result) -> list[str]:
    """Up to four kept columns that sort documents into a few groups, other than by time."""
    used = np.flatnonzero(result.evidence.row_slices >= 0)
    sample = used[:: len(used) // 20_000 + 1]
    slices, found = result.evidence.row_slices[sample].tolist(), []
    for name, column in result.corpus.columns.items():
        values = [column[row] for row in sample]
        counts = Counter(values)
        common = sum(count for _, count in counts.most_common(MAX_GROUPS))
        cells = len(set(zip(values, slices, strict=True)))
        if 1 < len(counts) <= len(values) / 5 and common > len(values) / 3 and cells > len(counts):
            found.append((len(counts), name))
    return [name for _, name in sorted(found)[:4]]
