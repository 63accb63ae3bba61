import numpy as np
import pytest
from scipy import sparse

from vadtm import Corpus

WORDS_PER_TOPIC = 15


class Planted:
    """Documents of known topics, each with words of its own, in slices of known log shares."""

    def __init__(self, log_shares, per_slice=40, seed=0):
        rng = np.random.default_rng(seed)
        self.shares = np.exp(log_shares) / np.exp(log_shares).sum(1, keepdims=True)
        num_slices, num_topics = log_shares.shape
        self.topics = np.kron(np.eye(num_topics), np.full(WORDS_PER_TOPIC, 1 / WORDS_PER_TOPIC))
        theta = np.concatenate([rng.dirichlet(2 * shares, per_slice) for shares in self.shares])
        self.counts = sparse.csr_array(rng.multinomial(60, theta @ self.topics))
        self.times = np.repeat(np.arange(2000, 2000 + num_slices), per_slice)
        self.vocabulary = [f"w{word}" for word in range(self.topics.shape[1])]

    def corpus(self, rows=slice(None), **splits):
        return Corpus.from_counts(self.counts[rows], self.times[rows], self.vocabulary, **splits)

    def texts(self):
        rng = np.random.default_rng(0)
        bags = (np.repeat(self.vocabulary, row) for row in self.counts.toarray())
        return [rng.permutation(bag).tolist() for bag in bags]


@pytest.fixture(scope="session")
def plant():
    return Planted


@pytest.fixture(scope="session")
def quick():
    """Settings that suit planted topics, which have no background."""
    return {"background_share": 0.0, "tied_rounds": 6, "rounds": 2, "trainer": {"threads": 1}}
