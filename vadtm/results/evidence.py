"""What the documents themselves say about each topic, with as little smoothing as can be had."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from vadtm.results.documents import document_shares, normalise, passage_lengths, sum_by

if TYPE_CHECKING:
    from vadtm.results.result import Result

ABOUT = 0.2  # a passage is about its largest topic, and any other with this share of it
PRESENT = 0.02  # a slice has a topic if it has this part of an average topic's passages


class Evidence:
    """Arrays that the tables share. T is slices, V words, K topics and P passages.

    Words are assigned to topics afresh, with each topic's wording averaged over time. A slice
    then differs from its neighbours by its own counts, and not by what the fit smoothed or
    overfitted there.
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
    def surprise(self) -> sparse.csr_array:
        """(P, V): each count over its probability. Times θφ, that is a topic's part of it."""
        counts, mix = self.counts, self.mix(self.passage_topic)
        passages = np.repeat(np.arange(counts.shape[0], dtype=np.int32), np.diff(counts.indptr))
        probability = np.empty(counts.nnz, np.float32)
        step = 2**17 // mix.shape[1] + 1  # blocks that stay in the cache
        for start in range(0, counts.nnz, step):
            block = slice(start, start + step)
            shares, words = (
                mix.take(passages[block], 0),
                self.wording.take(counts.indices[block], 0),
            )
            probability[block] = np.einsum("nk,nk->n", shares, words)
        ratios = counts.data.astype(np.float32) / np.maximum(probability, 1e-20)
        return sparse.csr_array((ratios, counts.indices, counts.indptr), shape=counts.shape)

    @cached_property
    def passage_shares(self) -> np.ndarray:
        """(P, K): the topics' shares of a passage's own words, free of the prior's pull."""
        tokens = self.passage_topic * (self.surprise @ self.wording)[:, : self.num_topics]
        return np.where(tokens.any(axis=1, keepdims=True), normalise(tokens), self.passage_topic)

    @cached_property
    def doc_shares(self) -> np.ndarray:
        """(rows, K): `passage_shares` by document."""
        return document_shares(self.corpus, self.passage_shares)

    @cached_property
    def row_slices(self) -> np.ndarray:
        """(rows,): a document's slice, or -1 if it has no words to count."""
        return np.where(self.doc_shares.any(axis=1), self.corpus.row_slices, -1)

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
        return (np.array(found) >= np.maximum(1, PRESENT * average)).T

    def topic_counts(self, topic: int) -> tuple[np.ndarray, sparse.csr_array]:
        """The documents with a passage about a topic, and (documents, V) its words in those.

        Counts are per word of the document, so that each document has one voice.
        """
        passages = self.about[topic]
        rows, documents = np.unique(self.corpus.passage_rows[passages], return_inverse=True)
        weights = self.passage_topic[passages, topic] / self._row_lengths[rows][documents]
        counts = sum_by(documents, len(rows), weights) @ self.surprise[passages]
        counts.data *= self.wording[counts.indices, topic]
        return rows, counts

    @cached_property
    def _row_lengths(self) -> np.ndarray:
        return np.bincount(self.corpus.passage_rows, self.lengths, self.corpus.num_rows)
