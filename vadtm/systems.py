"""From `model=` to the code that fits it, and that reads new documents with it."""

from collections.abc import Sequence
from functools import partial

from pytorch_lightning import Callback

from vadtm.data.corpus import Corpus
from vadtm.training import assembly
from vadtm.training.fit import Fitted, train
from vadtm.training.run import Run
from vadtm.training.settings import Settings


def fit(
    corpus: Corpus,
    settings: Settings,
    given: assembly.Parts,
    extra_callbacks: Sequence[Callback],
    run: Run | None,
) -> Fitted:
    build = partial(assembly.build_module, corpus, settings.model, given, settings.seed)
    return train(corpus, settings, build, run, extra_callbacks)
