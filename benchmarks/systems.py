"""Each system as a function from a corpus to its topics, its background, and its seconds.

Only the fit is timed: a peer's imports, and the conversion of counts to its input, are not.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from vadtm import VADTM, Corpus


class Fit(NamedTuple):
    seconds: float
    topic_word: np.ndarray
    background: np.ndarray | None = None


def timed(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def training_tokens(corpus: Corpus) -> tuple[list[list[str]], list[int]]:
    """Each word is spelt as its number."""
    rows = np.flatnonzero(~corpus.test_rows[corpus.passage_rows])
    counts = corpus.counts[rows]
    tokens = np.repeat(counts.indices, counts.data.astype(int)).astype(str)
    documents = np.split(tokens, counts.sum(1).astype(int).cumsum()[:-1])
    return [words.tolist() for words in documents], corpus.passage_slices[rows].tolist()


def in_our_order(probabilities: Any, words: Any, corpus: Corpus) -> np.ndarray:
    """A word that the peer never saw gets the least probability of any that it did."""
    probabilities = np.asarray(probabilities)
    full = probabilities.min(-1, keepdims=True).repeat(len(corpus.vocabulary), -1)
    full[..., list(map(int, words))] = probabilities
    return full / full.sum(-1, keepdims=True)


def ours(corpus: Corpus, topics: int, seed: int, **settings: Any) -> Fit:
    model = VADTM(topics, seed, trainer={"accelerator": "cpu"}, **settings)
    return Fit(timed(lambda: model.fit(corpus)), model.topic_word, model.background)


def tomotopy_lda(corpus: Corpus, topics: int, seed: int, remove: int = 0) -> Fit:
    """Words that are removed are scored as its background."""
    import tomotopy

    model = tomotopy.LDAModel(k=topics, seed=seed, rm_top=remove)
    for words in training_tokens(corpus)[0]:
        model.add_doc(words)
    seconds = timed(lambda: model.train(1000, workers=torch.get_num_threads()))
    phi = [model.get_topic_word_dist(k) for k in range(topics)]
    uses = corpus.counts[~corpus.test_rows[corpus.passage_rows]].sum(0)
    uses *= np.isin(np.arange(len(uses)), list(map(int, model.removed_top_words)))
    background = uses / uses.sum() if remove else None
    return Fit(seconds, in_our_order(phi, model.used_vocabs, corpus), background)


def tomotopy_dtm(corpus: Corpus, topics: int, seed: int, **settings: float) -> Fit:
    import tomotopy

    slices = range(len(corpus.slices))
    model = tomotopy.DTModel(k=topics, t=len(slices), seed=seed, **settings)
    for words, t in zip(*training_tokens(corpus), strict=True):
        model.add_doc(words, t)
    seconds = timed(lambda: model.train(1000, workers=torch.get_num_threads()))
    phi = [[model.get_topic_word_dist(k, t) for k in range(topics)] for t in slices]
    return Fit(seconds, in_our_order(phi, model.used_vocabs, corpus))


def topica_dtm(corpus: Corpus, topics: int, seed: int) -> Fit:
    import topica

    model, (documents, slices) = topica.DTM(topics, seed=seed), training_tokens(corpus)
    seconds = timed(lambda: model.fit(documents, slices))
    phi = [model.topic_word(t) for t in range(len(corpus.slices))]
    return Fit(seconds, in_our_order(phi, model.vocabulary, corpus))


def topmost(corpus: Corpus, topics: int, seed: int, name: str, epochs: int) -> Fit:
    """With TopMost's own batch size and step size, and word vectors learned from scratch."""
    from topmost import models

    rows = ~corpus.test_rows[corpus.passage_rows]
    bags = torch.from_numpy(corpus.counts[rows].toarray())
    slices = torch.from_numpy(corpus.passage_slices[rows]).long()
    means = torch.stack([bags[slices == t].mean(0) for t in range(len(corpus.slices))])
    torch.manual_seed(seed)
    model = getattr(models, name)(
        vocab_size=bags.shape[1],
        num_times=len(means),
        train_time_wordfreq=means,
        num_topics=topics,
        **({"train_size": len(bags)} if name == "DETM" else {}),
    )
    optimizer = torch.optim.Adam(model.parameters(), 0.002)

    def train() -> None:
        for _ in range(epochs):
            for batch in torch.randperm(len(bags)).split(200):
                optimizer.zero_grad()
                model(bags[batch], slices[batch])["loss"].backward()
                optimizer.step()

    seconds = timed(train)
    weights = model.eval().get_beta().detach().numpy()  # CFDTM's sum to 1 over topics
    return Fit(seconds, weights / weights.sum(2, keepdims=True))


SYSTEMS: dict[str, Callable[[Corpus, int, int], Fit]] = {
    "vadtm": ours,
    "vadtm-no-background": partial(ours, background_share=0),
    "tomotopy-lda": tomotopy_lda,
    "tomotopy-lda-less-50": partial(tomotopy_lda, remove=50),
    "tomotopy-dtm": tomotopy_dtm,
    "tomotopy-dtm-tuned": partial(tomotopy_dtm, lr_a=0.3, eta_var=3),
    "topica-dtm": topica_dtm,
    "gensim-ldaseq": partial(ours, model="dtm"),
    "topmost-detm": partial(topmost, name="DETM", epochs=200),
    "topmost-cfdtm": partial(topmost, name="CFDTM", epochs=200),
}
