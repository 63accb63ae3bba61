"""One job of the command line: from composed settings to a finished run."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from vadtm.errors import VadtmError
from vadtm.training import run as runs
from vadtm.training.settings import Settings, flatten

CACHE = Path("lightning_logs", ".cache")


def run_job(
    settings: Settings, folder: Path, resume: bool = False, in_sweep: bool = False
) -> dict[str, float]:
    """Returns the run's scores."""
    if resume and runs.is_finished(folder, settings):
        if not settings.callbacks.excerpts:
            from vadtm.results.result import Result

            Result.load(folder).export(folder, excerpts=False)
        rounds = runs.read_summary(folder).get("rounds")
        more = f" trainer.max_epochs={rounds + 4} would add four rounds." if rounds else ""
        print(f"{runs.shown(folder)} is finished.{'' if in_sweep else more}")
        return runs.read_summary(folder)["scores"]
    if not resume and settings.trainer.is_first_rank:
        runs.refuse_taken(folder)

    @cache
    def corpus() -> Any:
        return None if settings.update else read_corpus(settings, quiet=in_sweep)

    if not in_sweep:
        corpus()  # a file that cannot be read is refused before torch loads or a folder is made
    with runs.open_run(folder, settings, resume) as run:
        from vadtm.estimator import VADTM

        if in_sweep and run.is_writer and not (folder / runs.LAST).exists():
            run.is_resumed = False  # with nothing saved, a job of any model just starts again
            run.save_settings(settings)
        model = VADTM.run(settings, run, corpus(), **import_parts(settings))
    scores = model.about["scores"]
    if run.is_writer:
        if settings.update:
            print(model.corpus.describe())
        _show(model, folder, with_topics=not in_sweep)
    return scores


def read_corpus(settings: Settings, quiet: bool = False) -> Any:
    from vadtm.data.corpus import Corpus

    if settings.data is None:
        raise VadtmError("This run was started in Python: resume it there, with its corpus.")
    corpus = Corpus.read(cache=CACHE, **settings.data.model_dump(exclude_defaults=True))
    if not quiet:
        print(corpus.describe(), flush=True)
    return corpus


def continuing(settings: Settings, typed: list[str]) -> Settings:
    """An update takes its model's settings from the model. `typed` are the user's overrides."""
    from vadtm.results import storage

    assert settings.update is not None
    if settings.data is None or settings.data.path is None:
        raise VadtmError("update needs data.path, the file with the later documents.")
    if "experiment" in typed:
        raise VadtmError("An update keeps the model's settings: leave experiment out.")
    path = Path(settings.update)
    is_discreet = path.is_dir() and not (path / storage.EXCERPTS_FILE).exists()
    if is_discreet and "callbacks.excerpts" not in typed:
        settings = replace(
            settings, callbacks=settings.callbacks.model_copy(update={"excerpts": False})
        )
    about = storage.read_header(path / storage.MODEL_FILE if path.is_dir() else path)["about"]
    saved, asked = flatten(about), flatten(settings.as_dict())
    for key, value in saved.items():
        is_typed = {key, key.removesuffix(".name"), key.removesuffix("._target_")} & set(typed)
        if key.startswith("model.") and is_typed and asked.get(key) != value:
            raise VadtmError(f"An update keeps the model's {key}={value}. Train anew to change it.")
        if key.endswith("._target_") and not value.startswith("vadtm.") and key not in typed:
            raise VadtmError(f"This model has a part of your own: give {key}={value} again.")
    return replace(settings, model=Settings.parse({"model": about["model"]}).model)


def import_parts(settings: Settings) -> dict[str, Any]:
    """The classes of the user's own that the settings name."""
    from pkgutil import resolve_name

    from torch import nn

    from vadtm import parts

    found = {}
    for role in parts.ROLES:
        name = getattr(settings.model, role, {}).get("_target_")
        if name and name not in parts.BUILT_IN:
            try:
                found[role] = resolve_name(name)
            except (ImportError, AttributeError, ValueError) as error:
                raise VadtmError(f"model.{role}._target_={name} is not found: {error}.") from None
            if not (isinstance(found[role], type) and issubclass(found[role], nn.Module)):
                raise VadtmError(f"model.{role}._target_={name} is not a torch module's class.")
    return found


def _show(model: Any, folder: Path, with_topics: bool) -> None:
    from rich.console import Console

    from vadtm.results.overview import overview
    from vadtm.training.scores import describe_scores

    if with_topics:
        Console().print(overview(model))
    print(describe_scores(model.about["scores"]))
    print(f"Report: {runs.shown(folder / 'report.html')}", flush=True)
