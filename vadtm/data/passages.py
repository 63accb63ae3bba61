"""Long documents in parts. A passage is a span of its document, and the spans cover all of it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from vadtm.data.language import HAN

if TYPE_CHECKING:
    from vadtm.data.corpus import Corpus

LONG_DOCUMENT_BYTES = 6_000  # about 1,000 words
AUTOMATIC_PASSAGE_WORDS = 200
_PARAGRAPH_END = re.compile(r"\n[^\S\n]*\n\s*")
_LINE_END = re.compile(r"\n\s*")


def automatic_passages(documents: pl.Series) -> str | int:
    is_long = documents.dtype == pl.String and (
        np.median(documents.str.len_bytes().to_numpy()) > LONG_DOCUMENT_BYTES
    )
    return AUTOMATIC_PASSAGE_WORDS if is_long else "whole"


def split_documents(documents: pl.Series, rule: str | int) -> tuple[np.ndarray, np.ndarray]:
    """Each passage's row, and its (start, end) in characters or, for a token list, in tokens."""
    is_text = documents.dtype == pl.String
    lengths = (documents.str.len_chars() if is_text else documents.list.len()).to_numpy()
    if rule == "whole" or (rule == "paragraphs" and not is_text) or not len(documents):
        return np.arange(len(documents)), np.stack([0 * lengths, lengths], axis=1).astype(int)
    if isinstance(rule, int) and not is_text:
        cuts = [list(range(rule, length, rule)) for length in lengths]
    else:
        cuts = [_cuts(document, rule) for document in documents]
    starts = [start for inner in cuts for start in (0, *inner)]
    ends = [end for inner, length in zip(cuts, lengths, strict=True) for end in (*inner, length)]
    rows = np.repeat(np.arange(len(cuts)), [len(inner) + 1 for inner in cuts])
    return rows, np.array([starts, ends], dtype=int).T


def passage_texts(corpus: Corpus, passages: np.ndarray) -> pl.Series:
    assert corpus.documents is not None
    assert corpus.spans is not None
    texts = corpus.documents.gather(corpus.passage_rows[passages])
    if (corpus.settings is None or corpus.settings.passages == "whole") and not corpus.spans[
        :, 0
    ].any():
        return texts
    starts, ends = corpus.spans[passages].T
    parts = pl.lit(texts).str if texts.dtype == pl.String else pl.lit(texts).list
    return pl.select(parts.slice(pl.lit(starts), pl.lit(ends - starts))).to_series()


def as_text(documents: pl.Series) -> pl.Series:
    return documents if documents.dtype == pl.String else documents.list.join(" ")


def stack_documents(parts: list[tuple[pl.Series | None, int]], like: pl.Series) -> pl.Series:
    """Several corpora's documents in one column, with nulls for those that hold none."""
    return pl.concat([
        documents.alias("")
        if documents is not None and documents.dtype == like.dtype
        else like.clear(num_rows).alias("")
        for documents, num_rows in parts
    ])  # fmt: skip


def _cuts(text: str, rule: str | int) -> list[int]:
    if rule == "paragraphs":  # at blank lines, or in a text without any, at line ends
        pattern = _PARAGRAPH_END if _PARAGRAPH_END.search(text.strip()) else _LINE_END
    else:  # two Chinese characters count as a word; a tag or a run of them is never cut
        word = rf"(?:[^\s<{HAN}]++|<[^<>]{{0,300}}+>|<)++|[{HAN}]{{1,2}}+"
        pattern = re.compile(rf"(?:(?:{word})\s*+){{1,{rule}}}+[{HAN}]*+\s*+")
    return [match.end() for match in pattern.finditer(text) if match.end() < len(text)]
