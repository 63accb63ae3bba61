"""The documents that show a topic best."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from vadtm.results.documents import kept_columns
from vadtm.results.tables import long_table

if TYPE_CHECKING:
    import pandas as pd

    from vadtm.results.result import Result

EXCERPT_LENGTH = 320  # characters


def typical_passages(result: Result, topic: int, count: int, by_slice: bool) -> np.ndarray:
    """The passages with the largest share of a topic, best first, and one from a document."""
    corpus, evidence = result.corpus, result.evidence
    passages = evidence.about[topic]
    passages = passages[evidence.has_topic[corpus.passage_slices[passages], topic]]
    passages = passages[np.argsort(-result.passage_topic[passages, topic], kind="stable")]
    passages = passages[np.sort(np.unique(corpus.passage_rows[passages], return_index=True)[1])]
    if not by_slice:
        return passages[:count]
    passages = passages[np.argsort(corpus.passage_slices[passages], kind="stable")]
    slices = corpus.passage_slices[passages]
    return passages[np.arange(len(slices)) - np.searchsorted(slices, slices) < count]


def excerpts_of(result: Result, passages: np.ndarray) -> list[str]:
    """From the corpus while it has its text, else those that the run's folder kept, else ""."""
    fresh = result.corpus.excerpts(passages, EXCERPT_LENGTH) or [""] * len(passages)
    pairs = zip(passages.tolist(), fresh, strict=True)
    return [text or result.kept_excerpts.get(passage, "") for passage, text in pairs]


def typical_table(result: Result, topics: list[int], count: int, by_slice: bool) -> pd.DataFrame:
    chosen = [typical_passages(result, topic, count, by_slice) for topic in topics]
    passages, topic = np.concatenate(chosen), np.repeat(topics, [len(c) for c in chosen])
    rows = result.corpus.passage_rows[passages]
    own = {
        "row": rows,
        "share": result.passage_topic[passages, topic],
        "excerpt": np.array(excerpts_of(result, passages), object),
    }
    kept = kept_columns(result.corpus, {"topic", "label", "slice", *own}, rows)
    return long_table(result, topic, result.corpus.passage_slices[passages], **own, **kept)
