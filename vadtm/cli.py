"""`vadtm train`: Hydra composes the settings of each job. Other commands are in `commands`."""

import atexit
import gc
import json
import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path
from secrets import token_hex
from typing import Any, ClassVar

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from vadtm import commands
from vadtm.errors import VadtmError
from vadtm.files import write_text
from vadtm.job import continuing, run_job
from vadtm.overrides import as_path, key_of, quote, quoted
from vadtm.training import run as runs
from vadtm.training.settings import Settings, flatten, launched_rank

_PACKAGE = Path(__file__).resolve().parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
SWEEP_FILE = "sweep.json"
SWEEP_FLAGS = ("-m", "--multirun")
OBJECTIVES = ("validation_perplexity", "document_npmi", "diversity")


def main(argv: list[str] | None = None) -> None:
    argv = sys.argv[1:] if argv is None else argv
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    # The libraries' imports make many lasting objects. Searching them for garbage, as they arrive
    # and again at the exit, would take a quarter of the demo's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        if argv[:1] == ["train"]:
            train(argv[1:])
        else:
            commands.dispatch(argv)
    except (VadtmError, HydraException, OmegaConfBaseException) as error:
        sys.exit(f"Error: {_explain(error)}")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as under `| head`; the flush at the exit would fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)


def train(arguments: list[str]) -> None:
    os.environ["HYDRA_FULL_ERROR"] = "1"  # or Hydra prints a traceback for our own messages
    program, Launch.arguments = sys.argv[0], _prepare(arguments)
    sys.argv = [program, *Launch.arguments]
    try:
        hydra.main(str(CONF), "config", version_base="1.3")(task)()
        if Launch.folder and (Launch.folder / SWEEP_FILE).exists():
            Launch.save()  # a resumed sweep may have been put right
    except (KeyboardInterrupt, SystemExit) as stop:
        if getattr(stop, "code", 130) in (130, 143) and (command := _resume_command(program)):
            print(f"\nStopped. To go on: {command}", file=sys.stderr)
        raise
    except Exception:
        if failed := sorted(Launch.folder.glob(f"*/{runs.ERROR}")) if Launch.folder else []:
            files = "".join(f"\n  {runs.shown(path)}" for path in failed)
            raise VadtmError(
                f"{len(failed)} of the sweep's jobs failed:{files}\n"
                f"To try them again: {_resume_command(program)}"
            ) from None
        raise
    finally:
        if Launch.folder:
            with suppress(OSError):
                Launch.folder.rmdir()  # Hydra made it; it goes only if nothing was written


def task(config: DictConfig) -> float | None:
    """One job. It returns the score that a sweeper tunes on."""
    context = HydraConfig.get()
    folder, in_sweep = Path(context.runtime.output_dir), context.mode == RunMode.MULTIRUN
    typed = [key_of(override).replace("/", ".") for override in context.overrides.task]
    try:
        values: Any = OmegaConf.to_container(config, resolve=True)
        name, resume, objective, study = map(values.pop, ("name", "resume", "objective", "study"))
        if objective not in OBJECTIVES:
            raise VadtmError(f"objective={objective} is not one of {', '.join(OBJECTIVES)}.")
        resume = bool(resume) and (folder / runs.CONFIG).exists()
        if in_sweep:
            values["logger"]["sweep"] = values["logger"]["sweep"] or name
        settings = Settings.parse(_over_saved(folder, values, typed) if resume else values)
        if study:
            from vadtm.experiments import run_study

            run_study(study, settings, folder)
            return None
        if settings.update and not resume:
            settings = continuing(settings, typed)
        return run_job(settings, folder, resume, in_sweep).get(objective)
    except Exception as error:
        if in_sweep:
            if not (folder / runs.CONFIG).exists():  # a run that began keeps its own record
                runs.note_failure(folder)
            print(f"Job {folder.name} failed: {error}", file=sys.stderr, flush=True)
        elif isinstance(error, VadtmError):
            sys.exit(f"Error: {error}")  # before Hydra adds a line of its own
        raise


class Launch(Callback):
    """Learns the launch's folder from Hydra, before Hydra writes to it."""

    arguments: ClassVar[list[str]] = []
    folder: ClassVar[Path | None] = None

    @classmethod
    def save(cls) -> None:
        assert cls.folder is not None
        write_text(cls.folder / SWEEP_FILE, json.dumps(cls.arguments, indent=2))

    def on_run_start(self, config: DictConfig, **kwargs: Any) -> None:
        Launch.folder = Path(config.hydra.run.dir)

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        # Hydra turns a callback's exception into a warning and goes on, so these must exit.
        if launched_rank() is not None:
            sys.exit(
                "Error: under torchrun or srun, ranks could mix up a sweep's jobs. "
                "Start the sweep alone, with trainer=ddp or hydra/launcher=slurm."
            )
        Launch.folder = folder = Path(config.hydra.sweep.dir)
        if not config.resume:
            try:
                runs.refuse_taken(folder)
                Launch.save()
            except VadtmError as error:
                sys.exit(f"Error: {error}")


def _prepare(arguments: list[str]) -> list[str]:
    """The arguments as Hydra needs them: quoted, named, and for a resumed sweep, complete."""
    if arguments and "=" not in arguments[0] and not arguments[0].startswith(("-", "~")):
        raise VadtmError(f"Settings are written KEY=VALUE, as in data.path={arguments[0]}.")
    arguments = [argument for argument in arguments if argument not in ("name=null", "resume=null")]
    typed = {key_of(argument): argument.partition("=")[2] for argument in arguments}
    folder = Path(typed["resume"].strip("'\"")).expanduser() if "resume" in typed else None
    resumes_sweep = bool(folder and (folder / SWEEP_FILE).is_file())
    is_sweep = resumes_sweep or any(flag in arguments for flag in SWEEP_FLAGS)
    arguments = [quote(argument, is_sweep) for argument in arguments]
    added = []
    if folder:
        if "name" in typed:
            raise VadtmError("A resumed run keeps its folder: leave name out.")
        if resumes_sweep:
            saved = json.loads((folder / SWEEP_FILE).read_text(encoding="utf-8"))
            replaced = {*typed, "hydra.sweep.dir"}
            arguments += [argument for argument in saved if key_of(argument) not in replaced]
        elif is_sweep:
            raise VadtmError(f"{folder} is not a sweep's folder: it has no {SWEEP_FILE}.")
        else:
            runs.read_settings(folder)
        added.append(f"hydra.{'sweep' if is_sweep else 'run'}.dir={as_path(folder)}")
    elif "name" not in typed:
        added.append(f"name={quoted(f'{datetime.now():%Y-%m-%d_%H-%M-%S}_{token_hex(2)}')}")
    # Hydra's parser wants the overrides in one run, with no flag between them.
    overrides = [argument for argument in arguments if "=" in argument and argument[0] != "-"]
    return added + overrides + [argument for argument in arguments if argument not in overrides]


def _over_saved(folder: Path, composed: dict[str, Any], typed: list[str]) -> dict[str, Any]:
    """A resumed run's own settings, with only what the user typed on top."""
    values = runs.read_settings(folder)
    for key in typed:
        *groups, last = key.split(".")
        source, target = composed, values
        for group in groups:
            source, target = source.get(group, {}), target.get(group) or {}
        if last in source:
            kept = {"threads": target[last]["threads"]} if key == "trainer" else {}
            target[last] = source[last] | kept if kept else source[last]
    return values


def _resume_command(program: str) -> str | None:
    folder = Launch.folder
    if not folder or not any((folder / name).exists() for name in (runs.CONFIG, SWEEP_FILE)):
        return None
    start = ["python", program] if program.endswith("train.py") else ["vadtm", "train"]
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([*start, f"resume={runs.shown(folder)}"])


def _explain(error: BaseException) -> str:
    """For a typo, Hydra would suggest adding the setting with a +."""
    typo = str(error).partition("Could not override '")[2].partition("'")[0]
    if not typo:
        return str(error).split("\n\nConfig search path")[0].strip()
    groups = [path.name for path in CONF.iterdir() if path.is_dir()]
    known = [*flatten(Settings.parse({"data": {}}).as_dict()), *groups, "name", "resume"]
    close = get_close_matches(typo, known, 1)
    if close == [typo]:
        return f"{typo} is not a setting of the model that you chose."
    return f"There is no setting {typo}." + (f" Did you mean {close[0]}?" if close else "")
