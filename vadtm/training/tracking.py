"""One W&B run for each job: settings, scores and topics, and nothing of documents or machine."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

from vadtm.training.settings import Settings

log = logging.getLogger(__name__)

# By default W&B also records the console, the command line, the host and the git remote.
PRIVATE: dict[str, Any] = {
    "console": "off",
    "disable_code": True,
    "disable_git": True,
    "host": "-",
    "save_code": False,
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_save_requirements": False,
}


class Tracker:
    def __init__(self, wandb_run: Any = None) -> None:
        self.wandb_run = wandb_run

    def log(self, row: dict[str, Any]) -> None:
        if self.wandb_run:
            self.wandb_run.log(row)

    def log_table(self, name: str, frame: Any) -> None:
        if self.wandb_run:
            import wandb

            self.log({name: wandb.Table(dataframe=frame)})

    def log_result(self, result: Any, scores: dict[str, float]) -> None:
        if self.wandb_run:
            import wandb

            self.wandb_run.summary.update(scores)
            self.log_table("topics", result.summary())
            self.log({"prevalence": wandb.Plotly(result.plot_prevalence())})


@contextmanager
def track(folder: Path, run_id: str, settings: Settings, resume: bool) -> Iterator[Tracker]:
    if settings.logger.mode == "csv":
        yield Tracker()
        return
    # Leaving this block by an exception is what marks the run as failed.
    with _start(folder, run_id, settings, resume) as wandb_run:
        wandb_run.define_metric("*", step_metric="round")
        yield Tracker(wandb_run)


def _start(folder: Path, run_id: str, settings: Settings, resume: bool) -> Any:
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    logger = settings.logger
    # One folder for all runs, since `wandb leet` does not look into subfolders.
    directory = Path(logger.dir) if logger.dir else folder.parent
    directory.mkdir(parents=True, exist_ok=True)

    def init(mode: Any) -> Any:
        return wandb.init(
            mode=mode,
            id=run_id,
            resume="allow" if resume else None,
            name=f"{logger.sweep}/{folder.name}" if logger.sweep else folder.name,
            group=logger.sweep,
            project=logger.project,
            entity=logger.entity,
            dir=directory,
            config=_public(settings),
            settings=wandb.Settings(
                **PRIVATE,
                silent=True,
                init_timeout=logger.timeout,
                finish_timeout=8 * logger.timeout,
            ),
        )

    if logger.mode == "online":
        try:
            if os.environ.get("WANDB_MODE", "online") != "online":
                raise wandb.Error("WANDB_MODE says so")
            wandb.setup(wandb.Settings(silent=True))
            if not wandb.login(prompt=False, verify=False):
                raise wandb.Error("there is no API key; run `wandb login`")
            wandb_run = init("online")
            log.info("W&B: %s", wandb_run.url)
            return wandb_run
        except wandb.Error as error:
            log.warning("W&B goes on offline (%s). `wandb sync` uploads the run later.", error)
            wandb.teardown()
    return init("offline")


def _public(settings: Settings) -> dict[str, Any]:
    """The settings, with each path cut down to its last name."""
    config = settings.as_dict()
    del config["logger"]
    for group, key in ((config, "update"), (config["data"] or {}, "path")):
        if paths := group.get(key):
            names = [PurePath(p).name for p in ([paths] if isinstance(paths, str) else paths)]
            group[key] = ", ".join(names)
    return config
