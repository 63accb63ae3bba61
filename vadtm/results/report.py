"""The report: one HTML file with its data, style and script inside. The script draws the page."""

from __future__ import annotations

from base64 import b64encode
from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vadtm.errors import VadtmError
from vadtm.files import write_text
from vadtm.results import prevalence, words
from vadtm.results.methods import methods_paragraph
from vadtm.results.typical import excerpts_of, typical_passages

if TYPE_CHECKING:
    from vadtm.results.result import Result

REPORT_FILE = "report.html"
PAGE = Path(__file__).parent / "page"
MAX_EXCERPTS = 8000  # about 3 MB
MAX_PATHS = 60  # words of a topic whose whole path is in the page


def write_report(result: Result, path: Path, excerpts: bool = True) -> Path:
    from jinja2 import Environment, FileSystemLoader

    if path.is_dir():
        path = path / REPORT_FILE
    if path.suffix.lower() not in (".html", ".htm"):
        raise VadtmError(f"A report is a web page, so its name must end in .html, unlike {path}.")
    data = page_data(result, excerpts)
    script = "".join((PAGE / name).read_text("utf-8") for name in ("charts.js", "report.js"))
    environment = Environment(loader=FileSystemLoader(PAGE), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {
        "ensure_ascii": False,
        "allow_nan": False,
        "separators": (",", ":"),
    }
    page = environment.get_template("report.html").render(
        data=data,
        methods=methods_paragraph(result),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    write_text(path, page)
    return path


def page_data(result: Result, excerpts: bool) -> dict[str, Any]:
    """All that the page shows. Words and slices go by number, and shares in parts per 10,000."""
    evidence, shown = result.evidence, result.shown
    shares, trends = prevalence.slice_shares(result), prevalence.trends(result)
    tops = {by: words.slice_words(evidence, 10, by) for by in words.RANKINGS}
    overall, coherence = words.overall_words(evidence, 10), words.coherence(evidence)
    early, late = words.era_words(evidence, 10)
    each = int(np.clip(MAX_EXCERPTS // max(evidence.has_topic.sum(), 1), 1, 3))
    typical = {topic: typical_passages(result, topic, each, by_slice=True) for topic in shown}
    topics = []
    for topic, label in shown.items():
        leading = words.leading_words(evidence, topic, tops["probability"][topic])[:MAX_PATHS]
        passages = typical[topic]
        topics.append(
            {
                "id": topic,
                "label": label,
                "overall": float(trends["share"][topic]),
                "trend": trends["trend"][topic],
                "coherence": round(float(coherence[topic]), 2),
                "words": overall[topic].tolist(),
                "early": early[topic].tolist(),
                "late": late[topic].tolist(),
                "top": {by: top[topic].tolist() for by, top in tops.items()},
                "leading": leading.tolist(),
                "paths": _parts(words.word_paths(evidence, topic, leading).T),
                "typical": passages.tolist(),
                "typicalShares": _parts(result.passage_topic[passages, topic]),
                **_curve(shares, topic, slice(None)),
            }
        )
    passages = np.unique(np.concatenate(list(typical.values())))
    quoted = _passages(result, passages, excerpts)
    tokens = evidence.wording * evidence.usage.sum(axis=0)  # (V, components)
    records = result.change_records
    return {
        "slices": [str(label) for label in result.slices],
        "uneven": not np.allclose(result.corpus.timeline.gaps, 1, atol=0.2),
        "documents": shares.documents.tolist(),
        "vocabulary": list(result.vocabulary),
        "homes": tokens[:, list(shown)].argmax(axis=1).tolist(),
        "topics": topics,
        "hidden": len(result.hidden),
        "changes": [
            dict(zip(records.dtype.names or (), record, strict=True))
            for record in records[np.isin(records["topic"], list(shown))].tolist()
        ],
        "splits": [_split(result, name) for name in prevalence.grouping_columns(result)],
        "passages": quoted,
        "hasExcerpts": any(passage["text"] for passage in quoted.values()),
    }


def _parts(shares: np.ndarray) -> list[Any]:
    return np.rint(shares * 10_000).astype(int).tolist()


def _curve(shares: prevalence.Shares, topic: int, groups: slice) -> dict[str, Any]:
    return {key: _parts(getattr(shares, key)[groups, topic]) for key in ("share", "low", "high")}


def _passages(result: Result, passages: np.ndarray, excerpts: bool) -> dict[int, dict[str, Any]]:
    """Kept columns hold titles and names, so they are left out along with the excerpts."""
    corpus = result.corpus
    texts = excerpts_of(result, passages) if excerpts else [""] * len(passages)
    columns = list(corpus.columns.items())[:6] if any(texts) else []
    rows = corpus.passage_rows[passages].tolist()
    return {
        passage: {
            "row": row,
            "slice": int(corpus.row_slices[row]),
            "text": text,
            "facts": [[name, str(column[row])[:140]] for name, column in columns if column[row]],
        }
        for passage, row, text in zip(passages.tolist(), rows, texts, strict=True)
    }


def _split(result: Result, name: str) -> dict[str, Any]:
    """Every topic's curve for the commonest values of a kept column."""
    column, slices = result.corpus.columns[name], result.evidence.row_slices
    counts, num_slices = Counter(column), len(result.slices)
    numbers = {value: i for i, (value, _) in enumerate(counts.most_common(prevalence.MAX_GROUPS))}
    codes = np.array([numbers.get(value, -1) for value in column])
    cells = np.where((codes >= 0) & (slices >= 0), codes * num_slices + slices, -1)
    shares = prevalence.group_shares(result, cells, len(numbers) * num_slices)
    spans = {value: slice(i * num_slices, (i + 1) * num_slices) for value, i in numbers.items()}
    groups = [
        {
            "name": value or "(blank)",
            "documents": shares.documents[span].tolist(),
            "curves": {topic: _curve(shares, topic, span) for topic in result.shown},
        }
        for value, span in spans.items()
    ]
    return {"column": name, "values": len(counts), "groups": groups}
