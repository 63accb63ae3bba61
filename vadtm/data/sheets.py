"""Tables of cells, from delimited text or a workbook, with the header found among the top rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from vadtm.data.columns import header_score
from vadtm.data.settings import DataSettings
from vadtm.data.text_files import MAX_CELL_CHARACTERS, read_lines
from vadtm.errors import VadtmError

BATCH_ROWS = 10_000
_TOP_ROWS = 60
_QUOTED_CELL = r'^"(?:[^"]|"")*"$'


class _RaggedError(Exception):
    """A row does not fit the header."""


def read_delimited(path: Path, settings: DataSettings) -> pl.DataFrame:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    top = list(islice(read_lines(path, settings.encoding), 4 * _TOP_ROWS))
    if any("\0" in line for line in top[:1]):
        raise VadtmError(
            f"{path.name} is not plain text. If it is UTF-16, set data.encoding=utf-16-le."
        )
    separator = max(",\t;|", key=lambda candidate: _fit(top, candidate, settings))
    if separator == "\t":
        # Many exports never quote. If each line is a whole row, quote marks cannot join lines.
        try:
            table = _parse(path, settings, separator, quoted=False)
        except _RaggedError:
            pass
        else:
            return table.select(_unquoted(column) for column in table)
    return _parse(path, settings, separator, quoted=True)


def read_workbook(path: Path, settings: DataSettings) -> pl.DataFrame:
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        names = [name for name in book.sheet_names if settings.sheet in (None, name)]
        sheets = {
            n: book.load_sheet(n, header_row=None, dtypes="string").to_polars() for n in names
        }
    except fastexcel.FastExcelError as error:
        raise VadtmError(f"{path.name} is not a readable workbook: {error}") from None
    tops = {
        n: sheet.head(_TOP_ROWS).fill_null("").rows() for n, sheet in sheets.items() if len(sheet)
    }
    scores = {name: max(header_score(row, settings) for row in top) for name, top in tops.items()}
    best = [name for name in scores if scores[name] == max(scores.values())]
    if len(best) != 1:
        raise VadtmError(
            f"Choose a sheet of {path.name} that has data, with data.sheet=NAME. "
            f"The sheets are: {', '.join(map(repr, book.sheet_names))}."
        )
    header = _find_header(tops[best[0]], settings)
    return _named(sheets[best[0]][header + 1 :].fill_null(""), tops[best[0]][header])


def batches(items: Iterable) -> Iterator[list]:
    items = iter(items)
    return iter(lambda: list(islice(items, BATCH_ROWS)), [])


def _fit(top: list[str], separator: str, settings: DataSettings) -> tuple[int, float, int]:
    """How well a separator explains the top lines: by names, then by rows of one width."""
    rows = [row for row in csv.reader(top, delimiter=separator, skipinitialspace=True) if any(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    names = max(
        (header_score(row, settings) for row in rows[:_TOP_ROWS] if len(row) > 1), default=0
    )
    return names // 2, count / max(len(rows), 1), width


def _width(row: Sequence[str]) -> int:
    return max((place + 1 for place, cell in enumerate(row) if cell.strip()), default=0)


def _find_header(rows: Sequence[Sequence[str]], settings: DataSettings) -> int:
    """The first row that names a text and a time, else the first as wide as most rows."""
    widths = [_width(row) for row in rows]
    usual = Counter(width for width in reversed(widths) if width > 1).most_common(1)
    wide = [place for place, width in enumerate(widths) if usual and width >= usual[0][0]]
    named = [place for place, row in enumerate(rows) if header_score(row, settings) == 2]
    wordy = [place for place in wide[:5] if not any(re.match(r"\s*\d", c) for c in rows[place])]
    return [*named, *wordy, *wide, 0][0]


def _parse(path: Path, settings: DataSettings, separator: str, quoted: bool) -> pl.DataFrame:
    line = 1  # where the row in hand starts

    def reader(strict: bool) -> Any:
        return csv.reader(
            read_lines(path, settings.encoding),
            delimiter=separator,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )

    def fitted() -> Iterator[list[str]]:
        nonlocal line
        for row in islice(rows, start + 1, None):
            if len(row) != len(header) and any(row):
                if not quoted and (len(row) < _width(header) or _width(row) > len(header)):
                    raise _RaggedError
                if _width(row) > len(header):
                    raise csv.Error(f"{len(row)} cells under {len(header)} column names")
            line = rows.line_num + 1
            yield row if len(row) == len(header) else (row + [""] * len(header))[: len(header)]

    rows = reader(strict=True)
    try:
        top = list(islice(reader(strict=False), _TOP_ROWS))
        if not any(map(_width, top)):
            raise VadtmError(f"{path.name} is empty.")
        start = _find_header(top, settings)
        header, line = top[start], start + 2
        schema = {str(place): pl.String for place in range(len(header))}
        parts = [
            pl.DataFrame(list(zip(*batch, strict=True)), schema, orient="col")
            for batch in batches(fitted())
        ]
    except csv.Error as error:
        raise VadtmError(
            f"{path.name}, line {line:,}: {error}. A cell that holds {separator!r}, a line break "
            'or a quote mark must stand in "double quotes", with each quote mark inside doubled.'
        ) from None
    names = header if quoted else _unquoted(pl.Series(header)).to_list()
    return _named(pl.concat(parts) if parts else pl.DataFrame(schema=schema), names)


def _unquoted(cells: pl.Series) -> pl.Series:
    if not (quoted := cells.str.contains(_QUOTED_CELL)).any():
        return cells
    inner = (
        cells.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"', literal=True)
    )
    return inner.zip_with(quoted, cells)


def _named(cells: pl.DataFrame, header: Sequence[str]) -> pl.DataFrame:
    """Name the columns, and drop empty rows and the empty columns that have no name."""
    filled = cells.select(pl.all().str.contains(r"\S"))
    columns: dict[str, pl.Series] = {}
    for place, (name, column) in enumerate(zip(header, cells, strict=True), start=1):
        if name.strip() or filled[column.name].any():
            name = name.strip() or f"column {place}"
            columns[f"{name} ({place})" if name in columns else name] = column
    return pl.DataFrame(columns).filter(filled.select(pl.any_horizontal(pl.all())).to_series())
