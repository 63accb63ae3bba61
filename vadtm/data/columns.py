"""Find the text and the time among a table's columns."""

import json
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import polars as pl

from vadtm.data.dates import UnsettledOrderError, parse_dates
from vadtm.data.passages import as_text
from vadtm.data.settings import DataSettings
from vadtm.errors import VadtmError

TEXT_NAMES = re.compile(
    "(?:full|self|review|body|tweet)?text[eo]?|abstract(?:note)?|ab|body|contents?|message|tweet"
    "|tokens|inhalt|摘要|正文|内容|內容|文本|(?:summary|abstract)摘要"
)
TIME_NAMES = re.compile(
    "(?:pub|publication|publish)?(?:year|date|time)|datetime|timestamp|py|datepublished"
    "|(?:created|published|posted)(?:at|on|utc|date|time)?|datum|jahr|ann[ée]e|fecha|año"
    "|年|年份|年度|year年|(?:发表|发布|發表|發布)?(?:日期|时间|時間)"
)
WORDED = (pl.String, pl.List(pl.String))
SAMPLE_ROWS = 200


def plain(name: str) -> str:
    """A column's name without case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def header_score(cells: Iterable[str], settings: DataSettings) -> int:
    """How many of the two roles, text and time, a row of names fills."""
    names = [plain(cell) for cell in cells if 0 < len(cell) < 100]
    roles = ((settings.text and settings.text[0], TEXT_NAMES), (settings.time, TIME_NAMES))
    return sum(
        any(known.fullmatch(name) or (asked and name == plain(asked)) for name in names)
        for asked, known in roles
    )


def named_column(table: pl.DataFrame, name: str, setting: str) -> str:
    matches = (
        [name] if name in table.columns else [c for c in table.columns if plain(c) == plain(name)]
    )
    if len(matches) != 1:
        raise VadtmError(f"data.{setting}={name!r} is not a column. {_listing(table)}")
    return matches[0]


def text_columns(table: pl.DataFrame, settings: DataSettings) -> list[str]:
    if settings.text:
        return list(dict.fromkeys(named_column(table, name, "text") for name in settings.text))
    worded = [c.name for c in table if c.dtype in WORDED]
    choices = [name for name in table.columns if TEXT_NAMES.fullmatch(plain(name))]
    if len(choices) > 1:
        choices = [name for name in choices if len(_sample(table[name]))]
    if not choices:  # the column with by far the most words
        sizes = {
            name: as_text(_sample(table[name])).str.count_matches(r"\p{L}{2}\W|\p{Han}{2}").sum()
            for name in worded
        }
        least = max(max(sizes.values(), default=0) / 3, 2 * min(len(table), SAMPLE_ROWS))
        choices = [name for name in worded if sizes[name] >= least]
    return [_only(choices, table, "text")]


def time_column(table: pl.DataFrame, settings: DataSettings) -> str:
    if settings.time:
        return named_column(table, settings.time, "time")
    named = [name for name in table.columns if TIME_NAMES.fullmatch(plain(name))]
    choices = named
    if len(named) != 1:
        choices = [name for name in named or table.columns if _holds_dates(table[name], settings)]
    if len(choices) == 2:
        choices = _finer_of(table.select(choices), settings)
    chosen = _only(choices, table, "time")
    if _holds_dates(pl.Series("date", [chosen]), settings):
        raise VadtmError(
            f"The first row holds data ({chosen!r}). Add a row of column names above it."
        )
    return chosen


def as_typed(column: pl.Series) -> list[str]:
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
        return [cell_text(cell) for cell in column.to_list()]
    return column.cast(pl.String).fill_null("").to_list()


def cell_text(value: object) -> str:
    if isinstance(value, str):  # half an emoji, as in a tweet cut short, is not valid Unicode
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None or value != value:
        return ""
    if isinstance(value, list | dict | bool):
        return cell_text(json.dumps(value, ensure_ascii=False, default=str))
    return str(value)


def _sample(column: pl.Series) -> pl.Series:
    column = column.drop_nulls()
    column = column.filter(column != "") if column.dtype == pl.String else column
    return column.gather_every(1 + len(column) // SAMPLE_ROWS)


def _holds_dates(column: pl.Series, settings: DataSettings) -> bool:
    sample = _sample(column)
    if not len(sample) or (sample.dtype == pl.String and np.median(sample.str.len_bytes()) > 70):
        return False
    try:
        times = parse_dates(sample, settings.date_order, settings.date_format).times
    except UnsettledOrderError:
        return True
    years = times.astype("M8[Y]").astype(float) + 1970
    plausible = (years >= 1000) & (years <= 2100)
    hinted = re.search("date|time|year|created|epoch|^ts$", plain(column.name))
    if not hinted and not sample.dtype.is_temporal() and plausible.any():
        numbers = sample.cast(pl.Float64, strict=False).to_numpy()
        plausible &= ~((numbers < 1500) | (numbers > 2100))  # an id or a price is no date
    return bool(plausible.mean() > 0.8)


def _finer_of(pair: pl.DataFrame, settings: DataSettings) -> list[str]:
    """Of a date and its year, the date, unless it is missing more often."""
    rough, fine = sorted(pair, key=lambda column: column.n_unique())
    years, dates = (
        parse_dates(c, settings.date_order, settings.date_format).times for c in (rough, fine)
    )
    both = ~np.isnat(years) & ~np.isnat(dates)
    if not both.any() or (dates.astype("M8[Y]") == years)[both].mean() < 0.9:
        return pair.columns
    return [fine.name if np.isnat(dates).sum() <= np.isnat(years).sum() else rough.name]


def _only(choices: list[str], table: pl.DataFrame, setting: str) -> str:
    if len(choices) == 1:
        return choices[0]
    problem = f"could be {' or '.join(map(repr, choices))}" if choices else "was not found"
    raise VadtmError(
        f"The {setting} column {problem}. Name it with data.{setting}=NAME. {_listing(table)}"
    )


def _listing(table: pl.DataFrame) -> str:
    return f"The columns are: {', '.join(repr(name[:40]) for name in table.columns[:100])}."
