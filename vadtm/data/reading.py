"""The path from a table to a corpus: columns, dates, passages, slices, then words."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from vadtm.data import assembly, columns, files, language
from vadtm.data.assembly import leave_out
from vadtm.data.cleaning import is_blank
from vadtm.data.corpus import Corpus
from vadtm.data.dates import Dates, as_column, parse_dates, parse_later_dates
from vadtm.data.given import as_times, one_column
from vadtm.data.passages import as_text, automatic_passages, passage_texts, split_documents
from vadtm.data.phrases import join_phrases, learn_phrases
from vadtm.data.settings import FILE_SETTINGS, DataSettings
from vadtm.data.slicing import cut_timeline, stray_dates
from vadtm.data.splits import choose_test_rows
from vadtm.data.text_files import MAX_CELL_CHARACTERS, too_long
from vadtm.data.tokens import Tokens, tokenize
from vadtm.data.vocabulary import look_up, project
from vadtm.errors import VadtmError

MAX_UNREADABLE_SHARE = 0.1
_TEST_MARKS = ["true", "t", "yes", "y", "1", "1.0", "x", "test"]
# For text given to a corpus that was built from counts: its words are matched as they stand.
_VERBATIM = DataSettings(language="none", stem=False, min_length=1, passages="whole")


def read(source: Any, values: dict[str, Any], cache: str | os.PathLike | None) -> Corpus:
    if _is_path(source):
        source, values = None, values | {"path": source}
    settings = DataSettings.parse(values)
    if cache is None or source is not None:
        return build(load(source, settings))
    from vadtm.data.cache import cached

    return cached(Path(cache), settings, lambda: build(load(None, settings)))


def load(
    frame: Any,
    settings: DataSettings,
    usual: dict[str, Any] | None = None,
    parse: Callable[..., Dates] = parse_dates,
) -> Corpus:
    """A draft of a frame, or of `settings.path`. `usual` columns are taken where they exist."""
    origin: dict[str, Any] = {}
    if frame is not None:
        table = files.from_frame(frame)
    elif settings.path is None:
        table, origin["files"] = files.state_of_the_union(), ["the State of the Union messages"]
        if settings.passages == "auto":
            settings = settings.model_copy(update={"passages": "paragraphs"})
    else:
        paths, skipped = files.find_files(settings.path)
        table, origin["files"] = files.read_files(paths, settings), [path.name for path in paths]
        origin["files_skipped"] = [path.name for path in skipped]
    if table.is_empty():
        raise VadtmError("The table has no rows under its column names.")
    present = set(map(columns.plain, table.columns))
    for key in ("text", "time"):
        names = (usual or {}).get(key)
        if (
            names
            and not getattr(settings, key)
            and present >= set(map(columns.plain, np.ravel(names)))
        ):
            settings = settings.model_copy(update={key: names})
    text, time = columns.text_columns(table, settings), columns.time_column(table, settings)
    dates = parse(table[time], settings.date_order, settings.date_format)
    _require_readable(dates, table[time])
    draft = _draft(_joined(table.select(text), settings), dates, settings)
    if isinstance(settings.test, str) and not settings.test.startswith("last:"):
        name = columns.named_column(table, settings.test, "test")
        marks = pl.Series(columns.as_typed(table[name])).str.strip_chars().str.to_lowercase()
        if not marks.is_in(_TEST_MARKS).any():
            raise VadtmError(f"data.test={name!r} marks no row with {', '.join(_TEST_MARKS)}.")
        draft = replace(draft, test_rows=marks.is_in(_TEST_MARKS).to_numpy())
    return replace(
        draft,
        columns={column.name: columns.as_typed(column) for column in table.drop(text)},
        origin=origin | {"text": text, "time": time} | draft.origin,
    )


def given(texts: Iterable[Any], times: Iterable[Any], settings: DataSettings) -> Corpus:
    column = as_column(one_column(times, "times"))
    documents = _documents(texts, len(column))
    dates = parse_dates(column, settings.date_order, settings.date_format)
    _require_readable(dates, column)
    return _draft(documents, dates, settings)


def given_like(corpus: Corpus, texts: Iterable[Any], times: np.ndarray) -> Corpus:
    dates = Dates(times, np.zeros(len(times), dtype=bool))
    return _draft(_documents(texts, len(times)), dates, corpus.settings or _VERBATIM)


def load_like(corpus: Corpus, source: Any, overrides: dict[str, Any]) -> Corpus:
    if source is None:
        raise VadtmError("Give the new documents as a path or a data frame, not None.")
    own = corpus.settings or _VERBATIM
    asked = DataSettings.parse(overrides).model_dump(exclude_defaults=True)
    for key in asked.keys() - {"path", *FILE_SETTINGS}:
        if asked[key] != getattr(own, key):
            raise VadtmError(
                f"data.{key} is fixed by the trained model. New files take only "
                f"{', '.join(f'data.{name}' for name in FILE_SETTINGS)}."
            )
    fresh: dict[str, Any] = dict.fromkeys(("text", "time", "encoding", "sheet", "test"))
    if told := asked.keys() & {"date_order", "date_format"}:
        fresh |= {"date_order": None, "date_format": None}
    path = {"path": source} if _is_path(source) else {}
    settings = DataSettings.parse(own.model_dump() | fresh | asked | path)
    parse = parse_dates if told else parse_later_dates
    draft = load(None if path else source, settings, corpus.origin, parse)
    if corpus.timeline.unit is None:  # the corpus's times are plain numbers, so these may be too
        numbers = pl.Series(draft.columns[draft.origin["time"]]).cast(pl.Float64, strict=False)
        if numbers.null_count() <= np.isnat(draft.times).sum():
            exact = numbers.cast(pl.Int64) if (numbers % 1 == 0).all() else numbers
            draft = replace(draft, times=as_times(exact.to_numpy()))
    return draft


def build(draft: Corpus) -> Corpus:
    """Choose the language, passages, slices and words for a draft's documents."""
    assert draft.settings is not None
    assert draft.documents is not None
    settings, documents, reasons = draft.settings, draft.documents, draft.left_out
    assembly.require_rows(reasons)
    settings = _resolved(settings, documents.filter(reasons == ""))
    rule: Any = settings.slices
    if isinstance(rule, list):
        rule = parse_dates(pl.Series(rule), settings.date_order).times
    elif not settings.keep_stray_dates:
        reasons = leave_out(reasons, stray_dates(draft.times), assembly.STRAY)
        assembly.require_rows(reasons)
    draft = _split(replace(draft, settings=settings, left_out=reasons))
    dated = draft.times[draft.passage_rows[(reasons == "")[draft.passage_rows]]]
    draft = assembly.place(draft, cut_timeline(dated, rule))
    draft = replace(draft, left_out=leave_out(reasons, draft.row_slices < 0, assembly.OUTSIDE))
    if not draft.test_rows.any():
        slices = np.where(draft.left_out == "", draft.row_slices, -1)
        draft = replace(draft, test_rows=choose_test_rows(settings.test, slices))
    draft = assembly.cut_vocabulary(count_words(draft, learn=True))
    return assembly.finish(draft, settings.validation)


def count_like(corpus: Corpus, draft: Corpus, learn: bool = False) -> Corpus:
    """Count a draft's documents with a corpus's text settings and, unless learnt anew, phrases."""
    assert draft.documents is not None
    documents = draft.documents
    settings = corpus.settings or _VERBATIM.model_copy(
        update={"tokenized": documents.dtype != pl.String}
    )
    reasons = draft.left_out.copy()
    reasons[np.isin(reasons, [assembly.NO_WORDS, assembly.NO_KNOWN_WORDS])] = ""
    documents = documents if settings.tokenized else as_text(documents)
    draft = replace(draft, documents=documents, left_out=reasons, phrases=corpus.phrases)
    draft = count_words(_split(replace(draft, settings=settings)), learn)
    if corpus.settings:
        return draft
    cased = {} if settings.tokenized else {word.lower(): word for word in sorted(corpus.vocabulary)}
    words = [cased.get(word, word) for word in draft.vocabulary]
    return replace(draft, vocabulary=words, settings=None, stems=None)


def count_words(draft: Corpus, learn: bool) -> Corpus:
    """Count every stem, and name each by its commonest form in the training rows."""
    assert draft.settings is not None
    assert draft.documents is not None
    training = assembly.training_passages(draft)
    tokens = tokenize(passage_texts(draft, np.arange(len(training))), draft.settings)
    phrases = draft.phrases
    if learn and draft.settings.phrases:
        phrases = learn_phrases(tokens, np.flatnonzero(training))
    tokens = join_phrases(tokens, phrases)
    counts, names = _by_stem(tokens, training)

    wordless = np.bincount(draft.passage_rows, np.diff(tokens.offsets), draft.num_rows) == 0
    foreign = wordless.copy()
    foreign[wordless] = (
        as_text(draft.documents.filter(wordless))
        .str.contains(f"[{language.UNSEGMENTED}]")
        .to_numpy()
    )
    reasons = leave_out(draft.left_out, foreign, assembly.UNSEGMENTED)
    return replace(
        draft,
        counts=counts,
        vocabulary=list(names.values()),
        stems=list(names),
        phrases=phrases,
        left_out=leave_out(reasons, wordless, assembly.NO_WORDS),
    )


def token_sample(corpus: Corpus, max_tokens: int) -> list[list[str]]:
    sizes = corpus.counts.sum(axis=1)
    count = int(np.clip(max_tokens / sizes.mean(), 1, len(sizes))) if len(sizes) else 0
    sample = passage_words(corpus, np.linspace(0, len(sizes) - 1, count).astype(int))
    total = sum(map(len, sample))
    if total <= max_tokens:
        return sample
    return [words[: len(words) * max_tokens // total] for words in sample]


def passage_words(corpus: Corpus, passages: np.ndarray) -> list[list[str]]:
    """The vocabulary words of some passages, in the order of the text."""
    tokens = tokenize(passage_texts(corpus, passages), corpus.settings or _VERBATIM)
    tokens = join_phrases(tokens, corpus.phrases)
    ids = look_up(tokens.stems, corpus.stems or corpus.vocabulary)[tokens.ids]
    return [
        [corpus.vocabulary[word] for word in part.tolist() if word >= 0]
        for part in np.split(ids, tokens.offsets[1:])[:-1]
    ]


def find_word(corpus: Corpus, query: str) -> str | None:
    tokens = tokenize(files.as_documents([query]), corpus.settings or _VERBATIM)
    tokens = join_phrases(tokens, corpus.phrases)
    ids = look_up(tokens.stems, corpus.stems or corpus.vocabulary)[tokens.ids]
    return corpus.vocabulary[ids[0]] if len(ids) == 1 and ids[0] >= 0 else None


def _is_path(source: Any) -> bool:
    parts = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(part, str | os.PathLike) for part in parts)


def _documents(texts: Iterable[Any], num_times: int) -> pl.Series:
    documents = files.as_documents(one_column(texts, "texts"))
    if len(documents) != num_times:
        raise VadtmError(f"There are {len(documents):,} texts but {num_times:,} times.")
    return documents


def _joined(texts: pl.DataFrame, settings: DataSettings) -> pl.Series:
    """One document a row. Placeholders are blanked first, so that they do not join a title."""
    first = texts.to_series()
    if texts.width == 1 and first.dtype == pl.List(pl.String):
        return first
    parts = [
        as_text(part) if part.dtype in columns.WORDED else pl.Series(columns.as_typed(part))
        for part in (files.as_documents(c) if c.dtype == pl.Binary else c for c in texts)
    ]
    if len(parts) > 1:
        parts = [part.set(is_blank(part), None) for part in parts]
        return pl.select(pl.concat_str(parts, separator="\n", ignore_nulls=True)).to_series()
    if settings.tokenized and parts[0].str.contains(r'^(?:\[".*"\]|\[\]|)$').all():  # lists in JSON
        return parts[0].replace("", "[]").str.json_decode(pl.List(pl.String))
    return parts[0]


def _require_readable(dates: Dates, column: pl.Series) -> None:
    bad, good = dates.unreadable.sum(), np.sum(~np.isnat(dates.times))
    if bad > max(MAX_UNREADABLE_SHARE * (bad + good), 1 if good else 0):
        row = int(dates.unreadable.argmax())
        raise VadtmError(
            f"{bad:,} of {bad + good:,} times are not readable as dates, such as "
            f"{str(column[row])[:60]!r} in row {row + 1:,}. Choose another column with data.time, "
            "or say how they are written with data.date_order or data.date_format."
        )


def _draft(documents: pl.Series, dates: Dates, settings: DataSettings) -> Corpus:
    is_text = documents.dtype == pl.String
    documents = documents.fill_null("" if is_text else []).alias("")
    texts = as_text(documents)
    if (oversize := texts.str.len_chars() > MAX_CELL_CHARACTERS).any():
        raise too_long(f"The text of row {oversize.arg_true()[0] + 1:,}")
    blank = (is_blank(texts) if is_text else texts == "").to_numpy()
    reasons = leave_out(None, dates.unreadable, assembly.BAD_DATE)
    reasons = leave_out(reasons, np.isnan(dates.times), assembly.NO_DATE)
    known = {
        "path": None,
        "date_order": dates.order,
        "tokenized": settings.tokenized or not is_text,
    }
    return Corpus.draft(
        sparse.csr_array((len(documents), 0), dtype=np.float32),
        dates.times,
        vocabulary=[],
        left_out=leave_out(reasons, blank, assembly.NO_TEXT),
        documents=documents,
        settings=settings.model_copy(update=known),
        origin={"duplicates": int(np.sum(~blank)) - texts.filter(~blank).hash().n_unique()},
    )


def _resolved(settings: DataSettings, documents: pl.Series) -> DataSettings:
    """The settings with each `auto` decided, so that later documents are read in the same way."""
    decided: dict[str, Any] = {}
    if settings.passages == "auto":
        decided["passages"] = automatic_passages(documents)
    if not settings.tokenized:
        sample = " ".join(documents.gather_every(1 + len(documents) // 200).str.head(500))
        language.require_word_breaks(sample)
        if settings.language == "auto":
            decided["language"] = language.detect_language(sample)
    return settings.model_copy(update=decided)


def _split(draft: Corpus) -> Corpus:
    assert draft.settings is not None
    assert draft.documents is not None
    rows, spans = split_documents(draft.documents, draft.settings.passages)
    return replace(draft, passage_rows=rows, spans=spans)


def _by_stem(tokens: Tokens, training: np.ndarray) -> tuple[sparse.csr_array, dict[str, str]]:
    ones = np.ones(len(tokens.ids), dtype=np.float32)
    shape = (len(training), len(tokens.words))
    offsets = tokens.offsets.astype(np.int32 if len(ones) < 2**31 else np.int64)
    forms = sparse.csr_array((ones, tokens.ids, offsets), shape)
    uses = (training.astype(np.float32) @ forms).tolist()
    names: dict[str, str] = {}
    for form in sorted(range(len(uses)), key=lambda form: (-uses[form], tokens.words[form])):
        names.setdefault(tokens.stems[form], tokens.words[form])
    return project(forms, tokens.stems, list(names)), names
