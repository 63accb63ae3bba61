"""Tables from records: JSON, JSON Lines, and the tagged exports of literature databases."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from vadtm.data.columns import cell_text
from vadtm.data.settings import DataSettings
from vadtm.data.sheets import batches
from vadtm.data.text_files import read_chunks, read_lines
from vadtm.errors import VadtmError

# Numbers stay as they were typed, so that a long id loses no digit.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_SPACE = re.compile(r"\s*")
_TAGGED_LINE = re.compile(r"([A-Z][A-Z0-9])(?:  -)?(?: (.*))?")


def read_json(path: Path, settings: DataSettings) -> pl.DataFrame:
    """One JSON value, or several in a row as in JSON Lines."""
    values = _json_values(path, settings)
    first: Any = next(values, [])
    second = next(values, None)
    if second is None:
        return _table(_records_in(first), path)
    return _table((record for part in ([first, second], values) for record in part), path)


def read_tagged(path: Path, settings: DataSettings) -> pl.DataFrame:
    """Web of Science's plain text, or RIS: a two-letter tag a line, and ER after each record."""

    def records() -> Iterator[dict[str, str]]:
        record: dict[str, str] = {}
        tag = ""
        for line in filter(None, map(str.rstrip, read_lines(path, settings.encoding))):
            match = _TAGGED_LINE.fullmatch(line)
            tag, value = (match[1], match[2] or "") if match else (tag, line.strip())
            if tag == "ER":
                yield record
                record = {}
            elif tag not in ("", "FN", "VR", "EF"):
                record[tag] = (
                    f"{record[tag]}{'; ' if match else ' '}{value}" if tag in record else value
                )
        if record:
            yield record

    return _table(records(), path)


def _json_values(path: Path, settings: DataSettings) -> Iterator[Any]:
    """Decode value after value, holding no more of the file than the value in hand."""
    chunks = read_chunks(path, settings.encoding)
    text, place, lines_before = "", 0, 0
    while True:
        place = _SPACE.match(text, place).end()  # type: ignore[union-attr]
        try:
            value, place = _DECODER.raw_decode(text, place)
        except json.JSONDecodeError as error:
            more, wanted = [], len(text) - place
            for chunk in chunks:  # doubling keeps the retries linear
                more.append(chunk)
                if (wanted := wanted - len(chunk)) < 0:
                    break
            if not more and place == len(text):
                return
            if not more or text.find("\n", error.pos) >= 0:
                raise VadtmError(
                    f"{path.name}, line {lines_before + error.lineno:,}, "
                    f"is not valid JSON: {error.msg}."
                ) from None
            lines_before += text.count("\n", 0, place)
            text, place = "".join([text[place:], *more]), 0
        else:
            yield value


def _records_in(value: Any) -> Any:
    """The records of a whole file: a list, a list under one key, or pandas's layouts."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if {"columns", "data"} <= value.keys():
        return [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
    parts = list(value.values())
    lists = [
        part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)
    ]
    if len(lists) == 1:
        return lists[0]
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if not all(isinstance(part, dict) for part in parts):
        return [value]
    if all(key.isdecimal() for key in parts[0]):
        return [{name: column.get(key) for name, column in value.items()} for key in parts[0]]
    return [{"key": key} | record for key, record in value.items()]


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    cells = {}
    for key, value in record.items():
        if isinstance(value, dict):
            cells.update(_flattened(value, f"{prefix}{key}."))
        else:
            cells[prefix + key] = cell_text(value)
    return cells


def _table(records: Iterable[Any], path: Path) -> pl.DataFrame:
    parts = []
    for batch in batches(records):
        if not all(isinstance(record, dict) for record in batch):
            raise VadtmError(
                f'{path.name} must hold records such as {{"date": 2020, "text": "…"}}.'
            )
        rows = [_flattened(record) or {"text": ""} for record in batch]
        names = dict.fromkeys((name for row in rows for name in row), pl.String)
        parts.append(pl.DataFrame({name: [row.get(name) for row in rows] for name in names}, names))
    if not parts:
        raise VadtmError(f"{path.name} is empty.")
    return pl.concat(parts, how="diagonal")
