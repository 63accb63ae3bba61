"""The short table that ends a run."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from rich import box
from rich.cells import cell_len
from rich.table import Column, Table
from rich.text import Text

from vadtm.results.prevalence import trends
from vadtm.results.words import era_words

if TYPE_CHECKING:
    from vadtm.results.result import Result

MAX_ROWS = 30
WORDS_WIDTH = 30  # two such columns and the rest fill 80


def overview(result: Result) -> Table:
    """The largest topics, in the order in which they had their day."""
    columns, evidence = trends(result), result.evidence
    shown = result.shown
    topics = sorted(shown, key=lambda topic: -columns["share"][topic])[:MAX_ROWS]
    shares = evidence.usage / np.maximum(evidence.usage.sum(axis=1, keepdims=True), 1e-9)
    centres = np.arange(len(shares)) @ shares / np.maximum(shares.sum(axis=0), 1e-9)
    more = len(shown) - len(topics)
    table = Table(
        Column("topic", justify="right"),
        Column("early words", overflow="ellipsis", no_wrap=True, max_width=WORDS_WIDTH),
        Column("late words", overflow="ellipsis", no_wrap=True, max_width=WORDS_WIDTH),
        Column("trend", no_wrap=True),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        caption=f"and {more} smaller topics" if more else None,
    )
    eras = era_words(evidence, 6)
    for topic in sorted(topics, key=lambda topic: centres[topic]):
        cells = (_fit([result.vocabulary[w] for w in era[topic] if w >= 0]) for era in eras)
        table.add_row(str(topic), *cells, columns["trend"][topic])
    return table


def _fit(words: list[str]) -> Text:
    """As many whole words as fit, with nothing that a terminal would obey."""
    while len(words) > 1 and cell_len(", ".join(words)) > WORDS_WIDTH:
        words.pop()
    return Text("".join(filter(str.isprintable, ", ".join(words))))
