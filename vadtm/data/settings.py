"""The settings under `data.`, which are also the keywords of `Corpus.read`."""

import os
import re
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from vadtm.schema import Schema

MAX_SLICES = 2_000
UNIT_NAMES = {
    "hour": "1h",
    "day": "1d",
    "week": "1w",
    "month": "1m",
    "quarter": "1q",
    "year": "1y",
    "decade": "10y",
    "century": "100y",
}
# These say how one file is laid out. The rest say how its text and dates become a corpus.
FILE_SETTINGS = ("text", "time", "encoding", "sheet", "date_order", "date_format", "test")
_LIST_FILE = re.compile(r"(?i).+\.(?:txt|text|csv|tsv|lst|xlsx?)")
_TERM_END = re.compile(r"[\t，]|(?<!\d),|,(?!\d)")  # but not the comma in 1,3-butadiene


def _plain(value: Any) -> Any:
    """numpy's and pandas's numbers and arrays as Python's."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(map(_plain, value)) if isinstance(value, list | tuple | range) else value


def _is_file(entry: Any, alone: bool) -> bool:
    """In a list, as in saved settings, a bare word stays a word whatever files there are."""
    name = os.path.expanduser(str(entry))  # noqa: PTH111
    if isinstance(entry, os.PathLike) or _LIST_FILE.fullmatch(name):
        return True
    has_folder = os.path.isdir(os.path.dirname(name))  # noqa: PTH112, PTH120
    exists = os.path.isfile(name)  # noqa: PTH113
    return (exists or has_folder) if alone else (exists and has_folder)


def _terms(text: str) -> list[str]:
    terms = []
    for line in filter(None, map(str.strip, text.splitlines())):
        terms += [term for part in _TERM_END.split(line) if (term := part.strip(' "'))] or [line]
    return terms


def _typed(value: Any) -> Any:
    """Undo the command line's reading of a name such as 2020 as a number."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return str(value) if type(value) is int or isinstance(value, date) else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | os.PathLike) else value


Name = Annotated[str, BeforeValidator(_typed)]
Names = Annotated[list[Name], BeforeValidator(_listed)]


class DataSettings(Schema):
    """How to read a collection. conf/data/default.yaml explains each setting."""

    group: ClassVar[str] = "data."

    path: Name | list[Name] | None = None
    text: Names | None = None
    time: Name | None = None
    encoding: Name | None = None
    sheet: Name | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    date_format: str | None = None
    slices: int | str | list[Name] = "auto"
    keep_stray_dates: bool = False
    language: str = "auto"
    stem: bool = True
    phrases: bool = False
    tokenized: bool = False
    stop_words: Names = Field(default=[])
    protected: Names = Field(default=[])
    min_length: int = Field(default=3, ge=1)
    min_documents: int | None = Field(default=None, ge=1)
    max_share: float | None = Field(default=None, gt=0, le=1)
    max_words: int = Field(default=20_000, ge=1)
    passages: Literal["auto", "whole", "paragraphs"] | int = "auto"
    validation: float = Field(default=0.05, ge=0, lt=1)
    test: float | str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_numpy(cls, values: Any) -> Any:
        return {key: _plain(v) for key, v in values.items()} if isinstance(values, dict) else values

    @field_validator("slices")
    @classmethod
    def _check_slices(cls, value: int | str | list[str]) -> int | str | list[str]:
        if isinstance(value, str):
            value = int(value) if value.isdecimal() else value.lower()
        if isinstance(value, str):
            if value not in ("auto", *UNIT_NAMES) and not re.fullmatch(
                r"[1-9]\d{0,3}[hdwmqy]", value
            ):
                raise ValueError(
                    f"Give auto, {', '.join(UNIT_NAMES)}, a multiple such as 5y or 6m, "
                    "a number of equal-size slices, or a list of edges"
                )
        elif not 1 <= (value if isinstance(value, int) else len(value) - 1) <= MAX_SLICES:
            raise ValueError(f"Ask for 1 to {MAX_SLICES:,} slices; a list needs at least two edges")
        return value

    @field_validator("language")
    @classmethod
    def _check_language(cls, value: str) -> str:
        import Stemmer

        known = sorted({"chinese", *Stemmer.algorithms()} - {"porter", "dutch_porter"})
        if value.lower() not in ("auto", "none", *known):
            raise ValueError(f"Give auto, none or one of {', '.join(known)}")
        return value.lower()

    @field_validator("stop_words", "protected", mode="before")
    @classmethod
    def _read_lists(cls, value: Any, info: ValidationInfo) -> Any:
        """Terms, or files of them, set apart by commas or lines."""
        alone = isinstance(value, str | int | os.PathLike)
        if not alone and not isinstance(value, Iterable):
            return value
        terms: list[Any] = []
        for entry in [value] if alone else value:
            is_file = _is_file(entry, alone)
            try:
                text = Path(entry).expanduser().read_text("utf-8-sig") if is_file else _typed(entry)
            except OSError as error:
                raise ValueError(str(error)) from None
            found = _terms(text) if isinstance(text, str) else [text]
            by_spaces = info.field_name == "stop_words" and (alone or is_file) and len(found) == 1
            terms += str(found[0]).split() if by_spaces else found
        return terms

    @field_validator("passages", mode="before")
    @classmethod
    def _check_passages(cls, value: Any) -> Any:
        if value in ("auto", "whole", "paragraphs") or (
            type(value) is int and 10 <= value <= 10**5
        ):
            return value
        raise ValueError("Give auto, whole, paragraphs, or a number of words from 10 to 100,000")

    @field_validator("test")
    @classmethod
    def _check_test(cls, value: float | str | None) -> float | str | None:
        bad_share = isinstance(value, float) and not 0 <= value < 1
        if bad_share or re.fullmatch(r"last:(?![1-9]\d*$).*", str(value)):
            raise ValueError("Give a share below 1, a column's name, or last:N for N slices")
        return value
