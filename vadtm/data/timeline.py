"""The slices of a corpus: where each lies on the time axis, and what it is called."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np


class Unit(NamedTuple):
    """A calendar period, such as ("M", 3) for quarters. Periods are numbered consecutively."""

    code: str  # NumPy's: h, D, M or Y
    length: int

    @classmethod
    def parse(cls, name: str) -> Self:
        """Read a multiple such as `5y`."""
        code, length = {
            "h": ("h", 1),
            "d": ("D", 1),
            "w": ("D", 7),
            "m": ("M", 1),
            "q": ("M", 3),
            "y": ("Y", 1),
        }[name[-1]]
        return cls(code, length * int(name[:-1]))

    @property
    def _offset(self) -> int:
        """NumPy counts from Thursday 1 January 1970; weeks start on Monday, decades in year 0."""
        return {"h": 0, "D": 3, "M": 1970 * 12, "Y": 1970}[self.code]

    def period(self, times: np.ndarray) -> np.ndarray:
        return (times.astype(f"M8[{self.code}]").astype(np.int64) + self._offset) // self.length

    def start(self, periods: Any) -> np.ndarray:
        ticks = np.asarray(periods, dtype=np.int64) * self.length - self._offset
        return ticks.astype(f"M8[{self.code}]")

    def label(self, first: int, last: int) -> str:
        start, end = self.start(first), self.start(last + 1) - 1
        if self.code == "Y":
            since, until = first * self.length, (last + 1) * self.length - 1
            if self.length == 10 and first == last:
                return f"{since}s"
            return str(since) if since == until else f"{since}–{until}"
        if self == ("M", 3) and first == last:
            return f"{first // 4}-Q{first % 4 + 1}"
        names = [str(t).replace("T", " ") + ":00" * (self.code == "h") for t in (start, end)]
        is_week = self == ("D", 7) and first == last
        return names[0] if start == end or is_week else " – ".join(names)


@dataclass(frozen=True, eq=False)
class Timeline:
    """Slices in time order. Each is a run of calendar periods or, without a unit, one number."""

    unit: Unit | None
    firsts: np.ndarray  # (slices,) the first period of each slice
    lasts: np.ndarray  # (slices,) the last, inclusive
    centres: np.ndarray  # (slices,) in periods
    step: float  # the usual distance between centres
    size: int = 0  # rows in a slice that is added later; 0 gives each period its own

    @classmethod
    def of_periods(cls, periods: np.ndarray, unit: Unit | None = None) -> Self:
        """A slice for each distinct period or number."""
        distinct = np.unique(periods)
        return cls(unit, distinct, distinct, distinct.astype(float), usual_step(distinct))

    def __len__(self) -> int:
        return len(self.firsts)

    @cached_property
    def labels(self) -> list[Any]:
        return self._name(self.firsts, self.lasts)

    @property
    def positions(self) -> np.ndarray:
        """(slices,) on the time axis: for dates, in years, with the year 2020 at 2020.0."""
        if self.unit is None:
            return self.centres
        per_year = {"h": 365.2425 * 24, "D": 365.2425, "M": 12, "Y": 1}[self.unit.code]
        ticks = self.unit.start(0).astype(np.int64) + self.centres * self.unit.length
        return 1970 + ticks / per_year

    @property
    def gaps(self) -> np.ndarray:
        """(slices - 1,) the distance between neighbours, in usual steps."""
        return np.diff(self.centres) / self.step

    def future_labels(self, count: int) -> list[Any]:
        """What the next slices would be called."""
        ahead = np.arange(1, count + 1)
        if self.unit is None:
            numbers = np.round(self.lasts[-1] + ahead * self.step, 10)
            return numbers.astype(self.lasts.dtype).tolist()
        stride = max(1, round(self.step))
        lasts = self.lasts[-1] + ahead * stride
        return self._name(lasts - stride + 1 if self.size else lasts, lasts)

    def periods(self, times: np.ndarray) -> np.ndarray:
        return times if self.unit is None else self.unit.period(times)

    def locate(self, times: np.ndarray, nearest: bool = False) -> np.ndarray:
        """Each time's slice: -1 for a missing time and, unless `nearest`, for one in no slice."""
        periods = self.periods(times).astype(float)
        before = np.maximum(np.searchsorted(self.firsts, periods, side="right") - 1, 0)
        after = np.minimum(before + 1, len(self) - 1)
        slices = np.where(
            self.firsts[after] - periods < periods - self.lasts[before], after, before
        )
        inside = (self.firsts[slices] <= periods) & (periods <= self.lasts[slices])
        return np.where(~np.isnan(times) & (inside | nearest), slices, -1)

    def select(self, kept: np.ndarray) -> Self:
        return replace(
            self, firsts=self.firsts[kept], lasts=self.lasts[kept], centres=self.centres[kept]
        )

    def followed_by(self, later: Self) -> Self:
        centres = np.concatenate([self.centres, later.centres])
        return replace(
            self,
            firsts=np.concatenate([self.firsts, later.firsts]),
            lasts=np.concatenate([self.lasts, later.lasts]),
            centres=centres,
            step=self.step if len(self) > 1 else usual_step(centres),
        )

    def to_state(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).tolist() for name in ("firsts", "lasts", "centres")}
        return {
            "unit": self.unit and list(self.unit),
            "step": self.step,
            "size": self.size,
        } | arrays

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        firsts, lasts, centres = (np.array(state[name]) for name in ("firsts", "lasts", "centres"))
        unit = state["unit"] and Unit(*state["unit"])
        return cls(unit, firsts, lasts, centres, state["step"], state["size"])

    def _name(self, firsts: np.ndarray, lasts: np.ndarray) -> list[Any]:
        if self.unit is None:
            return firsts.tolist()
        return list(map(self.unit.label, firsts.tolist(), lasts.tolist()))


def usual_step(centres: np.ndarray) -> float:
    """The commonest distance between neighbours (of equals, the shortest), or else the median."""
    distances = np.diff(centres)
    if not len(distances):
        return 1.0
    if (distances % 1 != 0).any():
        return float(np.median(distances))
    distinct, uses = np.unique(distances, return_counts=True)
    return float(distinct[uses.argmax()])
