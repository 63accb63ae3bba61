"""Corpus → rounds of sparse batches. A round depends on the seed and its number alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from pytorch_lightning import LightningDataModule

from vadtm.data.batch import Batch
from vadtm.data.corpus import Corpus


@dataclass(frozen=True)
class Rounds:
    """How a model wants its documents."""

    batch_size: int
    size: int  # documents in a round, at most
    count_power: float = 1.0
    tied: int = 0  # the first rounds, in which all slices share their topics
    tied_size: int = 0  # documents in each of those, or more if needed to hold
    tied_counts: int = 0  # this many non-zero counts


@dataclass(frozen=True)
class Batches:
    counts: sp.csr_array
    slices: np.ndarray
    groups: list[np.ndarray]  # the rows of each batch
    tied: bool = False

    def __len__(self) -> int:
        return len(self.groups)

    def __iter__(self) -> Iterator[Batch]:
        return (Batch.gather(self.counts, self.slices, rows, self.tied) for rows in self.groups)


def group_by_slice(rows: np.ndarray, slices: np.ndarray, batch_size: int) -> list[np.ndarray]:
    """Cut rows into batches of one slice each, in their given order.

    Thin slices share a batch with their neighbours: a batch costs much the same however small.
    """
    groups, start = [], 0
    by_slice = np.argsort(slices[rows], kind="stable")
    for end in np.cumsum(np.bincount(slices[rows])):
        if end > start and (end - start >= batch_size / 2 or end == len(rows)):
            parts = np.array_split(by_slice[start:end], -((start - end) // batch_size))
            groups += [rows[np.sort(part)] for part in parts]
            start = end
    return groups


def damp(counts: sp.csr_array, power: float) -> sp.csr_array:
    return sp.csr_array((counts.data**power, counts.indices, counts.indptr), counts.shape)


class CorpusDataModule(LightningDataModule):
    def __init__(self, corpus: Corpus, rounds: Rounds, seed: int) -> None:
        super().__init__()
        self.corpus, self.rounds, self.seed = corpus, rounds, seed
        self.counts = damp(corpus.counts, rounds.count_power)
        self.slices = corpus.passage_slices
        usable = ~corpus.test_rows[corpus.passage_rows]
        held_out = corpus.validation_rows[corpus.passage_rows]
        self.rows = np.arange(len(self.slices))
        self.usable_rows = np.flatnonzero(usable)
        self.train_rows = corpus.training_passages
        self.validation_rows = np.flatnonzero(usable & held_out)
        mean_counts = self.counts.nnz / len(self.slices)
        self.tied_size = max(rounds.tied_size, round(rounds.tied_counts / mean_counts))

    def sample(self, size: int, round_number: int) -> np.ndarray:
        """Training rows in random order, each as often as any other, give or take one."""
        total = len(self.train_rows)
        size = min(size, total)
        return self._shuffled[(round_number * size + np.arange(size)) % total]

    def batches(self, rows: np.ndarray) -> Batches:
        groups = group_by_slice(rows, self.slices, self.rounds.batch_size)
        return Batches(self.counts, self.slices, groups)

    def train_dataloader(self) -> Batches:
        assert self.trainer is not None
        number, rounds = self.trainer.current_epoch, self.rounds
        tied = number < rounds.tied
        rng = np.random.default_rng([self.seed, number])
        rows = rng.permutation(self.sample(self.tied_size if tied else rounds.size, number))
        groups = group_by_slice(rows, self.slices * (not tied), rounds.batch_size)
        # Each rank takes a part of every batch, so that all take the same number of steps.
        groups = [self._share(groups[index]) for index in rng.permutation(len(groups))]
        return Batches(self.counts, self.slices, groups, tied)

    def val_dataloader(self) -> "Halves":
        slices = self.slices[self.validation_rows]
        groups = group_by_slice(np.arange(len(slices)), slices, self.rounds.batch_size)
        groups = [self._share(group) for group in groups]
        return Halves(*(Batches(half, slices, groups) for half in self._halves))

    def _share(self, rows: np.ndarray) -> np.ndarray:
        assert self.trainer is not None
        return rows[self.trainer.global_rank :: self.trainer.world_size]

    @cached_property
    def _shuffled(self) -> np.ndarray:
        return np.random.default_rng(self.seed).permutation(self.train_rows)

    @cached_property
    def _halves(self) -> tuple[sp.csr_array, sp.csr_array]:
        """Each validation token goes to the half that is seen or the half that is scored."""
        whole = self.corpus.counts[self.validation_rows]
        seen = whole.copy()
        seen.data[:] = np.random.default_rng(0).binomial(whole.data.astype(np.int64), 0.5)
        return damp(seen, self.rounds.count_power), whole - seen


@dataclass(frozen=True)
class Halves:
    seen: Batches
    scored: Batches

    def __len__(self) -> int:
        return len(self.seen)

    def __iter__(self) -> Iterator[tuple[Batch, Batch]]:
        return zip(self.seen, self.scored, strict=True)
