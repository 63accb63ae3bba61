"""See how the topics of a dated text collection change over time."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vadtm.errors import VadtmError

if TYPE_CHECKING:
    from vadtm.data.corpus import Corpus
    from vadtm.estimator import VADTM

__version__ = "0.1.0"
__all__ = ["VADTM", "Corpus", "VadtmError"]

# Imported on first use, so that `import vadtm` and `--help` do not wait for torch.
_HOMES = {"Corpus": "vadtm.data.corpus", "VADTM": "vadtm.estimator"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'vadtm' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
