"""The report's account of the data, settings and versions, in a form that can go into a paper."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vadtm.results.result import Result

# How a file is opened says nothing of the method, and a path can name a person.
PRIVATE_SETTINGS = {"path", "cache"}


def methods_paragraph(result: Result) -> dict[str, str]:
    """The prose under "text", and lists of settings, scores and versions under their headings."""
    facts, slices, about = result.corpus.summary(), result.slices, result.about
    model = dict(about.get("model") or {})
    name, versions = str(model.pop("name", "vadtm")), about.get("versions") or {}
    text = f"The corpus has {_some(facts['rows_used'], 'document')}"
    if facts["passages"] > facts["rows_used"]:
        text += f", split into {facts['passages']:,} passages"
    text += f", with {facts['tokens']:,} tokens of {_some(facts['words'], 'distinct word')}, in "
    text += f"{len(slices)} slices of time from {slices[0]} to " * (len(slices) > 1)
    text += "one slice of time, " * (len(slices) == 1) + f"{slices[-1]}. "
    if facts["left_out"]:
        reasons = "; ".join(f"{reason}: {n:,}" for reason, n in facts["left_out"].items())
        text += f"Other rows of the input were left out ({reasons}). "
    if facts["test_rows"]:
        text += f"Training did not see {_some(facts['test_rows'], 'test document')}. "
    text += f"We fitted {_some(result.passage_topic.shape[1], 'topic')} with "
    text += f"vadtm {versions.get('vadtm', '')}".strip() + f" (model “{name}”"
    text += f", seed {about['seed']}). " if "seed" in about else "). "
    if result.background_share:
        text += f"A background of common words takes {result.background_share:.0%} of each "
        text += "document, and shares are of the rest. "
    if result.hidden:
        text += f"We leave {_some(len(result.hidden), 'topic')} out of the figures. "
    text += (
        "A topic’s share of a slice is its mean share of the slice’s documents, estimated from "
        "each document’s own words without a prior. Its 95% Wilson interval takes the document as "
        "the unit, and covers the sampling of documents with the "
        "topics held fixed. Births, ends, jumps in share and breaks in wording were tested on each "
        "slice’s own counts, against sampling noise and the corpus’s ordinary drift, at a 5% "
        "false-discovery rate (Benjamini–Hochberg) over all topics and slices. Coherence is the "
        "NPMI of a topic’s ten top words, counted by passage."
    )
    data = {k: v for k, v in (facts["settings"] or {}).items() if k not in PRIVATE_SETTINGS}
    lists = {"Data": data, "Model": model, "Scores": about.get("scores"), "Versions": versions}
    return {"text": text} | {title: _list(values) for title, values in lists.items() if values}


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _list(values: Mapping[str, Any]) -> str:
    def show(value: Any) -> str:
        if isinstance(value, Mapping):
            return str(value["_target_"]) if list(value) == ["_target_"] else f"({_list(value)})"
        return f"{value:.4g}" if isinstance(value, float) else str(value)

    given = ((key, value) for key, value in values.items() if value not in (None, [], (), {}))
    return ", ".join(f"{key}={show(value)}" for key, value in given if value == value)
