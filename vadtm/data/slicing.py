"""Cut the time axis into slices, and find the dates that lie far from all the others."""

from dataclasses import replace

import numpy as np

from vadtm.data.settings import MAX_SLICES, UNIT_NAMES
from vadtm.data.timeline import Timeline, Unit, usual_step
from vadtm.errors import VadtmError

LADDER = (
    "1h",
    "3h",
    "6h",
    "1d",
    "1w",
    "1m",
    "1q",
    "1y",
    "2y",
    "5y",
    "10y",
    "20y",
    "50y",
    "100y",
    "1000y",
)
# What databases and spreadsheets write where a date is missing.
NULL_DATES = np.array(
    ["0000-01-01", "0001-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1969-12-31",
     "1970-01-01", "9999-01-01", "9999-12-31"], dtype="M8[D]",
)  # fmt: skip


def cut_timeline(times: np.ndarray, rule: int | str | np.ndarray) -> Timeline:
    """Slice the passages' dates by `data.slices`, with any edges already parsed."""
    if isinstance(rule, np.ndarray):
        return _between(rule, times)
    if isinstance(rule, int):
        unit = _resolution(times)
        return _equal_sizes(unit.period(times), rule, unit)
    if rule == "auto":
        return _automatic(times)
    unit = Unit.parse(UNIT_NAMES.get(rule, rule))
    return within_limit(Timeline.of_periods(unit.period(times), unit))


def extend_timeline(timeline: Timeline, times: np.ndarray) -> Timeline:
    """Add slices, cut as the present ones were, for the times after the last slice."""
    periods = timeline.periods(times)
    if early := np.count_nonzero(periods < timeline.firsts[-1]):
        raise VadtmError(
            f"{early:,} of the newer documents are from before the last slice, "
            f"{timeline.labels[-1]}. An update only goes forward: leave them out, or train "
            "afresh on all the documents."
        )
    later = periods[periods > timeline.lasts[-1]]
    if timeline.size and len(later):
        added = _equal_sizes(later, max(1, round(len(later) / timeline.size)), timeline.unit)
    else:
        added = Timeline.of_periods(later)
    return within_limit(timeline.followed_by(added)) if len(later) else timeline


def within_limit(timeline: Timeline) -> Timeline:
    if len(timeline) > MAX_SLICES:
        remedy = "Choose a longer data.slices" if timeline.unit else "Round the times"
        raise VadtmError(
            f"That makes {len(timeline):,} slices; the limit is {MAX_SLICES:,}. {remedy}."
        )
    return timeline


def stray_dates(times: np.ndarray) -> np.ndarray:
    """Mark the few dates that lie over five years, and over half the others' span, from them."""
    days = times.astype("M8[D]")
    stray = np.zeros(len(days), dtype=bool)
    is_null = np.isin(days, NULL_DATES)
    bulk = np.sort(days[~is_null & ~np.isnat(days)])
    if len(bulk) <= is_null.sum():
        return stray
    few = max(1, len(bulk) // 200) if len(bulk) >= 10 else 0
    low, high = few, len(bulk) - 1 - few
    reach = max((bulk[high] - bulk[low]) // 2, np.timedelta64(5 * 366, "D"))
    # From the bulk outwards, dates belong until the first leap longer than the reach.
    distinct = np.unique(days[~np.isnat(days)])
    groups = np.cumsum(np.diff(distinct, prepend=distinct[0]) > reach)
    first, last = groups[np.searchsorted(distinct, bulk[[low, high]])]
    kept = distinct[(groups >= first) & (groups <= last)]
    return (days < kept[0]) | (days > kept[-1])


def _resolution(times: np.ndarray) -> Unit:
    """Years if all dates are 1 January, months if all are the first of a month, else days."""
    days = times.astype("M8[D]")
    return next(Unit(code, 1) for code in "YMD" if (days.astype(f"M8[{code}]") == days).all())


def _automatic(times: np.ndarray) -> Timeline:
    """The shortest unit that gives a readable number of slices, nearly all of them well filled."""
    hours, sizes = np.unique(times.astype("M8[h]"), return_counts=True)
    most, full = np.clip(len(times) // 30, 12, 40), min(len(times) // 100, 200)
    ladder = [Unit.parse(name) for name in LADDER]
    if (finest := _resolution(hours)).code != "D" or (hours == hours.astype("M8[D]")).all():
        ladder = ladder[ladder.index(finest) :]
    for unit, longer in zip(ladder, [*ladder[1:], ladder[-1]], strict=True):
        periods, index = np.unique(unit.period(hours), return_inverse=True)
        filled = np.bincount(index, sizes)
        scattered = (
            unit.code != "Y" and usual_step(periods) > 1 and np.ptp(longer.period(hours)) > 0
        )
        if scattered or filled[filled < full].sum() > 0.1 * len(times):
            continue
        starts = _join_thin(periods, filled, full)
        if len(starts) <= most:
            timeline = _grouped(periods, filled, starts, unit)
            plain = np.diff(timeline.centres)[np.diff(timeline.centres) % 1 == 0]
            return replace(timeline, step=usual_step(np.cumsum([0, *plain])))
    return Timeline.of_periods(unit.period(hours), unit)


def _join_thin(periods: np.ndarray, filled: np.ndarray, full: int) -> np.ndarray:
    """Where slices start: thin periods gather until full, but join a full one only next door."""
    starts, gathered = [0], filled[0]
    for index in range(1, len(periods)):
        apart = periods[index] - periods[index - 1] > 1
        if gathered >= full or (apart and filled[index] >= full):
            starts.append(index)
            gathered = 0
        gathered += filled[index]
    return np.array(starts)


def _equal_sizes(periods: np.ndarray, count: int, unit: Unit | None) -> Timeline:
    """`count` slices as even as whole dates allow, or one for each date if there are fewer."""
    distinct, filled = np.unique(periods, return_counts=True)
    before = np.cumsum(filled) - filled
    starts = [0]
    for left in range(min(count, len(distinct)), 1, -1):
        done = before[starts[-1]]
        best = np.abs(before - (done + (len(periods) - done) / left)).argmin()
        starts.append(int(np.clip(best, starts[-1] + 1, len(distinct) - left + 1)))
    timeline = _grouped(distinct, filled, np.array(starts), unit)
    return replace(timeline, size=len(periods) // len(starts))


def _grouped(
    periods: np.ndarray, filled: np.ndarray, starts: np.ndarray, unit: Unit | None
) -> Timeline:
    centres = np.add.reduceat(periods * filled, starts) / np.add.reduceat(filled, starts)
    lasts = periods[np.append(starts[1:], len(periods)) - 1]
    return Timeline(unit, periods[starts], lasts, centres, usual_step(centres))


def _between(edges: np.ndarray, times: np.ndarray) -> Timeline:
    unit = _resolution(edges)
    periods = unit.period(edges)
    if np.isnat(edges).any() or (np.diff(periods) <= 0).any():
        raise VadtmError("The edges in data.slices must be years or ISO dates, in rising order.")
    firsts, lasts = periods[:-1], periods[1:] - 1
    centres = (firsts + lasts) / 2
    size = max(1, len(times) // len(firsts))
    return Timeline(unit, firsts, lasts, centres, usual_step(centres), size)
