"""A run's folder: who may write to it, its settings, and how it ended."""

import json
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

import yaml
from filelock import FileLock, Timeout

from vadtm.errors import VadtmError
from vadtm.files import write_text
from vadtm.training.settings import Settings
from vadtm.training.tracking import Tracker, track

CONFIG, SUMMARY, ERROR, LOCK = "config.yaml", "summary.json", "error.txt", ".lock"
LAST = Path("checkpoints", "last.ckpt")


@dataclass
class Run:
    folder: Path
    summary: dict[str, Any]
    is_resumed: bool
    is_writer: bool = True  # false on the other ranks that a launcher started
    has_begun: bool = False  # true once its settings are accepted and saved
    tracker: Tracker = field(default_factory=Tracker)

    def record(self, **facts: Any) -> None:
        self.summary |= facts
        text = json.dumps(self.summary, indent=2, ensure_ascii=False, allow_nan=False)
        write_text(self.folder / SUMMARY, text + "\n")

    def save_settings(self, settings: Settings) -> None:
        text = yaml.safe_dump(settings.as_dict(), sort_keys=False, allow_unicode=True)
        write_text(self.folder / CONFIG, text)
        self.has_begun = True


def read_settings(folder: Path) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load((folder / CONFIG).read_text(encoding="utf-8")))
    except (OSError, TypeError, ValueError, yaml.YAMLError):
        raise VadtmError(f"{folder} is not a run's folder: it has no readable {CONFIG}.") from None


def read_summary(folder: Path) -> dict[str, Any]:
    path = folder / SUMMARY
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (TypeError, ValueError):
        raise VadtmError(f"{path} is damaged. Delete it, and resume the run.") from None


def is_finished(folder: Path, settings: Settings) -> bool:
    """Whether the run has ended, and `settings` ask for nothing that it has not done."""
    summary, saved = read_summary(folder), Settings.parse(read_settings(folder))
    is_same = all(
        getattr(saved, key) == getattr(settings, key) for key in ("data", "model", "seed")
    )
    wants_more = (settings.trainer.max_epochs or 0) > summary.get("rounds", 0)
    return summary.get("status") == "finished" and is_same and not wants_more


def shown(path: Path) -> Path:
    """As short as it can be from here."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def note_failure(folder: Path) -> None:
    """Leave the exception being handled in the folder."""
    write_text(folder / ERROR, traceback.format_exc())


def refuse_taken(folder: Path) -> None:
    """A folder is free if it is empty, or its run failed before there was anything to keep."""
    notes = {LOCK, ERROR}
    if read_summary(folder).get("status") == "failed":
        notes |= {CONFIG, SUMMARY}
    if folder.is_file() or {path.name for path in folder.glob("*")} - notes:
        raise VadtmError(
            f"{folder} exists, and a run is never overwritten. Choose another name, or resume it."
        )


@contextmanager
def open_run(folder: Path, settings: Settings, resume: bool = False) -> Iterator[Run]:
    """Hold the folder while the block runs, and leave a record of how the block ended."""
    if not settings.trainer.is_first_rank:
        yield Run(folder, {}, resume, is_writer=False)
        return
    if not resume:
        refuse_taken(folder)
    with _locked(folder):
        run = Run(
            folder, {"id": uuid4().hex[:12]} | (read_summary(folder) if resume else {}), resume
        )
        before = run.summary.get("status")
        if not resume:
            refuse_taken(folder)  # another process may have been quicker
            run.save_settings(settings)
        elif before == "finished" and not (folder / LAST).exists():
            raise RefusedResume(f"{folder} is finished and has no checkpoint. Start a new run.")
        run.record(status="running")
        (folder / ERROR).unlink(missing_ok=True)
        try:
            with track(folder, run.summary["id"], settings, resume) as run.tracker:
                yield run
        except BaseException as error:
            if isinstance(error, RefusedResume) or (before == "finished" and not run.has_begun):
                run.record(status=before)
            elif isinstance(error, Exception):
                note_failure(folder)
                run.record(status="failed")
            else:
                run.record(status="interrupted")
            raise
        run.record(status="finished")


class RefusedResume(VadtmError):
    """The run is as it was."""


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system lets go of the lock when its process dies, however it dies."""
    lock = FileLock(folder / LOCK, timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise VadtmError(f"{folder} is in use by another process.") from None
    except OSError as error:
        raise VadtmError(f"Cannot write to {folder}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()
