"""From passages back to the user's rows: each document's topic shares, and their table."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

if TYPE_CHECKING:
    import pandas as pd

    from vadtm.data.corpus import Corpus


def sum_by(groups: np.ndarray, num_groups: int, weights: Any = None) -> sparse.csr_array:
    """The (groups, items) matrix that adds items up by group. Group -1 is left out."""
    items = np.flatnonzero(groups >= 0)
    values = np.ones(len(items), np.float32) if weights is None else weights[items]
    return sparse.csr_array((values, (groups[items], items)), shape=(num_groups, len(groups)))


def passage_lengths(corpus: Corpus) -> np.ndarray:
    return np.asarray(corpus.counts.sum(axis=1), np.float32).ravel()


def normalise(rows: np.ndarray) -> np.ndarray:
    """Scale each row to sum to 1, in place. A row of zeros stays as it is."""
    totals = rows.sum(axis=-1, keepdims=True)
    return np.divide(rows, totals, out=rows, where=totals > 0)


def document_shares(corpus: Corpus, passage_topic: np.ndarray) -> np.ndarray:
    """(rows, topics): passages' shares averaged by length. A left-out row is all zeros."""
    by_row = sum_by(corpus.passage_rows, corpus.num_rows, passage_lengths(corpus))
    return normalise(by_row @ passage_topic)


def slice_labels(corpus: Corpus, indices: np.ndarray) -> Any:
    """The slices' labels as a column, blank for index -1."""
    import pandas as pd

    labels = pd.Series(corpus.slices)
    if (indices < 0).any():
        labels = labels.convert_dtypes()  # whole years stay whole beside a blank
    return labels.array.take(indices, allow_fill=True)


def kept_columns(corpus: Corpus, taken: Collection[str], rows: Any = None) -> dict[str, Any]:
    """The user's own columns. A name that the table has taken gets `input_` in front."""
    kept: dict[str, Any] = {}
    for name, values in corpus.columns.items():
        free = name
        while free in taken or free in kept or (free != name and free in corpus.columns):
            free = f"input_{free}"
        kept[free] = values if rows is None else [values[row] for row in rows]
    return kept


def documents_table(
    corpus: Corpus, doc_topic: np.ndarray, labels: Mapping[int, str]
) -> pd.DataFrame:
    """A row for each input row, in order, with a `topic_N` column for each topic in `labels`.

    `topic` is the largest of them. A left-out row has blanks and its reason in `left_out`.
    """
    import pandas as pd

    topics = np.fromiter(labels, int)
    shares = doc_topic[:, topics]
    blank = ~doc_topic.any(axis=1)
    largest = np.where(blank, -1, shares.argmax(axis=1))
    shares[blank] = np.nan
    own = {
        "slice": slice_labels(corpus, corpus.row_slices),
        "topic": pd.array(topics, "Int64").take(largest, allow_fill=True),
        "label": pd.Series(list(labels.values())).array.take(largest, allow_fill=True),
        "left_out": corpus.left_out,
        **{f"topic_{topic}": column for topic, column in zip(labels, shares.T, strict=True)},
    }
    kept = kept_columns(corpus, {"row", *own})
    return pd.DataFrame({"row": np.arange(corpus.num_rows), **kept, **own}, copy=False)
