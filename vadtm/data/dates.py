"""A column of dates, however they are written, as instants in UTC.

What could be read in two ways, the meaning of plain numbers and the order of day and month, is
decided once for the column. The values are then rewritten to ISO and parsed by polars, with
dateutil for the forms that spell the month.
"""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from dateutil import parser

from vadtm.errors import VadtmError

_NAT = np.datetime64("NaT", "us")
_MISSING = r"(?i)^(?:|nan|nat|#?n/?a|null|none|<na>|n\.d\.|unknown|-|\?)$"
_TRIPLE = r"^(\d{1,2})([-/. ]) ?(\d{1,2})[-/. ] ?(\d{4}|\d{2})(?:[,T ]+(.*))?$"
_ISO = r"^\d{4}(?:\.0$|$|-\d\d(?:-|$))"
_MIDNIGHT = (
    r"(?:,? 0?0:00|T0000|,? 12:00(?::00)? ?AM)(?::?00(?:\.0+)?)?"
    r"(?: ?[+-][\d:]+| [A-Z]{3,4})?( \d{4})?$"
)
_REWRITES = (
    (r"\s+", " "),
    (r"^'|^(?:ca?\.|circa) ?|^\[|\??\]$| ?\([A-Za-z ]+\)$", ""),
    (r"^([12])[,. '](\d{3})(?:[.,]0+)?$", "$1$2"),  # a year with a thousands separator
    (r"^(\d+),(\d{1,2}|\d{4,})$", "$1.$2"),
    (r"^\d{1,3}(?:,\d{3})+$", None),
    (r"^(\d{3}0)s$", "$1"),
    (r"^(\d{4}) ?[年년] ?(\d{1,2}) ?[月월] ?(\d{1,2}) ?[日号일]? ?", "$1-$2-$3 "),
    (r"^(\d{4}) ?[年년] ?(\d{1,2}) ?[月월]份?$", "$1-$2"),
    (r"^(\d{4}) ?[年년]度?$", "$1"),
    (r"(\d)[时時点](\d{1,2})分(?:\d{1,2}秒)?", "$1:$2"),
    (r"(?i)^Q([1-4])[-/ ]?(\d{4})$", "${2}Q$1"),
    *((rf"(?i)^(\d{{4}})[-/ ]?Q{q}$", f"$1-{3 * q - 2}") for q in range(1, 5)),
    (r"^(\d{1,2})[-/](\d{4})$|^(\d\d)\.([12]\d{3})$", "$2$4-$1$3"),
    (r"^(\d{4})[-/](\d{1,2})$", "$1-$2-1"),
    (r"^(\d{4})[/. ] ?(\d{1,2})[/. ] ?(\d{1,2})\b\.?", "$1-$2-$3"),
    (r"^(\d{4}-\d+-\d+)T", "$1 "),
    (r"^([A-Za-z]{3,9})[- ]'?(\d\d)$", "1 $1 $2"),  # Excel's Jan-20
    (r"(?:GMT|UTC)([+-]\d)", "$1"),  # dateutil would turn the sign round
    (r"(\d) ?(?:Z|UTC|GMT)$", "$1+0000"),
    (r" $", ""),
)
_FORMATS = (
    "%Y-%m-%d",
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%S%.f%#z",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%d %I:%M:%S %p",
    "%Y-%m-%d %I:%M %p",
    "%a %b %d %H:%M:%S %z %Y",
    "%a, %d %b %Y %H:%M:%S %z",
)
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_ZONE_HOURS = {
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
    "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8,
    "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
}  # fmt: skip
_MONTHS = """
jan january januar jänner janvier janv enero ene gennaio janeiro januari
feb february februar février févr febrero febbraio fevereiro februari
mar march märz mär mrz mars marzo março maart
apr april avril avr abril abr aprile
may mai mayo maggio maio mei
jun june juni juin junio giugno junho
jul july juli juillet juil julio luglio julho
aug august août agosto ago augustus
sep sept september septembre septiembre settembre setembro
oct october oktober okt octobre octubre ottobre outubro
nov november novembre noviembre novembro
dec december dezember dez décembre déc diciembre dic dicembre dezembro
"""


class _Names(parser.parserinfo):
    MONTHS = [tuple(line.split()) for line in _MONTHS.strip().splitlines()]  # noqa: RUF012
    JUMP = [*parser.parserinfo.JUMP, "de", "er"]  # noqa: RUF012


class Dates(NamedTuple):
    times: np.ndarray  # (rows,) datetime64[us], NaT where missing or unreadable
    unreadable: np.ndarray  # (rows,) bool
    order: Any = None  # of day, month and year, if the column or the caller settled it


class UnsettledOrderError(VadtmError):
    """The values are dates, but day and month cannot be told apart."""

    def __str__(self) -> str:
        return f"{self.args[0]} Set data.date_order=dmy for day first, mdy for month first, or ymd."


class MixedOrderError(UnsettledOrderError):
    """Some dates have the day first, and others the month."""


def as_column(values: Iterable[Any]) -> pl.Series:
    """Any sequence of times as a column that `parse_dates` reads."""
    if isinstance(values, pl.Series):
        return values
    array = np.asarray(values) if hasattr(values, "dtype") else None
    if array is not None and array.dtype.kind in "iufM":
        return pl.Series(array.astype("M8[us]") if array.dtype.kind == "M" else array)
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)


def parse_dates(column: pl.Series, order: Any = None, pattern: str | None = None) -> Dates:
    if getattr(column.dtype, "time_zone", None) and (column.dt.time() == time.min).all():
        column = column.dt.date()
    if column.dtype in (pl.Date, pl.Datetime):
        return Dates(_instants(column), np.zeros(len(column), dtype=bool), order)
    if column.dtype.is_nested() or column.dtype == pl.Binary:
        return Dates(np.full(len(column), _NAT), np.ones(len(column), dtype=bool), order)
    written = column.cast(pl.String).fill_null("")
    distinct = written.unique(maintain_order=True)
    rows = written.cast(pl.Enum(distinct)).to_physical().to_numpy()
    values = distinct.str.normalize("NFKC").str.strip_chars()
    if pattern:
        times = _by_pattern(values, pattern)
        if (iso := np.isnat(times) & values.str.contains(_ISO).to_numpy()).any():
            times[iso] = parse_dates(values.filter(iso)).times
    else:
        plain = values if column.dtype.is_numeric() else _local_dates(_rewritten(values))
        times, order = _recognise(plain, np.bincount(rows), order)
    unreadable = np.isnat(times) & ~values.str.contains(_MISSING).to_numpy()
    return Dates(times[rows], unreadable[rows], order)


def parse_later_dates(column: pl.Series, order: Any, pattern: str | None) -> Dates:
    """New dates, in an earlier column's order and pattern unless they show another."""
    usual = parse_dates(column, order, pattern)
    if not usual.unreadable.any():
        return usual
    try:
        return min(usual, parse_dates(column), key=lambda dates: dates.unreadable.sum())
    except MixedOrderError:
        raise
    except UnsettledOrderError:
        return usual


def _local_dates(values: pl.Series) -> pl.Series:
    """Times that are all at local midnight are dates, which no zone may move."""
    days = values.str.replace(_MIDNIGHT, "$1")
    return values if days.str.contains(r"\d[:T]\d\d").any() else days


def _rewritten(values: pl.Series) -> pl.Series:
    for pattern, replacement in _REWRITES:
        if (found := values.str.contains(pattern)).any():
            changed = (
                values.str.replace_all(",", "")
                if replacement is None
                else values.str.replace_all(pattern, replacement)
            )
            values = changed.zip_with(found, values)
    return values


def _recognise(values: pl.Series, uses: np.ndarray, order: Any) -> tuple[np.ndarray, Any]:
    times = np.full(len(values), _NAT)
    numbers = values.cast(pl.Float64, strict=False).to_numpy()
    if (is_number := np.isfinite(numbers)).any():
        times[is_number] = _from_numbers(numbers[is_number], uses[is_number])
    values, order = _year_first(values, order)
    pending = np.flatnonzero(~is_number & values.str.contains(r"\d").to_numpy())
    for pattern in _FORMATS:
        times[pending] = _by_format(values.gather(pending), pattern)
        pending = pending[np.isnat(times[pending])]
    # dateutil would guess at bare numbers, so it needs a month's name or a leading year.
    spelled = r"^\d{4}-(?:0?[1-9]|1[0-2])-\d|^\d{8}T|^[^:]*\p{L}{3}|:.*\p{L}{3}.*\d{4}"
    pending = pending[values.gather(pending).str.contains(spelled).to_numpy()]
    reader = parser.parser(_Names())
    times[pending] = [_by_dateutil(value, reader) for value in values.gather(pending)]
    return times, order


def _from_numbers(numbers: np.ndarray, uses: np.ndarray) -> np.ndarray:
    """Years, spreadsheet days, compact digits or epoch times, by the size of the usual number."""
    digits = len(str(int(np.median(np.repeat(np.abs(numbers), uses)))))
    if digits <= 4:
        years = np.floor(np.clip(numbers, -9999, 9999)).astype(np.int64) - 1970
        start, end = ((years + more).astype("M8[Y]").astype("M8[us]") for more in (0, 1))
        return np.where(np.abs(numbers) < 10_000, start + (end - start) * (numbers % 1), _NAT)
    if digits in _COMPACT or digits == 7:
        whole = pl.Series(numbers).cast(pl.Int64, strict=False).cast(pl.String)
        full = whole + "0101000000"[max(digits - 4, 0) :]
        times = _by_format(
            full.zip_with(full.str.len_bytes() == 14, full.clear(len(full))), _COMPACT[14]
        )
        recent = (times >= np.datetime64("1900")) & (times < np.datetime64("2100"))
        if digits <= 8 or np.average(recent, weights=uses) > 0.9:
            return times
    if digits == 5:
        seconds = np.where(numbers >= 10_000, (numbers - 25_569) * 86_400, np.inf).round()
    else:
        seconds = numbers / 1000 ** max(0, (digits - 8) // 3)
    valid = np.abs(seconds) < 2.5e11  # up to the year 9999
    return np.where(valid, (np.where(valid, seconds, 0) * 1e6).round().astype("M8[us]"), _NAT)


def _year_first(values: pl.Series, order: Any) -> tuple[pl.Series, Any]:
    """Rewrite dates such as 25/02/21, in the one order that all of them allow."""
    is_triple = values.str.contains(_TRIPLE)
    if not is_triple.any():
        return values, order
    triples = values.filter(is_triple)
    first, mark, second, third, clock = triples.str.extract_groups(_TRIPLE).struct.unnest()
    layouts = {"dmy": (third, second, first), "mdy": (third, first, second)}
    # A two-digit year stands last, unless dashes or a busier last field suggest otherwise.
    may_lead = (mark == "-").all() or third.n_unique() > first.n_unique()
    if order == "ymd" or (may_lead and ((first + third).str.len_bytes() == 4).all()):
        layouts["ymd"] = (first, second, third)
    readings = {name: _iso(*fields) for name, fields in layouts.items()}
    if order is None:
        order = _settle_order(
            triples, {name: _by_format(iso, _FORMATS[0]) for name, iso in readings.items()}
        )
    iso = readings[order or "dmy"] + (" " + clock).fill_null("")
    return values.clone().scatter(is_triple.arg_true(), iso), order


def _iso(year: pl.Series, month: pl.Series, day: pl.Series) -> pl.Series:
    number = year.cast(pl.Int32)
    century = 1900 + 100 * (number <= date.today().year % 100 + 5).cast(pl.Int32)
    full = (number + century).cast(pl.String).zip_with(year.str.len_bytes() <= 2, year)
    return full + "-" + month + "-" + day


def _settle_order(written: pl.Series, readings: dict[str, np.ndarray]) -> str | None:
    valid = {name: ~np.isnat(times) for name, times in readings.items()}
    is_date = np.any(list(valid.values()), axis=0)
    fitting = [name for name in readings if valid[name][is_date].all()]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        one, other = readings[fitting[0]], readings[fitting[-1]]
        differ = np.flatnonzero(is_date & (one != other))
        if not len(differ):
            return None
        row = int(differ[0])
        days = " or ".join(str(times[row].astype("M8[D]")) for times in (one, other))
        raise UnsettledOrderError(
            f"The date {written[row]!r} could be {days}, and no other date settles it."
        )
    day_first, month_first = (
        written[int(np.argmax(is_date & ~valid[name]))] for name in ("mdy", "dmy")
    )
    raise MixedOrderError(
        f"The dates mix day first ({day_first!r}) and month first ({month_first!r})."
    )


def _instants(column: pl.Series) -> np.ndarray:
    return column.cast(pl.Datetime("us", getattr(column.dtype, "time_zone", None))).to_numpy(
        writable=True
    )


def _by_format(values: pl.Series, pattern: str) -> np.ndarray:
    return _instants(values.str.to_datetime(pattern, time_unit="us", strict=False, cache=False))


def _in_utc(moment: datetime) -> np.datetime64:
    return np.datetime64((moment.astimezone(UTC) if moment.tzinfo else moment).replace(tzinfo=None))


def _by_pattern(values: pl.Series, pattern: str) -> np.ndarray:
    moments = {}
    for place, value in enumerate(values):
        with suppress(ValueError):
            moments[place] = datetime.strptime(value, pattern)
    are_dates = all(moment.time() == time.min for moment in moments.values())
    times = np.full(len(values), _NAT)
    times[list(moments)] = [m.date() if are_dates else _in_utc(m) for m in moments.values()]
    return times


def _by_dateutil(value: str, reader: parser.parser) -> np.datetime64:
    def zone(name: str | None, offset: int | None) -> int | None:
        return _ZONE_HOURS[name] * 3600 if name and offset is None else offset

    no_year = datetime(4, 1, 1)
    try:
        moment = reader.parse(value, no_year, tzinfos=zone)
        return _NAT if moment.year == no_year.year else _in_utc(moment)
    except (ValueError, OverflowError, KeyError):
        return _NAT
