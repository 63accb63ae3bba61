"""VADTM: the model as a user meets it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pytorch_lightning as lightning
import torch

from vadtm import __version__, parts, systems
from vadtm.data.corpus import Corpus
from vadtm.data.datamodule import Batches, damp, group_by_slice
from vadtm.errors import VadtmError
from vadtm.model.network import Network
from vadtm.results.documents import document_shares, documents_table
from vadtm.results.export import write_results
from vadtm.results.result import Result
from vadtm.results.storage import MODEL_FILE, read_header
from vadtm.training import assembly
from vadtm.training.fit import Fitted
from vadtm.training.run import Run, is_finished, open_run, read_settings
from vadtm.training.scores import final_scores
from vadtm.training.settings import Settings
from vadtm.training.update import update

if TYPE_CHECKING:
    import pandas as pd

Folder = str | PathLike[str]
VERSIONS = {
    "vadtm": __version__,
    "torch": str(torch.__version__),
    "lightning": lightning.__version__,
}
DYNAMICS = {"walk": parts.Walk, "elman": parts.Elman, "lstm": parts.LSTM}


class VADTM(Result):
    """A dynamic topic model. Once fitted, it has all the arrays, tables and figures of `Result`.

    Keywords are the settings under `model.`. Of those, `encoder`, `dynamics` and `factor` may also
    be classes of your own (see `vadtm.parts`). `trainer`, `callbacks` and `logger` are
    dictionaries of the settings in those groups.
    """

    def __init__(
        self,
        num_topics: int = 20,
        seed: int = 0,
        *,
        model: str = "vadtm",
        trainer: Mapping[str, Any] | None = None,
        callbacks: Mapping[str, Any] | None = None,
        logger: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        if isinstance(name := settings.get("dynamics"), str):
            if name not in DYNAMICS:
                raise VadtmError(f"There is no dynamics={name}. Choose from {', '.join(DYNAMICS)}.")
            settings["dynamics"] = DYNAMICS[name]
        self.parts = {r: settings[r] for r in parts.ROLES if callable(settings.get(r))}
        settings |= {role: parts.describe(factory) for role, factory in self.parts.items()}
        groups = {"trainer": trainer, "callbacks": callbacks, "logger": logger}
        self.settings = Settings.parse(
            {"seed": seed, "model": {"name": model, "num_topics": num_topics, **settings}}
            | {group: dict(values or {}) for group, values in groups.items()}
        )

    @classmethod
    def from_settings(cls, settings: Settings, **own_parts: parts.Factory) -> Self:
        model = cls.__new__(cls)
        model.settings, model.parts = settings, own_parts
        return model

    def fit(
        self,
        corpus: Corpus,
        run: Folder | Run | None = None,
        extra_callbacks: Sequence[lightning.Callback] = (),
    ) -> Self:
        """Train from the start. With `run`, a new folder, keep checkpoints and results there."""
        if not isinstance(corpus, Corpus):
            raise VadtmError("fit takes a Corpus: see Corpus.read, from_texts and from_counts.")
        assembly.refuse_unfit(corpus, self.settings.model)
        work = partial(systems.fit, corpus, self.settings, self.parts, extra_callbacks)
        return self._train(corpus, run, work)

    def update(self, newer: Any, run: Folder | Run | None = None, **file_settings: Any) -> Self:
        """Add later documents, a Corpus or a file. Topics keep their numbers and labels."""
        if (name := self.settings.model.name) != "vadtm":
            raise VadtmError(f"model={name} cannot be updated: train it again on all documents.")
        corpus = self.corpus.extended(newer, **file_settings)
        assembly.refuse_unfit(corpus, self.settings.model)
        old = Fitted(self.components, self.passage_topic, self.background_share, self.weights, {})
        kept = {"labels": self.labels, "hidden": self.hidden, "excerpts": self.kept_excerpts}
        return self._train(
            corpus, run, partial(update, old, corpus, self.settings, self.parts), **kept
        )

    @classmethod
    def resume(
        cls,
        run: Folder,
        corpus: Corpus | None = None,
        max_epochs: int | None = None,
        **own_parts: parts.Factory,
    ) -> Self:
        """Finish a run, or take it on to `max_epochs` rounds in all.

        A run made in Python needs its `corpus` again, and any parts of your own.
        """
        folder = Path(run).expanduser()
        values = read_settings(folder)
        values["trainer"] |= {"max_epochs": max_epochs} if max_epochs else {}
        settings = Settings.parse(values)
        if is_finished(folder, settings):
            return cls.load(folder, **own_parts)
        if corpus is None and settings.data is None:
            raise VadtmError(f"{folder} was started in Python: pass its corpus to VADTM.resume.")
        with open_run(folder, settings, resume=True) as opened:
            return cls.run(settings, opened, corpus, **own_parts)

    @classmethod
    def run(
        cls, settings: Settings, run: Run, corpus: Corpus | None, **own_parts: parts.Factory
    ) -> Self:
        """Do what `settings` say: fit or update, on `corpus` or else on the files they name."""
        data = settings.data.model_dump(exclude_defaults=True) if settings.data else {}
        if not settings.update:
            return cls.from_settings(settings, **own_parts).fit(corpus or Corpus.read(**data), run)
        model = cls.load(settings.update, **own_parts)
        model.settings = settings
        return model.update(corpus or data.pop("path"), run, **({} if corpus else data))

    def transform(self, texts: Any, times: Any = None) -> np.ndarray:
        """(documents, topics): the shares of new texts, token lists, counts, or a Corpus.

        Each is read in the slice nearest its time. One with no known word is all zeros.
        """
        if isinstance(texts, Corpus):
            return self._shares(self.corpus.conform(texts))
        if times is None:
            raise VadtmError("transform needs each document's time: transform(texts, times).")
        return self._shares(self.corpus.encode(texts, times))

    def infer(self, source: Any, **file_settings: Any) -> "pd.DataFrame":
        """Like `documents()`, for another file or data frame."""
        corpus = self.corpus.read_like(source, **file_settings)
        return documents_table(corpus, self._shares(corpus), self.shown)

    def forecast(self, num_slices: int = 3) -> "pd.DataFrame":
        """Each topic's share in the next slices, with a 95% interval. It never refits."""
        from vadtm.results.forecast import forecast

        return forecast(self, num_slices)

    def evaluate(self) -> dict[str, float]:
        """Coherence, diversity and, if the corpus has test documents, perplexity."""
        from vadtm.results.evaluation import evaluate

        return evaluate(self.corpus, self.topic_word, self.background)

    @classmethod
    def load(cls, path: Folder, **own_parts: parts.Factory) -> Self:
        """Read a saved model, or a run's folder.

        Parts of your own are never imported by name: to read new documents, pass their classes.
        """
        model = super().load(path)
        model.settings = Settings.parse({key: model.about[key] for key in ("seed", "model")})
        model.parts = own_parts
        return model

    @cached_property
    def network(self) -> Network:
        """The fitted encoder, prior and decoder, on the CPU."""
        spec = assembly.spec_of(self.corpus, self.settings.model)
        return assembly.restore_network(spec, self.parts, self.components, self.weights)

    def __getattr__(self, name: str) -> Any:
        if "corpus" not in vars(self) and not name.startswith("_"):
            raise NotFittedError("This VADTM is not fitted yet: call fit(corpus) first.")
        return super().__getattribute__(name)

    def __repr__(self) -> str:
        state = f"on {self.corpus!r}" if "corpus" in vars(self) else "not fitted"
        return f"<{self.settings.model.name} with {self.settings.model.num_topics} topics, {state}>"

    def _shares(self, corpus: Corpus) -> np.ndarray:
        slices, settings = corpus.passage_slices, self.settings.model
        groups = group_by_slice(np.arange(len(slices)), slices, settings.batch_size)
        batches = Batches(damp(corpus.counts, settings.count_power), slices, groups)
        return document_shares(corpus, self.network.shares(batches, len(slices)).numpy())

    def _train(
        self,
        corpus: Corpus,
        target: Folder | Run | None,
        work: Callable[[Run | None], Fitted],
        **kept: Any,
    ) -> Self:
        context: Any = nullcontext(target)
        if isinstance(target, str | PathLike):
            context = open_run(Path(target).expanduser(), replace(self.settings, data=None))
        with context as run:
            fitted = work(run)
            if run and (run.folder / MODEL_FILE).exists():  # a finished run, given more rounds
                header = read_header(run.folder / MODEL_FILE)
                kept |= {"labels": dict(header["labels"]), "hidden": header["hidden"]}
            about = {key: self.settings.as_dict()[key] for key in ("model", "seed")}
            about |= {"scores": fitted.scores, "versions": VERSIONS}
            Result.__init__(self, corpus, *fitted[:3], about, **kept)
            self.weights = fitted.weights
            vars(self).pop("network", None)
            if run and run.is_writer:
                self._write(run)
        return self

    def _write(self, run: Run) -> None:
        scores = self.about["scores"]
        scores |= final_scores(self.corpus, self.components, self.passage_topic)
        write_results(self, run.folder, self.settings.callbacks.excerpts)
        run.record(scores=scores, data=self.corpus.summary())
        run.tracker.log_result(self, scores)


class NotFittedError(VadtmError, AttributeError):
    pass
