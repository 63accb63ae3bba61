"""What depends on the language: stop words, stems, and the word breaks of Chinese."""

import re
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import Stemmer

from vadtm.data import stop_words
from vadtm.data.settings import DataSettings
from vadtm.errors import VadtmError

HAN = "\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# Thai, Lao, Tibetan, Burmese, Khmer, and the Japanese syllabaries
UNSEGMENTED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa"
_HAN_RUN = re.compile(f"[{HAN}]+")
_CHINESE_AMOUNT = re.compile(
    "(?:百分之|第)?[〇零一二三四五六七八九十百千万亿两几多点]+[年月日个元次]?|百分之"
)
_LISTED = "danish dutch french german italian norwegian portuguese russian spanish swedish turkish"


@cache
def function_words(language: str) -> frozenset[str]:
    if language in _LISTED.split():
        from bm25s import stopwords

        return frozenset(getattr(stopwords, f"STOPWORDS_{language.upper()}")) - stop_words.NOUNS
    return frozenset(stop_words.ENGLISH.split() if language in ("english", "chinese") else [])


def detect_language(sample: str) -> str:
    """The language whose function words fill the text; none if no list fits."""
    if _script_share(sample, HAN) > 0.3:
        return "chinese"
    words = re.findall(r"[^\W\d_]{2,}", sample.lower())

    def share(language: str) -> float:
        listed = function_words(language)
        return sum(word in listed for word in words) / max(len(words), 1)

    if share("english") < 0.25:
        best = max(_LISTED.split(), key=share)
        if share(best) > max(0.15, share("english")):
            return best
    return (
        "english" if share("english") > 0.08 or _script_share(sample, "a-zA-Z") > 0.98 else "none"
    )


def require_word_breaks(sample: str) -> None:
    if _script_share(sample, UNSEGMENTED) > 0.25:
        raise VadtmError(
            "The text is in a script without spaces between words, such as Japanese or Thai, and "
            "only Chinese can be segmented here. Split it into words with a tool for that "
            "language, then set data.tokenized=true, or give Corpus.from_texts lists of tokens."
        )


def stem_words(words: list[str], settings: DataSettings) -> list[str]:
    """Each word's stem. That of a Chinese word is its Simplified form."""
    if settings.tokenized or not settings.stem:
        return words
    language = "english" if settings.language == "chinese" else settings.language
    stems = words if language == "none" else Stemmer.Stemmer(language, 0).stemWords(words)
    protected = set(settings.protected)
    return [
        word if word in protected else _simplified(word) if _HAN_RUN.match(word) else stem
        for word, stem in zip(words, stems, strict=True)
    ]


def segment_chinese(text: str) -> str:
    """Put spaces between Chinese words, and drop the function words and amounts among them."""
    import rjieba

    dropped = _chinese_function_words()

    def segment(match: re.Match[str]) -> str:
        # The dictionary is in Simplified characters: cut that form, but keep the text's own.
        simple = _simplified(match[0])
        written = match[0] if len(simple) == len(match[0]) else simple
        words = rjieba.cut(simple)
        spans = pairwise(accumulate(map(len, words), initial=0))
        kept = (
            written[start:end]
            for word, (start, end) in zip(words, spans, strict=True)
            if word not in dropped and not _CHINESE_AMOUNT.fullmatch(word)
        )
        return f" {' '.join(kept)} "

    return _HAN_RUN.sub(segment, text)


def _script_share(text: str, script: str) -> float:
    letters = "".join(re.findall(r"[^\W\d_]+", text))
    return sum(map(len, re.findall(f"[{script}]+", letters))) / max(len(letters), 1)


def _simplified(text: str) -> str:
    return _converter().convert(text)


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


@cache
def _chinese_function_words() -> frozenset[str]:
    return frozenset(stop_words.CHINESE.split())
