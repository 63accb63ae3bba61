"""Every `model=`, by name, and the settings of all but the default. `conf/model/` explains them."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from vadtm.model.settings import ModelSettings, Part, Share, VadtmSettings

# What a null stands for in the paper's model when it mixes distributions. With logits, a null is
# ProdLDA's value. Each decoder does badly with the other's.
TUNED_FOR_DISTRIBUTIONS = {
    "learning_rate": 0.005,
    "topic_learning_rate": 0.1,
    "momentum": 0.9,
    "dropout": 0.1,
    "warmup_rounds": 60,
}


class GradientSettings(ModelSettings):
    """What the models that train wholly by stochastic gradient have in common."""

    encoder: Part = Field(default={"_target_": "vadtm.parts.BagOfWords"})
    batch_size: PositiveInt = 200
    tied_round_size: PositiveInt = 4096
    batch_norm: bool = True


class PaperSettings(GradientSettings):
    name: Literal["paper"] = "paper"
    decoder: Literal["distributions", "logits"] = "distributions"
    alpha: Literal["random", "ones", "learned"] = "random"
    prior_step_variance: PositiveFloat = 0.8
    prior_variance: PositiveFloat = 2.0
    drift_variance: PositiveFloat = 0.5
    tied_rounds: NonNegativeInt = 60
    rounds: PositiveInt = 4
    learning_rate: PositiveFloat | None = None
    topic_learning_rate: PositiveFloat | None = None
    momentum: Share | None = None
    dropout: Share | None = None
    warmup_rounds: NonNegativeInt | None = None
    encoder_steps: PositiveInt = 5
    prior_tokens: PositiveFloat = 8.0
    background_share: Share = 0.0
    start: Literal["spectral", "random"] = "random"

    @model_validator(mode="after")
    def _suits_the_decoder(self) -> Self:
        extras = self.background_share or self.start == "spectral"
        reads_decoder = self.encoder["_target_"] in ("vadtm.parts.Encoder", "vadtm.parts.FoldIn")
        if self.decoder == "logits" and (extras or reads_decoder):
            raise ValueError(
                "A background, the spectral start and an encoder that reads the decoder "
                "need model=paper with model.decoder=distributions."
            )
        return self

    def tuned(self, name: str) -> float:
        """The setting's value or, for a null, the one that suits the decoder."""
        if (value := getattr(self, name)) is not None:
            return value
        if self.decoder == "logits":
            return ProdLdaSettings.model_fields[name].default
        return TUNED_FOR_DISTRIBUTIONS[name]


class ProdLdaSettings(GradientSettings):
    name: Literal["prodlda"] = "prodlda"
    concentration: PositiveFloat = 1.0
    tied_rounds: PositiveInt = 60
    learning_rate: PositiveFloat = 0.002
    topic_learning_rate: PositiveFloat = 0.01
    momentum: Share = 0.99
    dropout: Share = 0.0
    warmup_rounds: NonNegativeInt = 0

    @model_validator(mode="after")
    def _suits_the_decoder(self) -> Self:
        self.as_paper()
        return self

    def as_paper(self) -> PaperSettings:
        """ProdLDA is the paper's model with logits mixed, a constant prior and no drift.

        Laplace's approximation to a symmetric Dirichlet has equal means, and this variance.
        """
        variance = (1 - 1 / max(self.num_topics, 2)) / self.concentration
        shared = self.model_dump(exclude={"name", "concentration"})
        paper = PaperSettings.parse(shared | {"decoder": "logits", "alpha": "ones"})
        return paper.model_copy(update={"prior_variance": variance, "rounds": 0})


class PeerSettings(ModelSettings):
    """Another library finds the topics, and a fold-in reads documents with them."""

    count_power: Annotated[float, Field(ge=1, le=1)] = 1.0
    encoder_steps: PositiveInt = 30
    prior_tokens: PositiveFloat = 2.0

    @property
    def prior_variance(self) -> float:
        """That of a log share under a symmetric Dirichlet of `prior_tokens` in all."""
        return self.num_topics / self.prior_tokens


class LdaSettings(PeerSettings):
    name: Literal["lda"] = "lda"
    num_topics: Annotated[int, Field(gt=0, lt=2**15)] = 20
    sweeps: PositiveInt = 1000
    concentration: PositiveFloat = 0.1
    smoothing: PositiveFloat = 0.01


class DtmSettings(PeerSettings):
    name: Literal["dtm"] = "dtm"
    iterations: PositiveInt = 20
    start_passes: PositiveInt = 10
    concentration: PositiveFloat = 0.01
    drift_variance: PositiveFloat = 0.005


MODELS: dict[str, type[ModelSettings]] = {
    "vadtm": VadtmSettings,
    "paper": PaperSettings,
    "prodlda": ProdLdaSettings,
    "lda": LdaSettings,
    "dtm": DtmSettings,
}
