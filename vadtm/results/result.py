"""A fitted model as plain arrays, and the questions that a user asks of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from vadtm.errors import VadtmError
from vadtm.results import changes, documents, export, plots, prevalence, storage, typical, words
from vadtm.results.evidence import Evidence
from vadtm.results.report import write_report
from vadtm.results.tables import long_table

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

    from vadtm.data.corpus import Corpus


class Result:
    """Topics through time. Whatever the tables need is worked out on first use.

    `components` is (slices, words, topics), with one more column for the background if
    `background_share` is above 0. `passage_topic` is (passages, topics). `about` describes the fit
    for the report: `model` (its settings, with `name`), `seed`, `scores` and `versions`.
    `excerpts` maps passages to their text, for a corpus that no longer holds it.
    """

    def __init__(
        self,
        corpus: Corpus,
        components: np.ndarray,
        passage_topic: np.ndarray,
        background_share: float,
        about: dict[str, Any],
        labels: Mapping[int, str] | None = None,
        hidden: Iterable[int] = (),
        excerpts: Mapping[int, str] | None = None,
    ) -> None:
        for values in (storage.without_repeats(components), passage_topic):
            if not np.isfinite(values.sum()):
                raise VadtmError("The fit gave values that are not numbers, so it has no result.")
        for name, member in vars(Result).items():
            if isinstance(member, cached_property):
                self.__dict__.pop(name, None)
        self.corpus = corpus
        self.components = components
        self.passage_topic = passage_topic
        self.background_share = float(background_share)
        self.about = about
        self.given_labels = dict(labels or {})
        self.hidden = set(hidden)
        self.kept_excerpts = dict(excerpts or {})
        self.weights: dict[str, np.ndarray] = {}  # the network's, saved and loaded as they are

    @property
    def vocabulary(self) -> list[str]:
        return self.corpus.vocabulary

    @property
    def slices(self) -> list[Any]:
        return self.corpus.slices

    @property
    def topic_word(self) -> np.ndarray:
        """(slices, topics, words); each row sums to 1."""
        return self.components[:, :, : self.passage_topic.shape[1]].transpose(0, 2, 1)

    @property
    def background(self) -> np.ndarray | None:
        """(slices, words): the words that belong to no topic, if the model has a background."""
        return self.components[:, :, -1] if self.background_share > 0 else None

    @cached_property
    def doc_topic(self) -> np.ndarray:
        """(rows, topics) in input order. A row sums to 1, or is all zeros if it was left out."""
        return documents.document_shares(self.corpus, self.passage_topic)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self)

    @cached_property
    def change_records(self) -> np.ndarray:
        return changes.measure_changes(self)

    @cached_property
    def _own_labels(self) -> dict[int, str]:
        return words.own_labels(self)

    @property
    def labels(self) -> dict[int, str]:
        """Every topic's label: three of its top words, unless it was renamed."""
        return self._own_labels | self.given_labels

    @property
    def shown(self) -> dict[int, str]:
        """The labels of the topics that are not hidden."""
        return {topic: label for topic, label in self.labels.items() if topic not in self.hidden}

    def rename(self, labels: Mapping[int, str]) -> Self:
        """Give topics labels of your own, as in `rename({3: "Trade"})`. "" restores a topic's."""
        if not isinstance(labels, Mapping) or not all(isinstance(v, str) for v in labels.values()):
            raise VadtmError('rename takes topic numbers and texts, as in rename({3: "Trade"}).')
        given = self.given_labels | {self._topic(k): label.strip() for k, label in labels.items()}
        self.given_labels = {topic: label for topic, label in given.items() if label}
        return self

    def hide(self, *topics: int | Iterable[int]) -> Self:
        """Leave topics out of tables, figures and the report. Other shares stay as they are."""
        hidden = self.hidden | set(self._topics(topics))
        if len(hidden) == self.passage_topic.shape[1]:
            raise VadtmError("That would hide every topic. Leave at least one.")
        self.hidden = hidden
        return self

    def unhide(self, *topics: int | Iterable[int]) -> Self:
        """Show these hidden topics again, or all of them if none is named."""
        self.hidden = self.hidden - set(self._topics(topics)) if topics else set()
        return self

    def summary(self) -> pd.DataFrame:
        """A row for each topic: its share, trend, coherence, and early, late and overall words."""
        early, late = words.era_words(self.evidence, 10)
        lists = {"early_words": early, "late_words": late}
        lists["words"] = words.overall_words(self.evidence, 10)
        return long_table(
            self,
            np.arange(len(early)),
            None,
            **prevalence.trends(self),
            coherence=words.coherence(self.evidence),
            **{name: [words.spell(self, row) for row in top] for name, top in lists.items()},
        )

    def topics(self, num_words: int = 10, by: str = "probability") -> pd.DataFrame:
        """A row for each top word of each topic and slice, by "probability" or "distinctiveness".

        A slice shows only words that its documents contain, and only topics that it has.
        """
        return words.topics_table(self, _count("num_words", num_words), by)

    def word_path(self, word: str, topic: int | None = None) -> pd.DataFrame:
        """A word's probability in a topic by slice; by default in the topic that uses it most."""
        return words.word_path_table(self, word, None if topic is None else self._shown(topic)[0])

    def typical_documents(
        self, topic: int | None = None, num_documents: int = 3, by_slice: bool = False
    ) -> pd.DataFrame:
        """The documents whose passages hold most of a topic, overall or in each slice."""
        count = _count("num_documents", num_documents)
        return typical.typical_table(self, self._shown(topic), count, by_slice)

    def prevalence(self, by: str | None = None) -> pd.DataFrame:
        """Each topic's mean share of a slice's documents, with a 95% interval from low to high.

        Shares are counted from each document's own words, without the pull towards its slice that
        `doc_topic` has, so they differ a little from that array's means. `by` names a kept column,
        such as "party", to split the documents by.
        """
        return prevalence.prevalence_table(self, by)

    def changes(self) -> pd.DataFrame:
        """Births, ends, jumps in share and breaks in wording, the largest first.

        Only what stands out from ordinary drift and sampling noise is listed, at a 5%
        false-discovery rate. `slice` is the first that shows the new state.
        """
        return changes.changes_table(self, self.change_records)

    def documents(self) -> pd.DataFrame:
        """A row for each input row, in order: its kept columns, slice and topic shares."""
        return documents.documents_table(self.corpus, self.doc_topic, self.shown)

    def plot_prevalence(
        self, topics: int | Iterable[int] | None = None, by: str | None = None
    ) -> Figure:
        """A panel for each topic: its share through time, with intervals."""
        return plots.prevalence_figure(self, self._shown(topics), by)

    def plot_topic(self, topic: int, num_words: int = 20) -> Figure:
        """A topic's words through time, as a heat map."""
        return plots.topic_figure(self, self._shown(topic)[0], _count("num_words", num_words))

    def plot_words(self, words: str | Iterable[str], topic: int | None = None) -> Figure:
        """The paths of one or more words, as in `word_path`."""
        chosen = [words] if isinstance(words, str) else words
        return plots.words_figure(self, [self.word_path(word, topic) for word in chosen])

    def plot_changes(self) -> Figure:
        """Every change, by topic and slice."""
        return plots.changes_figure(self)

    def report(self, path: str | PathLike[str] = "report.html", excerpts: bool = True) -> Path:
        """Write the report, one file that opens offline. A folder gets `report.html` in it."""
        return write_report(self, Path(path).expanduser(), excerpts)

    def export(self, folder: str | PathLike[str], excerpts: bool = True) -> Path:
        """Write the model, its tables and its report to a new folder, or to its own run's."""
        folder = Path(folder).expanduser()
        export.refuse_other_results(self, folder)
        export.write_results(self, folder, excerpts)
        return folder

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file, which holds counts and kept columns but no documents."""
        storage.save(self, Path(path).expanduser())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a saved model, or a run's folder."""
        arguments, weights = storage.load(Path(path).expanduser())
        result = cls.__new__(cls)
        Result.__init__(result, **arguments)
        result.weights = weights
        return result

    def _topic(self, topic: Any) -> int:
        last = self.passage_topic.shape[1] - 1
        if not isinstance(topic, Integral) or not 0 <= int(topic) <= last:
            raise VadtmError(f"There is no topic {topic!r}. Topics are numbered from 0 to {last}.")
        return int(topic)

    def _topics(self, topics: Any) -> list[int]:
        if isinstance(topics, str) or not isinstance(topics, Iterable):
            return [self._topic(topics)]
        return list(dict.fromkeys(topic for item in topics for topic in self._topics(item)))

    def _shown(self, topics: Any) -> list[int]:
        chosen = list(self.shown) if topics is None else self._topics(topics)
        if hidden := self.hidden.intersection(chosen):
            raise VadtmError(
                f"Topic {min(hidden)} is hidden. unhide({min(hidden)}) shows it again."
            )
        if not chosen:
            raise VadtmError("Name at least one topic.")
        return chosen


def _count(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or int(value) < 1:
        raise VadtmError(f"{name}={value!r} cannot be used. Give a whole number, 1 or more.")
    return int(value)
