"""The commands other than `train`. Each is a few lines around its Python twin."""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any

from vadtm import __version__
from vadtm.errors import VadtmError
from vadtm.overrides import quote


def dispatch(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "vadtm", description="See how the topics of a dated text collection change over time."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("train", help="Train a model; `vadtm train --help` lists the settings.")

    def add(function: Any, *positional: str) -> argparse.ArgumentParser:
        command = commands.add_parser(
            function.__name__, help=function.__doc__, description=function.__doc__
        )
        command.set_defaults(function=function)
        for name in positional:
            if name == "settings":
                command.add_argument(name, nargs="*", metavar="data.KEY=VALUE")
            else:
                command.add_argument(name, type=Path, metavar=name.upper())
        return command

    add(inspect, "file", "settings")
    add(infer, "run", "file", "settings").add_argument(
        "--out", type=Path, required=True, help="a new CSV file to write"
    )
    scoring = add(evaluate, "run")
    for name, shape in (("topics", "slices, topics, words"), ("background", "slices, words")):
        scoring.add_argument(
            f"--{name}", type=Path, metavar="FILE.npy", help=f"an array of ({shape}) to score"
        )
    scoring.add_argument(
        "--quick", dest="windowed", action="store_false", help="skip the slow C_V and TTQ"
    )
    add(report, "run").add_argument(
        "--no-excerpts", dest="excerpts", action="store_false", help="quote no documents"
    )
    add(compare, "sweep")

    parsed, rest = parser.parse_known_args(argv)
    arguments = vars(parsed)
    if "settings" in arguments:  # argparse leaves over those that follow an option
        arguments["settings"] = _data_settings(arguments["settings"] + rest)
    elif rest:
        parser.error(f"unrecognised arguments: {' '.join(rest)}")
    arguments.pop("function")(**arguments)


def inspect(file: Path, settings: dict[str, Any]) -> None:
    """Show what would be read: columns, slices, words, and rows left out."""
    from vadtm.data import inspection

    print(inspection.inspect(file, **settings))


def infer(run: Path, file: Path, settings: dict[str, Any], out: Path) -> None:
    """Give the documents of another file their topic shares."""
    if out.suffix.lower() != ".csv":
        raise VadtmError(f"--out is written as CSV, so its name must end in .csv, unlike {out}.")
    if out.exists():
        raise VadtmError(f"{out} exists, and would be lost. Choose another --out.")
    from vadtm.estimator import VADTM
    from vadtm.results.export import write_csv

    table = VADTM.load(run).infer(file, **settings)
    write_csv(table, out)
    print(
        f"Wrote {len(table):,} rows to {out}; {(table['left_out'] != '').sum():,} have no shares."
    )


def evaluate(run: Path, topics: Path | None, background: Path | None, windowed: bool) -> None:
    """Score a run's topics, or anyone's, on the run's corpus."""
    from vadtm.results.run_evaluation import evaluate_run

    scores, notes = evaluate_run(run, topics, background, windowed=windowed)
    print(json.dumps({name: round(score, 4) for name, score in scores.items()}, indent=2))
    for note in notes:
        print(note, file=sys.stderr)


def report(run: Path, excerpts: bool) -> None:
    """Write a run's report again."""
    from vadtm.results.result import Result
    from vadtm.results.storage import MODEL_FILE

    model, run = Result.load(run), run.parent if run.name == MODEL_FILE else run
    if run.is_dir() and not excerpts:
        model.export(run, excerpts=False)  # the folder's other files quote them too
    print(f"Report: {model.report(run if run.is_dir() else run.with_suffix('.html'), excerpts)}")


def compare(sweep: Path) -> None:
    """Compare a sweep's jobs: how many topics to use, and which topics recur."""
    from vadtm.results.compare import compare

    comparison = compare(sweep)
    print(comparison)
    print(f"Tables and plot: {comparison.export(sweep / 'comparison')}")


def _data_settings(overrides: list[str]) -> dict[str, Any]:
    """Parsed as `train` would parse them."""
    if not overrides:
        return {}
    from hydra.core.override_parser.overrides_parser import OverridesParser

    for override in overrides:
        if not re.match(r"data\.(?!path=)\w+=", override):
            raise VadtmError(f"{override} is not a data.KEY=VALUE for reading the file given.")
    parsed = OverridesParser.create().parse_overrides([quote(o) for o in overrides])
    return {override.key_or_group.removeprefix("data."): override.value() for override in parsed}
