"""All settings of a run, checked without waiting for torch. `conf/` explains each one."""

import os
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from vadtm.data.settings import DataSettings
from vadtm.errors import VadtmError
from vadtm.model.catalog import MODELS
from vadtm.model.settings import ModelSettings
from vadtm.schema import Schema


class TrainerSettings(Schema):
    group = "trainer."
    accelerator: Literal["auto", "cpu", "gpu"] = "auto"
    devices: PositiveInt = 1
    num_nodes: PositiveInt = 1
    threads: PositiveInt | None = None
    max_epochs: PositiveInt | None = None

    @property
    def world_size(self) -> int:
        return self.devices * self.num_nodes

    @property
    def is_first_rank(self) -> bool:
        return self.world_size == 1 or not launched_rank()


def launched_rank() -> int | None:
    """This process's rank, if torchrun or srun started it as one of several."""
    for rank, size in (("RANK", "WORLD_SIZE"), ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")):
        if rank in os.environ and int(os.environ.get(size, 1)) > 1:
            return int(os.environ[rank])
    return None


class CallbackSettings(Schema):
    group = "callbacks."
    progress_bar: bool = False
    score_every: PositiveInt = 4
    checkpoint_seconds: NonNegativeFloat = 60.0
    excerpts: bool = True


class LoggerSettings(Schema):
    group = "logger."
    mode: Literal["csv", "offline", "online"] = "csv"
    project: Annotated[str, Field(pattern=r"^[^/\\,#?%:]{1,128}$")] = "vadtm"
    entity: str | None = None
    sweep: str | None = None
    dir: str | None = None
    timeout: PositiveFloat = 15.0


class _Root(Schema):
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    update: str | None = None
    data: dict[str, Any] | None = None
    model: dict[str, Any] = Field(default={})
    trainer: dict[str, Any] = Field(default={})
    callbacks: dict[str, Any] = Field(default={})
    logger: dict[str, Any] = Field(default={})


@dataclass(frozen=True)
class Settings:
    seed: int
    update: str | None  # the run that this one adds slices to
    data: DataSettings | None  # None when the corpus was made in Python
    model: ModelSettings
    trainer: TrainerSettings
    callbacks: CallbackSettings
    logger: LoggerSettings

    @classmethod
    def parse(cls, values: dict[str, Any]) -> Self:
        root = _Root.parse(values)
        name = root.model.get("name", "vadtm")
        if name not in MODELS:
            raise VadtmError(f"There is no model={name}. Choose from {', '.join(MODELS)}.")
        return cls(
            seed=root.seed,
            update=root.update,
            data=None if root.data is None else DataSettings.parse(root.data),
            model=MODELS[name].parse(root.model),
            trainer=TrainerSettings.parse(root.trainer),
            callbacks=CallbackSettings.parse(root.callbacks),
            logger=LoggerSettings.parse(root.logger),
        )

    def as_dict(self) -> dict[str, Any]:
        return {
            name: value.model_dump(mode="json") if isinstance(value, Schema) else value
            for name, value in vars(self).items()
        }


def flatten(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings by their dotted names."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        nested = isinstance(value, dict) and value
        flat |= flatten(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat
