"""Held-out rows. A row's lot is drawn from its place in the input, never from the run's seed."""

from typing import Any

import numpy as np

from vadtm.errors import VadtmError

MAX_VALIDATION_ROWS = 1_000
MIN_ROWS_TO_VALIDATE = 100


def choose_test_rows(test: Any, row_slices: np.ndarray) -> np.ndarray:
    """(rows,) from None, a share, "last:N" or a mask."""
    if test is None:
        return np.zeros(len(row_slices), dtype=bool)
    if isinstance(test, str):
        if not test.startswith("last:"):
            raise VadtmError(f"data.test={test!r} names a column, and this input has no columns.")
        filled = np.unique(row_slices[row_slices >= 0])
        return np.isin(row_slices, filled[-int(test.removeprefix("last:")) :])
    if np.ndim(test) == 0:
        drawn = _lowest_lots(row_slices >= 0, round(test * np.sum(row_slices >= 0)), stream=0)
        return spare_last_documents(drawn, row_slices, row_slices >= 0)
    return row_mask(test, len(row_slices), "test")


def choose_validation_rows(share: float, candidates: np.ndarray) -> np.ndarray:
    count = candidates.sum()
    wanted = min(round(share * count), MAX_VALIDATION_ROWS) if count >= MIN_ROWS_TO_VALIDATE else 0
    return _lowest_lots(candidates, wanted, stream=1)


def spare_last_documents(
    held: np.ndarray, row_slices: np.ndarray, usable: np.ndarray
) -> np.ndarray:
    """Give one held-out row back to each slice that would have no usable row left."""
    starved = np.flatnonzero(held & usable & ~np.isin(row_slices, row_slices[usable & ~held]))
    held = held.copy()
    held[starved[np.unique(row_slices[starved], return_index=True)[1]]] = False
    return held


def row_mask(values: Any, num_rows: int, name: str) -> np.ndarray:
    mask = np.array(values)
    if mask.dtype != bool or mask.shape != (num_rows,):
        raise VadtmError(f"{name} needs one True or False for each of the {num_rows:,} rows.")
    return mask


def _lowest_lots(candidates: np.ndarray, count: int, stream: int) -> np.ndarray:
    # NumPy promises that the raw stream of PCG64 stays the same in all its versions.
    lots = np.random.PCG64(stream).random_raw(len(candidates))
    rows = np.flatnonzero(candidates)
    chosen = np.zeros(len(candidates), dtype=bool)
    chosen[rows[np.argsort(lots[rows])[:count]]] = True
    return chosen
