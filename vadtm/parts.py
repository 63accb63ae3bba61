"""The replaceable parts, and what one needs to write another.

A model's settings name each part by a `_target_`. That name is only ever looked up in this
module's own list, so a saved model cannot make us import or call anything else.
"""

from collections.abc import Callable, Mapping
from typing import Any

from torch import nn

from vadtm.data.batch import Batch
from vadtm.errors import VadtmError
from vadtm.model.bag_of_words import BagOfWords
from vadtm.model.decoder import RandomWalk
from vadtm.model.dynamics import LSTM, Elman, Walk
from vadtm.model.encoder import Encoder, FoldIn, Posterior
from vadtm.model.likelihood import Likelihood
from vadtm.model.settings import Spec

__all__ = [
    "LSTM",
    "BagOfWords",
    "Batch",
    "Elman",
    "Encoder",
    "FoldIn",
    "Likelihood",
    "Posterior",
    "RandomWalk",
    "Spec",
    "Walk",
]

Factory = Callable[..., nn.Module]
ROLES = ("encoder", "dynamics", "factor")
BUILT_IN: dict[str, Factory] = {
    f"{__name__}.{part.__name__}": part
    for part in (Encoder, FoldIn, BagOfWords, Walk, Elman, LSTM, RandomWalk)
}


def describe(factory: Factory) -> dict[str, Any]:
    """The setting that records a part given as a class."""
    for name, part in BUILT_IN.items():
        if factory is part:
            return {"_target_": name}
    named = getattr(factory, "func", factory)  # a functools.partial has no name of its own
    return {"_target_": f"{named.__module__}.{named.__qualname__}"}


def build(role: str, spec: Spec, given: Mapping[str, Factory]) -> nn.Module:
    options = dict(getattr(spec.settings, role))
    name = options.pop("_target_")
    factory = given.get(role) or BUILT_IN.get(name)
    if factory is None:
        raise VadtmError(
            f"This model's {role} is {name}, which is not part of vadtm. "
            f"Import that class and pass it: VADTM.load(path, {role}=TheClass)."
        )
    try:
        return factory(spec, **options)
    except TypeError as error:
        raise VadtmError(f"model.{role}={name} cannot be built: {error}") from error
