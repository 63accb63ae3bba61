"""The base of every group of settings: typed, frozen, and refused by name when wrong."""

from difflib import get_close_matches
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from vadtm.errors import VadtmError


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
    group: ClassVar[str] = ""  # how the command line spells the group, such as "data."

    @classmethod
    def parse(cls, values: dict[str, Any]) -> Self:
        for key, value in values.items():  # pydantic would take true for 1
            field = cls.model_fields.get(key)
            if isinstance(value, bool) and field and field.annotation in (int, float):
                raise VadtmError(f"{cls.group}{key}={value} cannot be used. Give a number.")
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = {problem["loc"][:1]: cls._describe(problem) for problem in error.errors()}
            raise VadtmError("\n".join(problems.values())) from None

    @classmethod
    def _describe(cls, problem: Any) -> str:
        reason = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            return reason
        key = str(problem["loc"][0])
        if problem["type"] == "extra_forbidden":
            close = get_close_matches(key, cls.model_fields, 1)
            hint = f" Did you mean {cls.group}{close[0]}?" if close else ""
            return f"There is no setting {cls.group}{key}.{hint}"
        return f"{cls.group}{key}={problem['input']!r} cannot be used. {reason.rstrip('.')}."
