"""A fitted model as plain arrays, and the questions that a user asks of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from vadtm.errors import VadtmError
from vadtm.results import documents, storage

if TYPE_CHECKING:
    import pandas as pd

    from vadtm.data.corpus import Corpus


class Result:
    """Topics through time. Tables are worked out on first use."""

    def __init__(
        self,
        corpus: Corpus,
        components: np.ndarray,
        passage_topic: np.ndarray,
        background_share: float,
        about: dict[str, Any],
        labels: Mapping[int, str] | None = None,
        hidden: Iterable[int] = (),
    ) -> None:
        for values in (storage.without_repeats(components), passage_topic):
            if not np.isfinite(values.sum()):
                raise VadtmError("The fit gave values that are not numbers, so it has no result.")
        self.__dict__.pop("doc_topic", None)
        self.corpus = corpus
        self.components = components
        self.passage_topic = passage_topic
        self.background_share = float(background_share)
        self.about = about
        self.renamed = dict(labels or {})
        self.hidden = set(hidden)
        self.weights: dict[str, np.ndarray] = {}

    @property
    def vocabulary(self) -> list[str]:
        return self.corpus.vocabulary

    @property
    def slices(self) -> list[Any]:
        return self.corpus.slices

    @property
    def topic_word(self) -> np.ndarray:
        return self.components[:, :, : self.passage_topic.shape[1]].transpose(0, 2, 1)

    @property
    def background(self) -> np.ndarray | None:
        return self.components[:, :, -1] if self.background_share > 0 else None

    @cached_property
    def doc_topic(self) -> np.ndarray:
        return documents.document_shares(self.corpus, self.passage_topic)

    @property
    def labels(self) -> dict[int, str]:
        return {k: self.renamed.get(k, str(k)) for k in range(self.passage_topic.shape[1])}

    def documents(self) -> pd.DataFrame:
        return documents.documents_table(self.corpus, self.doc_topic, self.labels)

    def save(self, path: str | PathLike[str]) -> None:
        storage.save(self, Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        arguments, weights = storage.load(Path(path))
        result = cls.__new__(cls)
        Result.__init__(result, **arguments)
        result.weights = weights
        return result
