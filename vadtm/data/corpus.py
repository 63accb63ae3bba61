"""The corpus: word counts of passages, each tied to an input row and a slice of time."""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from vadtm.data import assembly, given
from vadtm.data.settings import DataSettings
from vadtm.data.slicing import cut_timeline, within_limit
from vadtm.data.splits import choose_test_rows, row_mask
from vadtm.data.timeline import Timeline
from vadtm.data.vocabulary import canonical
from vadtm.errors import VadtmError

if TYPE_CHECKING:
    import polars as pl

_STATE_ARRAYS = ("passage_rows", "row_slices", "test_rows", "validation_rows")
_STATE_LISTS = ("vocabulary", "stems", "phrases", "columns", "origin")


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Dated documents as counts. Build one with `read`, `from_texts` or `from_counts`.

    A row is one document of the input. A passage is one row of `counts`: a whole document, or a
    part of a long one. Rows that cannot be used have no passages, and a reason in `left_out`.
    """

    counts: sparse.csr_array  # (passages, words)
    passage_rows: np.ndarray  # (passages,) ascending
    vocabulary: list[str]
    times: np.ndarray  # (rows,) datetime64 in UTC, or numbers
    left_out: np.ndarray  # (rows,) a reason, or "" for a row that is used
    timeline: Timeline
    row_slices: np.ndarray  # (rows,) -1 for a row in no slice
    test_rows: np.ndarray  # (rows,) bool
    validation_rows: np.ndarray  # (rows,) bool
    columns: dict[str, list[str]] = field(default_factory=dict)  # all but the text, as typed
    origin: dict[str, Any] = field(default_factory=dict)  # files, chosen columns, duplicates
    settings: DataSettings | None = None  # with `auto` resolved; None if built from counts
    stems: list[str] | None = None  # (words,) what each word stands for
    phrases: list[list[str]] = field(default_factory=list)  # pairs of stems that are joined
    documents: pl.Series | None = None  # (rows,) the text, null where it is no longer held
    spans: np.ndarray | None = None  # (passages, 2) each one's start and end in its document

    @classmethod
    def read(
        cls, source: Any = None, /, *, cache: str | os.PathLike | None = None, **settings: Any
    ) -> Corpus:
        """Read a file, folder, glob or data frame; by default, the State of the Union messages.

        Keywords are the settings under `data.`. With `cache`, a folder, files are read only once.
        """
        from vadtm.data import reading

        return reading.read(source, settings, cache)

    @classmethod
    def from_texts(cls, texts: Iterable[Any], times: Iterable[Any], **settings: Any) -> Corpus:
        """Build from strings, or from lists of tokens, which are kept as they are."""
        from vadtm.data import reading

        return reading.build(reading.given(texts, times, DataSettings.parse(settings)))

    @classmethod
    def from_counts(
        cls,
        counts: Any,
        times: Any,
        vocabulary: Iterable[str],
        *,
        validation: float = 0.05,
        test: Any = None,
    ) -> Corpus:
        """Build from a (documents, words) matrix. All words stay, and each number is a slice.

        `test` is a share, "last:N" for the last N slices, or a mask of rows.
        """
        DataSettings.parse({"validation": validation, "test": None if np.ndim(test) else test})
        draft = _counted(counts, times, vocabulary)
        dated = draft.times[~np.isnan(draft.times)]
        if not len(dated):
            raise VadtmError("No document has a time.")
        is_date = dated.dtype.kind == "M"
        timeline = cut_timeline(dated, "auto") if is_date else Timeline.of_periods(dated)
        draft = assembly.place(draft, within_limit(timeline))
        draft = replace(draft, test_rows=choose_test_rows(test, draft.row_slices))
        return assembly.finish(draft, validation)

    @classmethod
    def from_gensim(cls, bow: Iterable[Any], dictionary: Any, times: Any, **splits: Any) -> Corpus:
        """Build from a gensim bag-of-words corpus and its Dictionary, as `from_counts` does."""
        from gensim.matutils import corpus2csc

        documents = list(bow)
        if any(word not in dictionary for word in {word for bag in documents for word, _ in bag}):
            raise VadtmError("The corpus has word ids that the dictionary lacks.")
        ids = sorted(dictionary.keys())
        counts = corpus2csc(documents, max(ids, default=0) + 1).T.tocsr()[:, ids]
        return cls.from_counts(counts, times, [dictionary[word] for word in ids], **splits)

    @classmethod
    def draft(cls, counts: sparse.csr_array, times: np.ndarray, **fields: Any) -> Corpus:
        """A corpus under construction, not yet placed on a timeline."""
        nothing = np.zeros(len(times), dtype=bool)
        defaults: dict[str, Any] = {
            "passage_rows": np.arange(len(times)),
            "left_out": assembly.leave_out(None, np.isnan(times), assembly.NO_DATE),
            "timeline": Timeline.of_periods(np.empty(0)),
            "row_slices": np.full(len(times), -1),
            "test_rows": nothing,
            "validation_rows": nothing,
        }
        return cls(counts=counts, times=times, **defaults | fields)

    @property
    def num_rows(self) -> int:
        return len(self.times)

    @property
    def slices(self) -> list[Any]:
        return self.timeline.labels

    @cached_property
    def passage_slices(self) -> np.ndarray:
        return self.row_slices[self.passage_rows]

    @property
    def training_passages(self) -> np.ndarray:
        """The numbers of the passages that are held out neither for testing nor for validation."""
        return np.flatnonzero((~self.test_rows & ~self.validation_rows)[self.passage_rows])

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that training sees."""
        digest = hashlib.sha256(json.dumps([self.vocabulary, self.timeline.to_state()]).encode())
        for array in (self.counts.data, self.counts.indices, self.counts.indptr):
            digest.update(np.ascontiguousarray(array).data)
        for name in _STATE_ARRAYS:
            digest.update(getattr(self, name).astype(np.int64).data)
        return digest.hexdigest()

    def excerpts(self, passages: Iterable[int], length: int = 300) -> list[str] | None:
        """The start of each passage as it was written, or None if the corpus holds no text."""
        if self.documents is None:
            return None
        from vadtm.data.passages import as_text, passage_texts

        texts = as_text(passage_texts(self, np.fromiter(passages, dtype=int)))
        texts = texts.fill_null("").str.strip_chars()
        return [text if len(text) <= length else text[: length - 1] + "…" for text in texts]

    def token_sample(self, max_tokens: int) -> list[list[str]] | None:
        """The vocabulary words, in order, of evenly spread passages; None without all the text."""
        if not self._has_all_text:
            return None
        from vadtm.data import reading

        return reading.token_sample(self, max_tokens)

    def find_word(self, query: str) -> str | None:
        """The vocabulary's form of a word, found by the corpus's own text settings."""
        for spelling in (query, query.strip().lower()):
            if spelling in self.vocabulary:
                return spelling
        if self.settings is None:
            return None
        from vadtm.data import reading

        return reading.find_word(self, query)

    def encode(self, texts: Any, times: Any) -> Corpus:
        """New documents in this corpus's words and slices: strings, token lists or a matrix."""
        times = given.times_like(self, times)
        if given.is_matrix(texts):
            return self.conform(_counted(texts, times, self.vocabulary))
        from vadtm.data import reading

        return assembly.conform(
            self, reading.count_like(self, reading.given_like(self, texts, times))
        )

    def read_like(self, path: Any, **overrides: Any) -> Corpus:
        """A file's documents in this corpus's words and slices. Overrides describe the file."""
        return assembly.conform(self, self._recount(path, overrides))

    def conform(self, other: Corpus) -> Corpus:
        """Another corpus's rows in this one's words and slices. Times take the nearest slice."""
        return assembly.conform(self, self._recount(other, {}))

    def extended(self, newer: Any, **overrides: Any) -> Corpus:
        """This corpus and then a newer corpus or file. Old words and slices keep their places."""
        return assembly.extend(self, self._recount(newer, overrides))

    def rows(self, mask: Any) -> Corpus:
        """A corpus of these rows alone, with its own vocabulary but the same slice edges."""
        part = assembly.take_rows(self, row_mask(mask, self.num_rows, "rows"))
        if part._has_all_text and self.settings:
            from vadtm.data import reading

            part = reading.count_like(self, part, learn=True)
        share = self.settings.validation if self.settings else self.validation_rows.mean()
        return assembly.finish(assembly.cut_vocabulary(part), share)

    def summary(self) -> dict[str, Any]:
        """What was read and what was left out, ready for JSON."""
        used = self.left_out == ""
        strays = np.unique(self.times[self.left_out == assembly.STRAY].astype("M8[D]"))
        return self.origin | {
            "rows": self.num_rows,
            "rows_used": int(used.sum()),
            "passages": self.counts.shape[0],
            "words": len(self.vocabulary),
            "tokens": round(float(self.counts.data.sum(dtype=float))),
            "slices": len(self.slices),
            "left_out": dict(Counter(self.left_out[~used]).most_common()),
            "stray_dates": [str(day) for day in strays[:20]],
            "validation_rows": int(np.sum(self.validation_rows & used)),
            "test_rows": int(np.sum(self.test_rows & used)),
            "settings": self.settings and self.settings.model_dump(),
        }

    def describe(self) -> str:
        """The summary in a few lines."""
        from vadtm.data.description import describe

        return describe(self.summary(), self.slices)

    def __repr__(self) -> str:
        sizes = f"{self.num_rows} rows, {len(self.vocabulary)} words, {len(self.slices)} slices"
        return f"<Corpus of {sizes}>"

    def to_state(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Numeric arrays and a JSON-ready rest: everything but the documents' text."""
        reasons = ["", *sorted(set(self.left_out) - {""})]
        codes = np.zeros(self.num_rows, dtype=np.uint8)
        for code, reason in enumerate(reasons[1:], start=1):
            codes[self.left_out == reason] = code
        is_date = self.times.dtype.kind == "M"
        arrays = {name: getattr(self, name) for name in _STATE_ARRAYS} | {
            "counts": self.counts.data,
            "indices": self.counts.indices,
            "indptr": self.counts.indptr,
            "times": self.times.view(np.int64) if is_date else self.times,
            "left_out": codes,
        }
        rest = {name: getattr(self, name) for name in _STATE_LISTS} | {
            "reasons": reasons,
            "timeline": self.timeline.to_state(),
            "settings": self.settings and self.settings.model_dump(),
        }
        return {name: np.ascontiguousarray(array) for name, array in arrays.items()}, rest

    @classmethod
    def from_state(cls, arrays: dict[str, np.ndarray], rest: dict[str, Any]) -> Corpus:
        shape = (len(arrays["passage_rows"]), len(rest["vocabulary"]))
        counts = sparse.csr_array((arrays["counts"], arrays["indices"], arrays["indptr"]), shape)
        counts.check_format()
        timeline = Timeline.from_state(rest["timeline"])
        return cls(
            counts=counts,
            times=arrays["times"].view("M8[us]") if timeline.unit else arrays["times"],
            left_out=np.array(rest["reasons"], dtype=object)[arrays["left_out"]],
            timeline=timeline,
            settings=rest["settings"] and DataSettings.parse(rest["settings"]),
            **{name: arrays[name] for name in _STATE_ARRAYS},  # type: ignore[arg-type]
            **{name: rest[name] for name in _STATE_LISTS},
        )

    @property
    def _has_all_text(self) -> bool:
        return self.documents is not None and not self.documents.has_nulls()

    def _recount(self, other: Any, overrides: dict[str, Any]) -> Corpus:
        """A draft of another corpus or file, with words made as this corpus makes them."""
        if isinstance(other, Corpus):
            if overrides:
                raise VadtmError(f"data.{next(iter(overrides))} applies to a file, not a Corpus.")
            other = assembly.reopen(other)
            if not (other._has_all_text and self.settings):
                return assembly.restem(other, self)
        from vadtm.data import reading

        draft = other if isinstance(other, Corpus) else reading.load_like(self, other, overrides)
        return reading.count_like(self, draft)


def _counted(counts: Any, times: Any, vocabulary: Iterable[str]) -> Corpus:
    """Check counts that the user made, and hold a copy of them as a draft."""
    words = [str(word) for word in vocabulary]
    if isinstance(vocabulary, dict):  # scikit-learn's maps each word to its column
        by_column = (
            {v: k for k, v in vocabulary.items()} if all(map(_is_word, vocabulary)) else vocabulary
        )
        words = [str(by_column[column]) for column in sorted(by_column)]
    matrix = sparse.csr_array(counts, dtype=np.float32, copy=True)
    times = given.as_times(times)
    if matrix.shape != (len(times), len(words)):
        raise VadtmError(
            f"The counts have shape {matrix.shape}, but there are {len(times):,} times and "
            f"{len(words):,} words. Give a row for each time and a column for each word."
        )
    if matrix.nnz and not 0 <= matrix.data.min() <= matrix.data.max() < np.inf:
        raise VadtmError("The counts hold a negative, infinite or NaN value.")
    if len(set(words)) < len(words):
        raise VadtmError(f"The vocabulary has {Counter(words).most_common(1)[0][0]!r} twice.")
    return Corpus.draft(canonical(matrix), times, vocabulary=words)


def _is_word(key: Any) -> bool:
    return isinstance(key, str)
