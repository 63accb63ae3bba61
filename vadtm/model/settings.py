"""The models' settings. `conf/model/` explains each one."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from vadtm.schema import Schema


def _names_a_class(part: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(part.get("_target_"), str):
        raise ValueError("A part needs a _target_, the dotted name of its class")
    return part


Part = Annotated[dict[str, Any], AfterValidator(_names_a_class)]
Share = Annotated[float, Field(ge=0, lt=1)]


class ModelSettings(Schema):
    group = "model."
    name: str
    num_topics: PositiveInt = 20
    batch_size: PositiveInt = 2048
    count_power: Annotated[float, Field(gt=0, le=1)] = 1.0


class VadtmSettings(ModelSettings):
    name: Literal["vadtm"] = "vadtm"
    encoder: Part = Field(default={"_target_": "vadtm.parts.Encoder"})
    dynamics: Part = Field(default={"_target_": "vadtm.parts.Walk"})
    factor: Part = Field(default={"_target_": "vadtm.parts.RandomWalk"})

    background_share: Share = 0.57
    fit_background: bool = True
    count_power: Annotated[float, Field(gt=0, le=1)] = 0.55
    drift_variance: PositiveFloat = 0.55
    fit_drift: bool = True
    prior_variance: PositiveFloat = 1.2
    prior_step_variance: PositiveFloat = 0.1
    prior_tokens: PositiveFloat = 4.5
    leave_out: Annotated[float, Field(ge=0, le=1)] = 0.75
    smoothing: PositiveFloat = 0.035
    pooling: NonNegativeFloat = 75.0

    start: Literal["spectral", "random"] = "spectral"
    extra_topics: Annotated[float, Field(ge=0, le=4)] = 0.2
    tied_rounds: Annotated[int, Field(ge=0)] = 10
    tied_round_size: PositiveInt | None = None
    rounds: PositiveInt = 3
    round_size: PositiveInt = 131072
    solver: Literal["newton", "adam"] = "newton"
    encoder_steps: PositiveInt = 4
    learning_rate: NonNegativeFloat = 0.003


class Spec(NamedTuple):
    """What a replaceable part is told when it is built."""

    slices: int
    words: int
    topics: int
    settings: Any  # the model's settings
