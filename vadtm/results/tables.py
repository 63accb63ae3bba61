"""The shape that all long tables share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from vadtm.results.documents import slice_labels

if TYPE_CHECKING:
    import pandas as pd

    from vadtm.results.result import Result


def long_table(
    result: Result, topics: np.ndarray, slices: np.ndarray | None, /, **columns: Any
) -> pd.DataFrame:
    """`topic`, `label` and `slice`, then the given columns, without the hidden topics' rows."""
    import pandas as pd

    labels = result.shown
    names = np.array([labels.get(topic, "") for topic in range(result.evidence.num_topics)], object)
    head = {"topic": topics, "label": names[topics]}
    if slices is not None:
        head["slice"] = slice_labels(result.corpus, slices)
    return pd.DataFrame(head | columns)[np.isin(topics, list(labels))].reset_index(drop=True)
