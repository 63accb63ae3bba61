"""Quoting for Hydra's override grammar, so that ordinary shell quoting is enough.

Unquoted, Hydra refuses Chinese characters, brackets and `=`, takes a comma for a sweep, and turns
a name such as 2020_01 into a number.
"""

import re
from glob import iglob
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

from vadtm.errors import VadtmError

PATHS = ("data.path", "resume", "update", "logger.dir", "hydra.run.dir", "hydra.sweep.dir")
NAMES = (
    *("name", "data.text", "data.time", "data.sheet", "data.date_format", "data.test"),
    *("data.stop_words", "data.protected", "logger.project", "logger.entity", "logger.sweep"),
)


def key_of(argument: str) -> str:
    return argument.partition("=")[0].lstrip("+~")


def quote(argument: str, is_sweep: bool = False) -> str:
    """Paths also become absolute, so that a run can be resumed from any folder."""
    prefix, equals, value = argument.partition("=")
    key = key_of(argument)
    if not equals or key not in PATHS + NAMES:
        return argument

    if not value:  # as from an unset shell variable; as a path it would mean this whole folder
        raise VadtmError(f"{key} is empty. Give it a value, or leave it out.")

    def item(text: str) -> str:
        if text == "null" or (key == "data.test" and re.fullmatch(r"0?\.\d+", text)):
            return text
        if re.fullmatch(r"""(['"]).*\1""", text):  # the user has quoted it
            text = text[1:-1]
        return as_path(text) if key in PATHS else quoted(text)

    def choice(text: str) -> str:
        if text.startswith("[") and text.endswith("]"):
            return "[" + ",".join(item(part.strip()) for part in _split(text[1:-1])) + "]"
        return item(text)

    if key in PATHS and _names_files(value):
        return f"{prefix}={item(value)}"
    return f"{prefix}={','.join(map(choice, _split(value) if is_sweep else [value]))}"


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def as_path(path: str | Path) -> str:
    return quoted(str(Path(path).expanduser().absolute()).replace("${", r"\${"))


def _names_files(value: str) -> bool:
    """Then its commas and brackets belong to the name."""
    path = Path(value).expanduser()
    try:
        return path.exists() or ("*" in value and any(iglob(str(path))))  # noqa: PTH207
    except OSError:  # a list so long that it cannot be a name
        return False


def _split(text: str) -> list[str]:
    """At the commas that are outside quotes and brackets."""
    return re.findall(r"""(?:'[^']*'|"[^"]*"|\[[^\]]*\]|[^,])+""", text)
