"""The steps from a draft of counted rows to a finished corpus, and from two corpora to one."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from vadtm.data.slicing import extend_timeline, stray_dates
from vadtm.data.splits import choose_validation_rows, spare_last_documents
from vadtm.data.timeline import Timeline
from vadtm.data.vocabulary import canonical, choose_words, look_up, project
from vadtm.errors import VadtmError

if TYPE_CHECKING:
    from vadtm.data.corpus import Corpus

NO_DATE = "no date"
BAD_DATE = "unreadable date"
STRAY = "stray date"
OUTSIDE = "outside the slices"
NO_TEXT = "no text"
NO_WORDS = "no words after cleaning"
UNSEGMENTED = "script without word breaks"
NO_KNOWN_WORDS = "no word in the vocabulary"
_REMEDIES = {
    NO_DATE: "data.time",
    BAD_DATE: "data.time and data.date_format",
    STRAY: "the dates",
    OUTSIDE: "data.slices",
    NO_TEXT: "data.text",
    NO_WORDS: "data.text, data.language and data.min_length",
    UNSEGMENTED: "data.tokenized",
    NO_KNOWN_WORDS: "data.min_documents and data.max_share",
}
MAX_REPEATED_SHARE = 0.9
_ROW_FIELDS = ("times", "left_out", "row_slices", "test_rows", "validation_rows")


def leave_out(reasons: np.ndarray | None, rows: np.ndarray, reason: str) -> np.ndarray:
    """Give the marked rows a reason, unless they have one."""
    reasons = np.full(len(rows), "", dtype=object) if reasons is None else reasons.copy()
    marked = np.flatnonzero(rows)
    reasons[marked[reasons[marked] == ""]] = reason
    return reasons


def require_rows(left_out: np.ndarray) -> None:
    if not len(left_out):
        raise VadtmError("There are no documents.")
    if (left_out != "").all():
        reasons = Counter(left_out).most_common()
        listed = ", ".join(f"{reason} ({count:,})" for reason, count in reasons)
        raise VadtmError(
            f"No row can be used: {listed}. Check {_REMEDIES.get(reasons[0][0], 'the input')}."
        )


def place(draft: Corpus, timeline: Timeline, nearest: bool = False) -> Corpus:
    times = draft.times
    if timeline.unit and times.dtype.kind != "M":
        from vadtm.data.dates import as_column, parse_dates

        times = parse_dates(as_column(times)).times
    elif not timeline.unit and times.dtype.kind == "M":
        times = np.where(np.isnat(times), np.nan, times.astype("M8[Y]").astype(float) + 1970)
    row_slices = np.where(draft.left_out == STRAY, -1, timeline.locate(times, nearest))
    return replace(draft, times=times, timeline=timeline, row_slices=row_slices)


def training_passages(draft: Corpus) -> np.ndarray:
    return ((draft.left_out == "") & ~draft.test_rows)[draft.passage_rows]


def cut_vocabulary(draft: Corpus) -> Corpus:
    """Keep the words that the training rows alone would keep."""
    kept = _frequent_words(draft)
    stems = draft.stems and [draft.stems[word] for word in kept]
    vocabulary = [draft.vocabulary[word] for word in kept]
    return _in_words(draft, vocabulary, stems)


def finish(draft: Corpus, validation: float) -> Corpus:
    """Drop empty passages and slices, and draw the validation rows."""
    if draft.test_rows.any() and not np.diff(draft.counts.indptr)[training_passages(draft)].any():
        raise VadtmError("data.test leaves no document to train on.")
    corpus = _drop_empty_passages(draft)
    require_rows(corpus.left_out)
    corpus = place(corpus, corpus.timeline.select(np.unique(corpus.passage_slices)))
    return _with_validation(corpus, validation)


def conform(corpus: Corpus, draft: Corpus) -> Corpus:
    draft = _in_words(draft, corpus.vocabulary, corpus.stems)
    draft = replace(draft, settings=corpus.settings, phrases=corpus.phrases)
    return _drop_empty_passages(place(draft, corpus.timeline, nearest=True))


def extend(old: Corpus, draft: Corpus) -> Corpus:
    new = place(draft, old.timeline)
    if old.timeline.unit and not (old.settings and old.settings.keep_stray_dates):
        together = stray_dates(np.concatenate([new.times, old.times[old.left_out == ""]]))
        stray = stray_dates(new.times) | together[: new.num_rows]
        new = replace(new, left_out=leave_out(new.left_out, stray, STRAY))
    new = _drop_empty_passages(replace(new, settings=old.settings), placed=False)
    require_rows(new.left_out)
    new = place(new, extend_timeline(old.timeline, new.times[new.passage_rows]))
    _refuse_repeat(old, _in_words(new, old.vocabulary, old.stems))

    frequent = _frequent_words(new) if old.settings else np.arange(len(new.vocabulary))
    added = {_keys(new)[word]: new.vocabulary[word] for word in frequent}
    added = dict(compress(added.items(), look_up(list(added), _keys(old)) < 0))
    vocabulary, stems = [*old.vocabulary, *added.values()], old.stems and [*old.stems, *added]
    new = _drop_empty_passages(_in_words(new, vocabulary, stems))
    require_rows(new.left_out)
    filled = np.union1d(np.arange(len(old.timeline)), new.passage_slices)
    new = place(new, new.timeline.select(filled))
    share = old.settings.validation if old.settings else old.validation_rows.mean()
    return _stack(old, _with_validation(new, share))


def reopen(corpus: Corpus) -> Corpus:
    """Make a draft again: forget the reasons that came from its own slices and words."""
    reasons = corpus.left_out.copy()
    reasons[(reasons == STRAY) | (reasons == OUTSIDE)] = ""
    return replace(corpus, left_out=reasons, validation_rows=np.zeros_like(corpus.test_rows))


def restem(other: Corpus, corpus: Corpus) -> Corpus:
    """Give counted words the stems that `corpus` would give them."""
    if corpus.settings is None:
        return replace(other, stems=None)
    from vadtm.data.language import stem_words

    own = dict(zip(corpus.vocabulary, _keys(corpus), strict=True))
    stems = zip(other.vocabulary, stem_words(other.vocabulary, corpus.settings), strict=True)
    return replace(other, stems=[own.get(word, stem) for word, stem in stems])


def take_rows(corpus: Corpus, mask: np.ndarray) -> Corpus:
    part, documents = _take_passages(corpus, mask[corpus.passage_rows]), corpus.documents
    return replace(
        part,
        passage_rows=(np.cumsum(mask) - 1)[part.passage_rows],
        columns={name: list(compress(values, mask)) for name, values in corpus.columns.items()},
        origin={key: value for key, value in corpus.origin.items() if key != "duplicates"},
        documents=None if documents is None or documents.has_nulls() else documents.filter(mask),
        **{name: getattr(corpus, name)[mask] for name in _ROW_FIELDS},
    )


def _refuse_repeat(old: Corpus, new: Corpus) -> None:
    weights = np.random.default_rng(0).integers(1, 2**31, len(old.vocabulary)).astype(float)

    def marks(part: Corpus) -> np.ndarray:  # one number a row: a hash of its counts, and its time
        hashes = np.bincount(part.passage_rows, part.counts @ weights, part.num_rows)
        return (hashes + 1j * part.times.astype(float))[part.left_out == ""]

    held = np.isin(marks(new), marks(old))
    if held.mean() >= MAX_REPEATED_SHARE:
        raise VadtmError(
            f"{held.sum():,} of the {len(held):,} documents in "
            f"{', '.join(new.origin.get('files', [])[:3]) or 'the update'} are already in the "
            "corpus, with the same words and times. Give only the new documents."
        )


def _keys(corpus: Corpus) -> list[str]:
    return corpus.stems or corpus.vocabulary


def _in_words(draft: Corpus, vocabulary: list[str], stems: list[str] | None) -> Corpus:
    counts = project(draft.counts, _keys(draft), stems or vocabulary)
    return replace(draft, counts=counts, vocabulary=vocabulary, stems=stems)


def _frequent_words(draft: Corpus) -> np.ndarray:
    training = training_passages(draft)
    if draft.settings is None:
        return np.unique(draft.counts[training].indices)
    slices = np.where(training & (np.diff(draft.counts.indptr) > 0), draft.passage_slices, -1)
    return choose_words(draft.counts, slices, draft.vocabulary, draft.settings)


def _take_passages(corpus: Corpus, kept: np.ndarray) -> Corpus:
    if kept.all():
        return corpus
    return replace(
        corpus,
        counts=canonical(corpus.counts[kept]),
        passage_rows=corpus.passage_rows[kept],
        spans=None if corpus.spans is None else corpus.spans[kept],
    )


def _drop_empty_passages(draft: Corpus, placed: bool = True) -> Corpus:
    filled = np.diff(draft.counts.indptr) > 0
    reasons = leave_out(draft.left_out, np.isnan(draft.times), BAD_DATE)
    empty = np.bincount(draft.passage_rows[filled], minlength=draft.num_rows) == 0
    reasons = leave_out(reasons, empty, NO_KNOWN_WORDS)
    reasons = leave_out(reasons, (draft.row_slices < 0) & placed, OUTSIDE)
    kept = filled & (reasons == "")[draft.passage_rows]
    return _take_passages(replace(draft, left_out=reasons), kept)


def _with_validation(corpus: Corpus, share: float) -> Corpus:
    # Drawn among all dated rows, so that no text setting changes the draw.
    drawn = choose_validation_rows(share, ~np.isnan(corpus.times) & ~corpus.test_rows)
    usable = (corpus.left_out == "") & ~corpus.test_rows
    return replace(corpus, validation_rows=spare_last_documents(drawn, corpus.row_slices, usable))


def _stack(old: Corpus, new: Corpus) -> Corpus:
    """Old rows, then new ones, in the words and slices of the new."""
    parts = (old, new)
    widened = sparse.csr_array(old.counts)
    widened.resize(old.counts.shape[0], len(new.vocabulary))
    documents = spans = None
    if held := [part.documents for part in parts if part.documents is not None]:
        from vadtm.data.passages import stack_documents

        documents = stack_documents([(part.documents, part.num_rows) for part in parts], held[0])
        spans = np.concatenate([
            np.zeros((len(part.passage_rows), 2), dtype=int) if part.spans is None else part.spans
            for part in parts
        ])  # fmt: skip
    origin = old.origin | {
        key: old.origin[key] + new.origin[key]
        for key in ("files", "duplicates")
        if key in old.origin and key in new.origin
    }
    by_row: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts]) for name in _ROW_FIELDS
    }
    return replace(
        new,
        counts=canonical(sparse.vstack([widened, new.counts], format="csr")),
        passage_rows=np.concatenate([old.passage_rows, new.passage_rows + old.num_rows]),
        columns={
            name: [cell for part in parts for cell in part.columns.get(name, [""] * part.num_rows)]
            for name in old.columns | new.columns
        },
        origin=origin,
        phrases=old.phrases,
        documents=documents,
        spans=spans,
        **by_row,
    )
