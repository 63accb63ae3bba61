"""Time a file's way to counts, beside gensim and scikit-learn, or as the file grows.

    python benchmarks/reading.py peers abstracts.parquet
    python benchmarks/reading.py scale abstracts.parquet --rows 250000 1000000

The file needs the columns `text` and `date`. Each reading runs in a fresh process, and is timed
after its imports. Peak memory is measured on Linux and macOS only.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl


def vadtm_reader() -> Callable[[Path], object]:
    from vadtm.data.reading import Corpus

    return Corpus.read


def gensim_reader() -> Callable[[Path], object]:
    from gensim.corpora import Dictionary
    from gensim.parsing.preprocessing import preprocess_string

    def read(path: Path) -> object:
        documents = [preprocess_string(text) for text in pl.read_parquet(path)["text"]]
        dictionary = Dictionary(documents)
        dictionary.filter_extremes(no_below=5, no_above=0.7)
        return [dictionary.doc2bow(document) for document in documents]

    return read


def sklearn_reader() -> Callable[[Path], object]:
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(stop_words="english", min_df=5, max_df=0.7)
    return lambda path: vectorizer.fit_transform(pl.read_parquet(path)["text"].to_list())


READERS = {"vadtm": vadtm_reader, "gensim": gensim_reader, "scikit-learn": sklearn_reader}


def peak_gigabytes() -> float:
    if sys.platform == "win32":
        return float("nan")
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e9 if sys.platform == "darwin" else peak * 1024 / 1e9


def in_fresh_process(*arguments: object) -> list[float]:
    command = [sys.executable, __file__, *map(str, arguments)]
    return [float(figure) for figure in subprocess.check_output(command, text=True).split()]


def write_repeated(source: Path, rows: int, target: Path) -> None:
    """Copies of the source, each with its own spelling of long words, so that the words grow."""
    table = pl.read_parquet(source)
    copies = [
        table.lazy().with_columns(pl.col("text").str.replace_all(r"([a-z]{13})", f"${{1}}x{copy}"))
        for copy in range(-(-rows // len(table)))
    ]
    pl.concat(copies).head(rows).sink_parquet(target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["peers", "scale", "repeat", *READERS])
    parser.add_argument("path", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--rows", type=int, nargs="+", default=[250_000, 1_000_000])
    parser.add_argument("--out", type=Path)
    arguments = parser.parse_args()
    if arguments.task in READERS:
        read = READERS[arguments.task]()
        start = time.perf_counter()
        read(arguments.path)
        print(time.perf_counter() - start, peak_gigabytes())
    elif arguments.task == "repeat":
        write_repeated(arguments.path, arguments.rows[0], arguments.out)
    elif arguments.task == "peers":
        rounds = [
            [in_fresh_process(name, arguments.path)[0] for name in READERS]
            for _ in range(arguments.repeats)
        ]
        for name, seconds in zip(READERS, zip(*rounds, strict=True), strict=True):
            print(f"{name:<13}{statistics.median(seconds):6.2f} s")
    else:
        for rows in arguments.rows:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "repeated.parquet"
                in_fresh_process("repeat", arguments.path, "--rows", rows, "--out", path)
                seconds, peak = in_fresh_process("vadtm", path)
            print(f"{rows:>10,} rows {seconds:6.1f} s {peak:5.2f} GB")


if __name__ == "__main__":
    main()
