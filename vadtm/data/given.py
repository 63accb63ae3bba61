"""The texts and times that are passed in Python, in whatever holds them."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from vadtm.errors import VadtmError

if TYPE_CHECKING:
    from vadtm.data.corpus import Corpus


def is_matrix(texts: Any) -> bool:
    is_dense = getattr(texts, "ndim", 0) == 2 and not hasattr(texts, "columns")
    return sparse.issparse(texts) or (is_dense and np.asarray(texts).dtype.kind in "biuf")


def one_column(values: Any, what: str) -> Any:
    """A list, array or series. A table must have one column, and numbers become an array."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise VadtmError(f"Give a list of {what}, even for one document.")
    table: Any = values
    if hasattr(table, "columns"):
        if len(table.columns) != 1:
            raise VadtmError(f"The {what} are a table of {len(table.columns)} columns. Give one.")
        return table[table.columns[0]]
    if hasattr(values, "dtype"):
        return table[:, 0] if isinstance(table, np.ndarray) and table.shape[1:] == (1,) else values
    items = list(values)
    return np.array(items) if all(isinstance(item, Real) for item in items) else items


def as_times(times: Any) -> np.ndarray:
    """Numbers stay numbers; anything else is read as dates."""
    times = one_column(times, "times")
    if getattr(times, "ndim", 1) != 1:
        raise VadtmError("Give one time for each document, as a flat list.")
    if _are_numbers(times):
        array = np.asarray(times)
        if array.dtype.kind == "f":
            return np.where(np.isfinite(array), array, np.nan).astype(float)
        return array.astype(np.int64)
    from vadtm.data.dates import as_column, parse_dates

    return parse_dates(as_column(times)).times


def times_like(corpus: Corpus, times: Any) -> np.ndarray:
    """New documents' times on a corpus's axis. Every one of them must be readable."""
    times, remedy = one_column(times, "times"), "Pass ISO dates, years or date objects."
    if corpus.timeline.unit is None and _are_numbers(times):
        found, remedy = as_times(times), "Pass a number for each document."
    else:
        from vadtm.data.dates import UnsettledOrderError, as_column, parse_later_dates

        times, own = as_column(times), corpus.settings
        order, pattern = (own.date_order, own.date_format) if own else (None, None)
        try:
            found = parse_later_dates(times, order, pattern).times
        except UnsettledOrderError as error:
            raise VadtmError(f"{error.args[0]} {remedy}") from None
    if len(bad := np.flatnonzero(np.isnan(found))):
        raise VadtmError(
            f"{len(bad):,} of {len(found):,} times are missing or unreadable, the first being "
            f"{str(list(times)[bad[0]])[:60]!r} at index {bad[0]}. {remedy}"
        )
    return found


def _are_numbers(times: Any) -> bool:
    return hasattr(times, "dtype") and np.asarray(times).dtype.kind in "iuf"
