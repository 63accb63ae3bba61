"""Passages to streams of word numbers.

Text is first split at spaces, which is cheap. A block of millions of pieces has few distinct
ones, and only those go through the Unicode rules, the patterns and the stop list.
"""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from vadtm.data.cleaning import change_where, clean, normalise
from vadtm.data.language import HAN, UNSEGMENTED, function_words, segment_chinese, stem_words
from vadtm.data.passages import as_text
from vadtm.data.settings import DataSettings

BLOCK_BYTES = 10_000_000
MAX_WORD_LENGTH = 40
_FIRST_MARKER = 0xF0000  # private-use characters stand in for protected terms
_OTHER_SCRIPTS = f"[{HAN}{UNSEGMENTED}]"
_WORD = (
    rf"[\p{{L}}--{_OTHER_SCRIPTS}][[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--{_OTHER_SCRIPTS}]*"
    rf"|[{HAN}]+|[\x{{F0000}}-\x{{FFFFD}}]"
)
_SYLLABIC = re.compile(f"[{HAN}가-힣]")


class Tokens(NamedTuple):
    words: list[str]  # each distinct form
    stems: list[str]  # of each form
    ids: np.ndarray  # (tokens,) into words, in the order of the text
    offsets: np.ndarray  # (passages + 1,) where each passage starts in ids


def tokenize(passages: pl.Series, settings: DataSettings) -> Tokens:
    passages = passages if settings.tokenized else as_text(passages)
    sizes = passages.str.len_bytes() if passages.dtype == pl.String else passages.list.len() * 8
    blocks = np.cumsum(sizes.to_numpy(), dtype=np.int64) // BLOCK_BYTES
    starts, lengths = np.unique(blocks, return_index=True, return_counts=True)[1:]
    numbers: dict[str, int] = {}
    stream = bytearray()  # grows in place, where joining arrays would hold everything twice
    counts = [np.zeros(1, dtype=np.int64)]
    for start, length in zip(starts, lengths, strict=True):
        pieces, piece_ids, piece_offsets = _numbered(
            _split(passages.slice(start, length), settings)
        )
        forms, form_ids, form_offsets = _numbered(_words_of(pieces, settings))
        word_ids = _word_numbers(forms.to_list(), numbers, settings)[form_ids]
        word_offsets = _offsets(word_ids >= 0)[form_offsets]
        ids, offsets = _expand(piece_ids, word_ids[word_ids >= 0], word_offsets)
        stream += ids.tobytes()
        counts.append(np.diff(offsets[piece_offsets]))
    words = list(numbers)
    offsets = np.cumsum(np.concatenate(counts))
    return Tokens(words, stem_words(words, settings), np.frombuffer(stream, np.int32), offsets)


def _split(passages: pl.Series, settings: DataSettings) -> pl.Series:
    if settings.tokenized:
        return passages.str.extract_all(r"\S+") if passages.dtype == pl.String else passages
    passages = clean(passages)
    terms = {word: "" for word in settings.stop_words if not word.isalpha()}
    terms |= {term: chr(_FIRST_MARKER + place) for place, term in enumerate(settings.protected)}
    for term in sorted(terms, key=len, reverse=True):
        passages = passages.str.replace_all(_term_pattern(term, settings), f" {terms[term]} ")
    return passages.str.split(" ")


def _term_pattern(term: str, settings: DataSettings) -> str:
    """A whole term in any case, unless only its case tells it from a stop word, as with US."""
    parts = pl.Series(re.split(r"[\s-]+", term.strip())).str.escape_regex()
    pattern = r"[\s\p{Pd}]+".join(parts)
    if term.islower() or term.lower() not in function_words(settings.language):
        pattern = f"(?i:{pattern})"
    if re.match(f"[{HAN}]", term):
        return pattern
    unicode = "-u" if settings.language == "chinese" else "u"  # where AI stands inside a run of Han
    return rf"(?{unicode}:\b{{start-half}}){pattern}(?{unicode}:\b{{end-half}})"


def _words_of(pieces: pl.Series, settings: DataSettings) -> pl.Series:
    if settings.tokenized:
        return (
            pieces.reshape((-1, 1)).arr.to_list()
            if len(pieces)
            else pieces.cast(pl.List(pl.String))
        )
    pieces = change_where(
        normalise(pieces), f"[{HAN}]", lambda some: pl.Series(list(map(segment_chinese, some)))
    )
    return pieces.str.extract_all(_WORD)


def _word_numbers(forms: list[str], numbers: dict[str, int], settings: DataSettings) -> np.ndarray:
    """Each form's number, handing out new ones, or -1 for a form that is dropped."""
    if settings.tokenized:
        dropped = {"", *settings.stop_words}
        words = [None if form in dropped else form for form in forms]
    else:
        dropped = {form for form in forms if not _is_word(form, settings.min_length)}
        dropped |= function_words(settings.language)
        if settings.stop_words:
            unwanted = set(
                stem_words(normalise(pl.Series(settings.stop_words)).to_list(), settings)
            )
            stems = zip(forms, stem_words(forms, settings), strict=True)
            dropped |= {form for form, stem in stems if stem in unwanted}
        terms = {chr(_FIRST_MARKER + place): term for place, term in enumerate(settings.protected)}
        words = [terms.get(form) or (None if form in dropped else form) for form in forms]
    ids = [-1 if word is None else numbers.setdefault(word, len(numbers)) for word in words]
    return np.array(ids, dtype=np.int32)


def _is_word(form: str, min_length: int) -> bool:
    if len(form) >= min_length:
        return len(form) <= MAX_WORD_LENGTH and form[0].isalpha()
    return len(form) == 2 and bool(_SYLLABIC.match(form))


def _numbered(lists: pl.Series) -> tuple[pl.Series, np.ndarray, np.ndarray]:
    """The distinct strings in some lists, each item's place among them, and the lists' offsets."""
    items = lists.explode(empty_as_null=False, keep_nulls=False).fill_null("")
    distinct = items.unique(maintain_order=True)
    places = items.cast(pl.Enum(distinct)).to_physical().to_numpy()
    return distinct, places, _offsets(lists.list.len().fill_null(0).to_numpy())


def _offsets(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def _expand(
    picks: np.ndarray, values: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The picked runs of `values`, one after another, and their new offsets."""
    lengths = np.diff(offsets)[picks]
    ends = _offsets(lengths)
    return values[np.repeat(offsets[picks] - ends[:-1], lengths) + np.arange(ends[-1])], ends
