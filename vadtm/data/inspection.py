"""`vadtm inspect`: what would be read, before anything is trained."""

import re
from typing import Any

import numpy as np

from vadtm.data.corpus import Corpus
from vadtm.data.reading import passage_words

_BAR_WIDTH = 30
_SHOWN_SLICES = 60
_SHOWN_WORDS = 30


def inspect(path: Any = None, **settings: Any) -> str:
    """The columns, slices, commonest words and rows left out, and one document as it is read."""
    corpus = Corpus.read(path, **settings)
    parts = [corpus.describe(), _columns(corpus), _slices(corpus), _words(corpus)]
    parts += [_left_out(corpus), _example(corpus)]
    # A file's own control characters must not steer the terminal.
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", "\n\n".join(filter(None, parts)))


def _columns(corpus: Corpus) -> str:
    others = [name for name in corpus.columns if name != corpus.origin["time"]]
    return f"Other columns: {', '.join(others)}" if others else ""


def _slices(corpus: Corpus) -> str:
    sizes = np.bincount(corpus.row_slices[corpus.left_out == ""])
    width = max(map(len, corpus.slices))
    lines = [
        f"  {label:<{width}} {size:>9,} {'#' * round(_BAR_WIDTH * size / sizes.max())}".rstrip()
        for label, size in zip(corpus.slices, sizes, strict=True)
    ]
    if len(lines) > _SHOWN_SLICES:
        half = _SHOWN_SLICES // 2
        lines[half:-half] = [f"  and {len(lines) - 2 * half:,} more"]
    return "\n".join(["Documents in each slice", *lines])


def _words(corpus: Corpus) -> str:
    totals = corpus.counts.sum(axis=0)
    commonest = np.argsort(-totals, kind="stable")[:_SHOWN_WORDS]
    listed = ", ".join(f"{corpus.vocabulary[word]} {totals[word]:,.0f}" for word in commonest)
    return f"Commonest words\n  {listed}"


def _left_out(corpus: Corpus) -> str:
    lines = []
    for reason, count in corpus.summary()["left_out"].items():
        rows = ", ".join(map(str, np.flatnonzero(corpus.left_out == reason)[:10] + 1))
        lines.append(f"  {reason}: {rows}" + f" and {count - 10:,} more" * (count > 10))
    return "\n".join(["Rows left out, counted from 1", *lines]) if lines else ""


def _example(corpus: Corpus) -> str:
    passage = np.array([len(corpus.passage_rows) // 2])
    before = " ".join("".join(corpus.excerpts(passage, 500) or []).split())
    after = passage_words(corpus, passage)[0]
    row = corpus.passage_rows[passage[0]]
    return (
        f"Row {row + 1:,}, in {corpus.slices[corpus.row_slices[row]]}\n"
        f"  before: {before}\n  after:  {' '.join(after[:50])}{' …' * (len(after) > 50)}"
    )
