"""Every `model=`, by name."""

from vadtm.model.settings import ModelSettings, VadtmSettings

MODELS: dict[str, type[ModelSettings]] = {"vadtm": VadtmSettings}
