"""Bytes to lines of text."""

import codecs
import gzip
import io
from collections.abc import Iterator
from pathlib import Path

import webencodings

from vadtm.errors import VadtmError

MAX_CELL_CHARACTERS = 20_000_000
_CHUNK_BYTES = 1 << 20


def read_chunks(path: Path, encoding: str | None) -> Iterator[str]:
    """Decode by the byte-order mark, else `encoding`, else as UTF-8."""
    name = encoding or "utf-8"
    try:
        fallback = webencodings.Encoding(name, codecs.lookup(name))
    except LookupError:
        raise VadtmError(f"data.encoding={name!r} is not known. Try cp1252 or gbk.") from None
    line = 1
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        blocks = iter(lambda: file.read(_CHUNK_BYTES), b"")
        try:
            for chunk in webencodings.iter_decode(blocks, fallback, errors="strict")[0]:
                line += chunk.count("\n")
                yield chunk
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise VadtmError(
                f"{path.name} is not {name} text: line {line:,} has the byte "
                f"0x{error.object[error.start]:02x}. Set data.encoding to the file's encoding, "
                "such as cp1252 (Western Windows) or gbk (Chinese)."
            ) from None


def read_lines(path: Path, encoding: str | None) -> Iterator[str]:
    """Lines with their ends as they are."""
    rest = ""
    for chunk in read_chunks(path, encoding):
        *lines, rest = io.StringIO(rest + chunk, newline="").readlines() or [""]
        yield from lines
        if len(rest) > MAX_CELL_CHARACTERS:
            raise too_long(f"A line of {path.name}")
    if rest:
        yield rest


def too_long(what: str) -> VadtmError:
    return VadtmError(
        f"{what} is longer than the limit of {MAX_CELL_CHARACTERS:,} characters. "
        "Split it into several documents."
    )
