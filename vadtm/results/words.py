"""A topic's words: over all time, slice by slice, and one word's path."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from vadtm.errors import VadtmError
from vadtm.metrics.coherence import npmi
from vadtm.results.documents import normalise, sum_by
from vadtm.results.evidence import Evidence
from vadtm.results.tables import long_table

if TYPE_CHECKING:
    import pandas as pd

    from vadtm.results.result import Result

# A ranking divides a word's probability in the topic by this power of its probability overall.
RANKINGS = {"probability": 0.0, "distinctiveness": 0.6}


def largest(scores: np.ndarray, count: int) -> np.ndarray:
    """Indices of the largest positive scores along the last axis, best first, then -1s."""
    count = min(count, scores.shape[-1])
    best = np.sort(np.argpartition(scores, -count, axis=-1)[..., -count:], axis=-1)
    order = np.argsort(-np.take_along_axis(scores, best, -1), axis=-1, kind="stable")
    best = np.take_along_axis(best, order, -1)
    return np.where(np.take_along_axis(scores, best, -1) > 0, best, -1)


def spell(result: Result, words: np.ndarray) -> str:
    return ", ".join(result.vocabulary[word] for word in words if word >= 0)


def overall_words(evidence: Evidence, count: int) -> np.ndarray:
    """(K, count): each topic's most probable words over all time."""
    return largest(evidence.wording.T[: evidence.num_topics] * evidence.has_word.any(axis=0), count)


def own_labels(result: Result) -> dict[int, str]:
    """Three of each topic's ten top words: the more distinctive, and no two forms of one word."""
    evidence, labels = result.evidence, {}
    everywhere = evidence.wording @ evidence.usage.sum(axis=0)
    for topic, top in enumerate(overall_words(evidence, 10)):
        top = top[top >= 0]
        scores = evidence.wording[top, topic] / everywhere[top] ** 0.4
        chosen: list[str] = []
        for word in (result.vocabulary[word] for word in top[np.argsort(-scores, kind="stable")]):
            if not any(word.startswith(other) or other.startswith(word) for other in chosen):
                chosen.append(word)
        labels[topic] = ", ".join(chosen[:3])
    return labels


def slice_words(evidence: Evidence, count: int, by: str = "probability") -> np.ndarray:
    """(K, T, count): top words among those that the slice has; -1 where the topic is absent."""
    if by not in RANKINGS:
        raise VadtmError(f"by={by!r} cannot be used. Choose {' or '.join(map(repr, RANKINGS))}.")
    top = np.full((*evidence.has_topic.T.shape, min(count, evidence.has_word.shape[1])), -1)
    for t, components in enumerate(evidence.components):
        words, topics = np.flatnonzero(evidence.has_word[t]), np.flatnonzero(evidence.has_topic[t])
        if len(topics):
            found = components[words]
            scores = found.T[topics]
            if RANKINGS[by]:
                scores /= (found @ normalise(evidence.usage[t].copy()) + 1e-20) ** RANKINGS[by]
            best = largest(scores, count)
            top[topics, t, : best.shape[1]] = np.where(best >= 0, words[best], -1)
    return top


def era_words(evidence: Evidence, count: int) -> tuple[np.ndarray, np.ndarray]:
    """(K, count) twice: top words in the first and the last fifth of each topic's own life."""
    eras = np.zeros((2, evidence.num_topics, evidence.has_word.shape[1]), np.float32)
    for topic, present in enumerate(evidence.has_topic.T):
        life = np.flatnonzero(present)
        fifth = max(1, len(life) // 5)
        for era, slices in zip(eras, (life[:fifth], life[-fifth:]), strict=True):
            shown = evidence.components[slices, :, topic] * evidence.has_word[slices]
            era[topic] = evidence.usage[slices, topic] @ shown
    return largest(eras[0], count), largest(eras[1], count)


def coherence(evidence: Evidence) -> np.ndarray:
    """(K,): NPMI of each topic's ten top words, counted by passage as in training."""
    top = overall_words(evidence, 10)
    presence = sparse.csc_array(evidence.counts > 0)
    if (top >= 0).all():
        return npmi(presence, top)
    return np.array([npmi(presence, words[words >= 0]) for words in top])


def topics_table(result: Result, num_words: int, by: str) -> pd.DataFrame:
    top = slice_words(result.evidence, num_words, by)
    topics, slices, ranks = np.nonzero(top >= 0)
    words = top[topics, slices, ranks]
    return long_table(
        result,
        topics,
        slices,
        rank=ranks + 1,
        word=np.array(result.vocabulary, object)[words],
        probability=result.components[slices, words, topics],
    )


def word_paths(evidence: Evidence, topic: int, words: np.ndarray) -> np.ndarray:
    """(T, words): probabilities in a topic; 0 where the slice lacks the word or the topic."""
    seen = evidence.has_word[:, words] & evidence.has_topic[:, [topic]]
    return evidence.components[:, words, topic] * seen


def leading_words(evidence: Evidence, topic: int, top: np.ndarray) -> np.ndarray:
    """The words in a topic's (T, n) top lists, those that best tell its story first.

    A word counts by how high it ranks, in the slices where the topic is most used.
    """
    slices, ranks = np.nonzero(top >= 0)
    words, where = np.unique(top[slices, ranks], return_inverse=True)
    weight = np.sqrt(evidence.usage[slices, topic] / evidence.usage[slices].sum(axis=1))
    return words[np.argsort(-np.bincount(where, weight / (ranks + 2), len(words)), kind="stable")]


def word_path_table(result: Result, word: str, topic: int | None) -> pd.DataFrame:
    from difflib import get_close_matches

    evidence, vocabulary = result.evidence, list(result.vocabulary)
    spelling = evidence.corpus.find_word(str(word))
    if spelling is None:
        close = get_close_matches(str(word).strip().lower(), vocabulary)
        hint = f" The nearest are {', '.join(map(repr, close))}." if close else ""
        raise VadtmError(f"The model does not know the word {word!r}.{hint}")
    index = vocabulary.index(spelling)
    if topic is None:
        tokens = evidence.wording[index] * evidence.usage.sum(axis=0)
        topic = max(result.shown, key=lambda k: tokens[k])
    slices = np.flatnonzero(evidence.has_topic[:, topic])
    counts = (
        sum_by(evidence.corpus.passage_slices, evidence.num_slices) @ evidence.counts[:, [index]]
    )
    return long_table(
        result,
        np.full(len(slices), topic),
        slices,
        word=np.full(len(slices), spelling, object),
        probability=word_paths(evidence, topic, np.array([index]))[slices, 0],
        count=counts.toarray()[slices, 0],
    )
