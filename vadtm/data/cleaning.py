"""Take out what is not the author's words: markup, addresses, placeholders and legal notices."""

import html
from collections.abc import Callable

import polars as pl

# Patterns are in the syntax of Rust's regex crate, which runs in linear time.
_PLACEHOLDER = (
    r"(?i)^\s*(?:[\[(<]?(?:deleted|removed|deleted by user|removed by reddit|null|none|nan|#?n/?a"
    r"|no abstract(?: is)?(?: available| provided)?"
    r"|(?:abstract )?(?:not |un)available)\.?[\])>]?)?\s*$"
)
_MARKUP = (
    r"(?is)<!--.*?-->|<script\b[^<>]*>.*?</script>|<style\b[^<>]*>.*?</style>|<[!?][a-z][^<>]*>"
    r"""|</?[a-z][a-z0-9:-]*(?:\s+[a-z0-9:_-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s<>]+))*\s*/?>"""
)
_URL = r"(?:https?|HTTPS?|ftp)://[!-~]+|www\.[!-~]+"
_MARK = r"(?:(?:Crown )?Copyright:? *(?:©|\([Cc]\)|[12]\d{3})|[©ⓒ]|\([Cc]\) *[12]\d{3})"
_NOTICE_HINT = r"©|ⓒ|[Cc]opyright|\([Cc]\) *[12]|[Rr]ights [Rr]eserved|Published by|Database Record"
_NOTICES = (
    # After the last sentence, a notice runs to the end; elsewhere, to the end of the owner's name.
    (r"\(Psyc(?:INFO|Info) Database Record.*", " "),
    (rf"(?s)([.!?。)\]\"”]\s*){_MARK}.{{0,400}}$|(?s)(\w\s+)© *[12]\d{{3}}.{{0,200}}$", "$1$2"),
    (rf"(^|[.\n]\s*){_MARK}[^\n]{{0,100}}?(?:Ltd\.?|Inc\.|B\.V\.|\.\s|\.$|\n|$)", "$1 "),
    (r"(^|\.\s+)Published by [^\n]{0,60}?(?:Ltd\.?|Inc\.|B\.V\.|Press\.)", "$1 "),
    (r"(?i)all rights reserved|this article is protected by copyright", " "),
)
# The rest holds no space, so it is applied once to each distinct piece between spaces.
_INVISIBLE = "[\u00ad\u2060\ufeff\u0307]"
_NOT_WORDS = "|".join([
    r"[a-z0-9_.+-]*@[a-z0-9_.-]+",  # mail addresses and user names
    r"[a-z0-9.-]+\.(?:com|org|net|edu|gov|io|ly|co)(?-u:\b)[!-~]*",
    r"(?:doi:)?10\.[0-9]{4,}/[!-~]+",
    r"\x1b\[[0-9;]*m",  # terminal colours
    r"\\[a-z]+",  # LaTeX commands
    r"[a-z]+n['’]t(?-u:\b)",
    r"\[(?:deleted|removed)\]",
])  # fmt: skip


def is_blank(texts: pl.Series) -> pl.Series:
    """Whether each text is missing, empty, or only a placeholder such as [deleted]."""
    return texts.str.contains(_PLACEHOLDER).fill_null(True)


def clean(texts: pl.Series) -> pl.Series:
    texts = change_where(texts, r"&#?[0-9A-Za-z]+;", _unescape)
    texts = change_where(texts, "<", lambda some: some.str.replace_all(_MARKUP, " "))
    texts = change_where(texts, _NOTICE_HINT, _without_notices)
    return change_where(texts, r"://|www\.", lambda some: some.str.replace_all(_URL, " "))


def normalise(pieces: pl.Series) -> pl.Series:
    """Lower-case, composed text without addresses and contractions."""
    pieces = change_where(pieces, r"[^\x00-\x7f]", _composed).str.to_lowercase()
    return pieces.str.replace_all(_INVISIBLE, "").str.replace_all(_NOT_WORDS, " ")


def change_where(
    texts: pl.Series, pattern: str, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Apply a costly change only to the texts that hold a cheap pattern."""
    places = texts.str.contains(pattern).arg_true()
    return texts.clone().scatter(places, change(texts.gather(places))) if len(places) else texts


def _composed(pieces: pl.Series) -> pl.Series:
    return pieces.str.replace_all("[™℠]", " ").str.normalize("NFKC")  # or ™ joins its word as TM


def _unescape(texts: pl.Series) -> pl.Series:
    return pl.Series([html.unescape(html.unescape(text)) for text in texts])  # as in &amp;quot;


def _without_notices(texts: pl.Series) -> pl.Series:
    for pattern, replacement in _NOTICES:
        texts = texts.str.replace_all(pattern, replacement)
    return texts
