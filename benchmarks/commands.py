"""Time each command from start to exit, as a user waits for it.

    python -m benchmarks.commands abstracts.parquet --rows 5000 50000 500000

The file needs the columns `text` and `date`, a year. Its last year is kept back for the update.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.reading import write_repeated
from benchmarks.systems import timed

TRAIN = "train data.path=old.parquet data.slices=year"
COMMANDS = [
    "train --help",
    "inspect old.parquet",
    f"{TRAIN} name=run",
    "report lightning_logs/run",
    "evaluate lightning_logs/run --quick",
    "infer lightning_logs/run new.parquet --out shares.csv",
    "train update=lightning_logs/run data.path=new.parquet",
    "train resume=lightning_logs/run trainer.max_epochs=14",
]
SLOW_MODELS = [f"{TRAIN} model={name}" for name in ("paper", "prodlda", "lda")]
MOST_ROWS_FOR_SLOW_MODELS = 100_000


def write_files(source: Path, rows: int, folder: Path) -> None:
    shuffled, whole = folder / "shuffled.parquet", folder / "whole.parquet"
    pl.read_parquet(source).sample(fraction=1, shuffle=True, seed=0).write_parquet(shuffled)
    write_repeated(shuffled, rows, whole)
    is_new = pl.col("date") == pl.col("date").max()
    pl.scan_parquet(whole).filter(~is_new).sink_parquet(folder / "old.parquet")
    pl.scan_parquet(whole).filter(is_new).sink_parquet(folder / "new.parquet")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("path", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[5000, 50_000, 500_000])
    arguments = parser.parse_args()
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as folder:
            write_files(arguments.path, rows, Path(folder))
            for command in COMMANDS + SLOW_MODELS * (rows <= MOST_ROWS_FOR_SLOW_MODELS):
                words = [Path(sys.executable).with_name("vadtm"), *command.split()]
                run = partial(subprocess.check_call, words, cwd=folder, stdout=subprocess.DEVNULL)
                print(f"{rows:>9,} rows {timed(run):6.1f} s  vadtm {command}", flush=True)


if __name__ == "__main__":
    main()
