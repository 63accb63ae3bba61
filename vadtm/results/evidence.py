"""What the documents themselves say about each topic, with as little smoothing as can be had."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from vadtm.results.documents import document_shares, normalise, passage_lengths, sum_by
from vadtm.results.moments import Moments

if TYPE_CHECKING:
    from vadtm.results.result import Result

STEPS = 8  # of expectation-maximisation, from the fitted shares
BLOCK = 2**18  # numbers worked on at once, so that they stay in the cache
ABOUT = 0.2  # a passage is about its largest topic, and any other with this share of it
PRESENT = 0.02  # a slice has a topic if it has this part of an average topic's passages,
TRACE = 0.1  # and this part of an average topic's share, or of the topic's own peak


class Evidence:
    """Arrays that the tables share. T is slices, V words, K topics and P passages.

    A fit pulls each passage towards its slice's mean, and each slice's words towards its
    neighbours'. That suits one passage, but it biases a slice's mean, ties its documents together
    and smears a break. So words are assigned to topics afresh here, with no prior and with each
    topic's wording averaged over time: a slice then differs from the next by its own counts alone.
    """

    def __init__(self, result: Result) -> None:
        self.corpus = result.corpus
        self.components = result.components
        self.passage_topic = result.passage_topic
        self.background_share = result.background_share
        self.num_slices = len(self.corpus.slices)
        self.num_topics = self.passage_topic.shape[1]
        self.counts = sparse.csr_array(self.corpus.counts)
        self.lengths = passage_lengths(self.corpus)

    def mix(self, shares: np.ndarray) -> np.ndarray:
        """(n, K) shares of the topics → shares of the components, the background being last."""
        if not self.background_share:
            return shares
        background = shares.sum(axis=1, keepdims=True) * self.background_share
        return np.hstack([shares * (1 - self.background_share), background])

    @cached_property
    def has_word(self) -> np.ndarray:
        """(T, V): whether a slice's documents contain a word."""
        return (sum_by(self.corpus.passage_slices, self.num_slices) @ self.counts).toarray() > 0

    @cached_property
    def usage(self) -> np.ndarray:
        """(T, components): the tokens that each gives to a slice."""
        by_slice = sum_by(self.corpus.passage_slices, self.num_slices, self.lengths)
        return self.mix(by_slice @ self.passage_topic)

    @cached_property
    def wording(self) -> np.ndarray:
        """(V, components): each one's words over all time, slices weighted by its use of them."""
        weights = normalise(self.usage.T + np.float32(1e-9)).T
        return np.einsum("tvk,tk->vk", self.components, np.ascontiguousarray(weights))

    @cached_property
    def _assignment(self) -> tuple[np.ndarray, sparse.csr_array]:
        """`passage_shares`, and (P, V) each count over its probability under those shares."""
        counts, num_topics = self.counts, self.num_topics
        shares, surprise = self.passage_topic.astype(np.float32), np.zeros(counts.nnz, np.float32)
        for passages, entries in _equal_lengths(counts.indptr, BLOCK // num_topics):
            words = self.wording.take(counts.indices[entries], axis=0)  # (B, L, components)
            found, own = counts.data[entries], shares[passages]
            for step in range(STEPS + 1):
                probability = (words @ self.mix(own)[:, :, None])[:, :, 0]
                ratios = (found / np.maximum(probability, 1e-20)).astype(np.float32, copy=False)
                if step < STEPS:
                    own = normalise(own * ((ratios[:, None] @ words)[:, 0, :num_topics] + 1e-9))
            shares[passages], surprise[entries] = own, ratios
        return shares, sparse.csr_array((surprise, counts.indices, counts.indptr), counts.shape)

    @property
    def passage_shares(self) -> np.ndarray:
        """(P, K): the topics' shares of a passage's own words, free of the prior's pull."""
        return self._assignment[0]

    @cached_property
    def doc_shares(self) -> np.ndarray:
        """(rows, K): `passage_shares` by document."""
        return document_shares(self.corpus, self.passage_shares)

    @cached_property
    def row_slices(self) -> np.ndarray:
        """(rows,): a document's slice, or -1 if it has no words to count."""
        return np.where(self.doc_shares.any(axis=1), self.corpus.row_slices, -1)

    @cached_property
    def by_slice(self) -> Moments:
        return Moments.of(self.doc_shares, self.row_slices, self.num_slices)

    @cached_property
    def about(self) -> list[np.ndarray]:
        """For each topic, the passages that are about it."""
        shares = self.passage_shares
        is_about = shares >= np.minimum(shares.max(axis=1, keepdims=True), ABOUT)
        is_about[self.lengths == 0] = False
        return [np.flatnonzero(column) for column in np.ascontiguousarray(is_about.T)]

    @cached_property
    def has_topic(self) -> np.ndarray:
        """(T, K): whether a topic is present in a slice."""
        slices = self.corpus.passage_slices
        found = [np.bincount(slices[about], minlength=self.num_slices) for about in self.about]
        average = np.bincount(slices, minlength=self.num_slices) / self.num_topics
        share = self.by_slice.mean
        trace = TRACE * np.minimum(1 / self.num_topics, share.max(axis=0))
        return (np.array(found) >= np.maximum(1, PRESENT * average)).T & (share >= trace)

    def topic_counts(self, topic: int) -> tuple[np.ndarray, sparse.csr_array]:
        """The documents with a passage about a topic, and (documents, V) its words in those.

        Counts are per word of the document, so that each document has one voice.
        """
        passages = self.about[topic]
        rows, documents = np.unique(self.corpus.passage_rows[passages], return_inverse=True)
        weights = self.passage_shares[passages, topic] / self._row_lengths[rows][documents]
        counts = sum_by(documents, len(rows), weights) @ self._assignment[1][passages]
        counts.data *= self.wording[counts.indices, topic]
        return rows, counts

    @cached_property
    def _row_lengths(self) -> np.ndarray:
        return np.bincount(self.corpus.passage_rows, self.lengths, self.corpus.num_rows)


def _equal_lengths(indptr: np.ndarray, most: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows (B,) with equally many entries, and those entries (B, L), about `most` at a time."""
    lengths = np.diff(indptr)
    order = np.argsort(lengths, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        if length := int(lengths[rows[0]]):
            for block in np.array_split(rows, min(len(rows), len(rows) * length // most + 1)):
                yield block, indptr[block, None] + np.arange(length)
