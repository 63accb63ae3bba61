"""Time what comes after a first fit, and the fit at scale.

python -m benchmarks.features transform papers.csv --topics 50
python -m benchmarks.features update | monitoring | million | width  papers.csv
"""

import argparse
import multiprocessing
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from benchmarks import corpora
from benchmarks.reading import peak_gigabytes
from benchmarks.systems import timed, training_tokens
from vadtm import VADTM, Corpus
from vadtm.results.evaluation import evaluate


def part(corpus: Corpus, rows: np.ndarray, test: np.ndarray | None = None) -> Corpus:
    """Some passages, with all words, on a timeline of slice numbers."""
    test = corpus.test_rows[corpus.passage_rows] if test is None else test
    counts, slices = corpus.counts[rows], corpus.passage_slices[rows]
    return Corpus.from_counts(counts, slices, corpus.vocabulary, test=test[rows])


def transform(corpus: Corpus, topics: int) -> None:
    """Shares for all training documents, from counts or tokens. Peers infer at their defaults."""
    import tomotopy
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel

    corpus = part(corpus, ~corpus.test_rows[corpus.passage_rows])
    model, tokens = VADTM(topics).fit(corpus), training_tokens(corpus)[0]
    ours = [timed(lambda: model.transform(corpus.counts, corpus.times)) for _ in range(3)]
    print(f"vadtm {statistics.median(ours):.3f} s for {len(tokens):,} documents")

    gibbs, threads = tomotopy.LDAModel(k=topics, seed=1), torch.get_num_threads()
    for words in tokens:
        gibbs.add_doc(words)
    gibbs.train(100, workers=threads)
    documents = [gibbs.make_doc(words) for words in tokens]
    print(f"tomotopy {timed(lambda: gibbs.infer(documents, workers=threads)):.3f} s")

    bags = list(Sparse2Corpus(corpus.counts.T.tocsc()))
    online = LdaModel(bags, topics, random_state=0, eval_every=None)
    print(f"gensim {timed(lambda: online.inference(bags)):.3f} s")


def update(corpus: Corpus, topics: int) -> None:
    """Add the last slice, or the last five one by one, to a saved and reloaded model."""
    slices, last = corpus.passage_slices, len(corpus.slices) - 1
    final = part(corpus, slices == last)

    def perplexity(model: VADTM) -> str:
        words = [model.vocabulary.index(word) for word in corpus.vocabulary]
        arrays = model.topic_word[-1][:, words], model.background[-1][words]
        return f"perplexity {evaluate(final, *arrays, windowed=False)['perplexity']:.1f}"

    refit, whole = VADTM(topics), part(corpus, slices >= 0)
    seconds = min(timed(lambda: refit.fit(whole)) for _ in range(2))
    print(f"refit: {seconds:.2f} s, {perplexity(refit)}")
    for count in (1, 5):
        model = VADTM(topics).fit(part(corpus, slices <= last - count))
        print(f"carried forward by {count}: {perplexity(model)}")
        for t in range(last - count + 1, last + 1):
            with tempfile.TemporaryDirectory() as folder:
                model.save(Path(folder, "model"))
                model, newer = VADTM.load(Path(folder, "model")), part(corpus, slices == t)
            seconds = timed(lambda: model.update(newer))  # noqa: B023
        print(f"after {count} update(s): the last took {seconds:.2f} s, {perplexity(model)}")


def monitoring(corpus: Corpus, topics: int) -> None:
    """The cost of validation, scores, metrics.csv, checkpoints and W&B, with no results written."""
    import wandb  # noqa: F401

    def fit(mode: str | None) -> float:
        with tempfile.TemporaryDirectory() as folder, patch.object(VADTM, "_write"):
            model = VADTM(topics, logger={"mode": mode or "csv"})
            return timed(lambda: model.fit(corpus, mode and Path(folder, "run")))

    modes = [None, "csv", "offline"]
    medians = np.median([[fit(mode) for mode in modes] for _ in range(5)], axis=0)
    for mode, seconds in zip(modes, medians, strict=True):
        print(f"{mode or 'no run folder'}: {seconds:.2f} s ({seconds / medians[0] - 1:+.1%})")


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _fit_at_scale(corpus: Corpus, topics: int, settings: dict) -> str:
    model = VADTM(topics, **settings)
    seconds, peak = timed(lambda: model.fit(corpus).doc_topic), peak_gigabytes()
    test = part(corpus, corpus.test_rows | (np.arange(corpus.num_rows) % 200 == 0))
    score = evaluate(test, model.topic_word, model.background, windowed=False)["perplexity"]
    return f"{seconds:.1f} s, {peak:.2f} GB, perplexity {score:.1f}"


def million(corpus: Corpus, topics: int) -> None:
    """A million documents sampled from a model of the corpus, by default and in a long run."""
    big = corpora.sample(VADTM(topics).fit(corpus), 1_005_000, test=5000)
    for settings in ({}, {"tied_rounds": 40, "rounds": 5, "round_size": 1_000_000}):
        print(settings or "default", in_fresh_process(_fit_at_scale, big, topics, settings))


def _time_each_feature(corpus: Corpus, topics: int) -> dict[str, float]:
    model, last = VADTM(topics), corpus.passage_slices == corpus.slices[-1]
    newer = Corpus.from_counts(
        corpus.counts[last], corpus.passage_slices[last] + 1, corpus.vocabulary
    )
    with tempfile.TemporaryDirectory() as folder:
        features = {
            "fit": lambda: model.fit(corpus),
            "transform": lambda: model.transform(corpus.counts, corpus.times),
            "save": lambda: model.save(Path(folder, "model")),
            "load": lambda: VADTM.load(Path(folder, "model")),
            "changes": model.changes,
            "forecast": model.forecast,
            "report": lambda: model.report(Path(folder, "report.html")),
            "update": lambda: model.update(newer),
        }
        return {name: timed(work) for name, work in features.items()} | {"GB": peak_gigabytes()}


def width(corpus: Corpus, topics: int) -> None:
    """Each feature in turn, with one size changed at a time."""
    corpus = part(corpus, np.argsort(corpus.passage_slices, kind="stable"))
    counts, slices, words = corpus.counts, corpus.passage_slices, corpus.vocabulary
    rows = np.arange(len(slices))
    spread = counts.tocoo()  # four spellings of each word, by document
    columns = spread.col + len(words) * (spread.row % 4)
    spread = type(spread)((spread.data, (spread.row, columns)), (len(rows), 4 * len(words)))
    cases = {
        "as it is": (corpus, topics),
        "a tenth of the documents": (part(corpus, rows[::10]), topics),
        "ten times the documents": (part(corpus, rows.repeat(10)), topics),
        "four times the words": (
            Corpus.from_counts(spread, slices, map(str, range(4 * len(words)))),
            topics,
        ),
        "300 topics": (corpus, 300),
        "365 slices": (Corpus.from_counts(counts, rows * 365 // len(rows), words), topics),
    }
    for name, case in cases.items():
        figures = in_fresh_process(_time_each_feature, *case)
        print(
            f"{name}:",
            ", ".join(f"{key} {value:.2f}" for key, value in figures.items()),
            flush=True,
        )


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (transform, update, monitoring, million, width)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("task", choices=tasks)
    parser.add_argument("path", type=Path, nargs="?")
    parser.add_argument("--topics", type=int, default=50)
    arguments = parser.parse_args()
    tasks[arguments.task](corpora.load(arguments.path), arguments.topics)
