"""Two-word phrases: gensim chooses them, and they are joined in the stream of word numbers."""

import numpy as np

from vadtm.data.tokens import Tokens
from vadtm.data.vocabulary import look_up

SAMPLE_TOKENS = 1_500_000
MIN_COUNT = 10
MIN_NPMI = 0.45


def learn_phrases(tokens: Tokens, passages: np.ndarray) -> list[list[str]]:
    """The pairs of stems that mostly occur together in an even sample of these passages."""
    from gensim.models.phrases import Phrases

    stride = 1 + np.diff(tokens.offsets)[passages].sum() // SAMPLE_TOKENS
    stems = np.array(tokens.stems, dtype=object)
    sample = (
        stems[tokens.ids[tokens.offsets[passage] : tokens.offsets[passage + 1]]].tolist()
        for passage in passages[::stride]
    )
    model = Phrases(sample, MIN_COUNT, MIN_NPMI, delimiter="\0", scoring="npmi")
    pairs = (phrase.split("\0") for phrase in model.export_phrases())
    return sorted(pair for pair in pairs if pair[0] != pair[1])


def join_phrases(tokens: Tokens, phrases: list[list[str]]) -> Tokens:
    """Replace each phrase by one word. Of two that overlap, the earlier wins."""
    if not phrases or not len(tokens.ids):
        return tokens
    parts = sorted({stem for pair in phrases for stem in pair})
    joins = np.zeros((len(parts) + 1,) * 2, dtype=bool)  # the last row and column: any other stem
    joins[tuple(look_up(list(side), parts) for side in zip(*phrases, strict=True))] = True
    stream = look_up(tokens.stems, parts)[tokens.ids]
    found = np.flatnonzero(joins[stream[:-1], stream[1:]])
    found = found[~np.isin(found + 1, tokens.offsets)]
    run_starts = np.maximum.accumulate(np.where(np.diff(found, prepend=-2) > 1, found, 0))
    found = found[(found - run_starts) % 2 == 0]

    codes = tokens.ids[found].astype(np.int64) * len(tokens.words) + tokens.ids[found + 1]
    distinct, which = np.unique(codes, return_inverse=True)
    pairs = [divmod(code, len(tokens.words)) for code in distinct.tolist()]
    words, stems = (
        [*names, *(f"{names[first]}_{names[second]}" for first, second in pairs)]
        for names in (tokens.words, tokens.stems)
    )
    ids = tokens.ids.copy()
    ids[found] = len(tokens.words) + which
    offsets = tokens.offsets - np.searchsorted(found, tokens.offsets)
    return Tokens(words, stems, np.delete(ids, found + 1), offsets)
