"""Plotly figures of the tables."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from vadtm.errors import VadtmError
from vadtm.results.prevalence import MAX_GROUPS
from vadtm.results.words import leading_words, slice_words, word_paths

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

    from vadtm.results.result import Result

# Okabe and Ito's colours, which colour-blind readers can tell apart; dashes repeat the distinction.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
SYMBOLS = {"birth": "circle", "end": "x", "jump": "triangle-up", "break": "diamond"}


def prevalence_figure(result: Result, topics: list[int], by: str | None) -> Figure:
    from plotly.graph_objects import Figure

    table, labels = result.prevalence(by), result.labels
    table["group"] = "" if by is None else table.iloc[:, 3]
    sizes = table.groupby("group")["documents"].sum()
    groups = sizes.sort_values(ascending=False, kind="stable").index[:MAX_GROUPS]
    across = min(len(topics), 4 if len(topics) > 4 else 2)
    down = -(-len(topics) // across)
    # One dictionary for the whole figure: adding a hundred panels one by one takes seconds.
    traces, layout, titles = [], {}, []
    for panel, topic in enumerate(topics, start=1):
        n = str(panel) if panel > 1 else ""
        for i, group in enumerate(groups):
            rows = table[(table["topic"] == topic) & (table["group"] == group)]
            x, name = _positions(result, rows), _text(group) or "(blank)" * (by is not None)
            shared = {"xaxis": f"x{n}", "yaxis": f"y{n}", "legendgroup": name}
            band = {"x": np.r_[x, x[::-1]], "y": np.r_[rows["low"], rows["high"].iloc[::-1]]}
            band |= {"mode": "none", "fill": "toself", "fillcolor": COLOURS[i], "opacity": 0.18}
            line = _line(result, rows, "share", i) | {"name": name}
            traces.append(band | shared | {"hoverinfo": "skip", "showlegend": False})
            traces.append(line | shared | {"showlegend": by is not None and panel == 1})
        layout[f"xaxis{n}"] = _time_axis(result, 8 if across == 1 else 3)
        layout[f"yaxis{n}"] = {"tickformat": ".1~%", "rangemode": "tozero", "nticks": 4}
        place = {"xref": f"x{n} domain", "yref": f"y{n} domain", "x": 0, "y": 1}
        place |= {"xanchor": "left", "yanchor": "bottom", "showarrow": False}
        titles.append(place | {"text": f"<b>{topic}</b> {_text(labels[topic])}"})
    grid = {"rows": down, "columns": across, "pattern": "independent", "xgap": 0.2, "ygap": 0.4}
    figure = Figure(traces, {**layout, "grid": grid, "annotations": titles})
    title = "Share of the average document, with 95% intervals"
    if len(sizes) > len(groups):
        title += f" (the {len(groups)} largest of {len(sizes)} groups)"
    return _finish(figure, title, max(420, 120 + 170 * down))


def topic_figure(result: Result, topic: int, num_words: int) -> Figure:
    from plotly.graph_objects import Figure

    evidence = result.evidence
    top = slice_words(evidence, max(10, num_words))[topic]
    words = leading_words(evidence, topic, top)[:num_words]
    paths = word_paths(evidence, topic, words)  # (T, words)
    order = np.argsort(np.arange(len(paths)) @ paths / paths.sum(axis=0), kind="stable")
    heat = {
        "type": "heatmap",
        "z": np.where(paths > 0, paths, np.nan).T[order],
        "x": [_text(label) for label in result.slices],
        "y": [_text(result.vocabulary[word]) for word in words[order]],
        "colorscale": "Blues",
        "zmin": 0,
        "colorbar": {"title": "probability", "tickformat": ".1~%", "thickness": 12},
        "hoverongaps": False,
        "hovertemplate": "%{y}, %{x}: %{z:.2%}<extra></extra>",
    }
    axis = {"type": "category", "showgrid": False}
    figure = Figure([heat], {"xaxis": axis, "yaxis": axis | {"autorange": "reversed", "dtick": 1}})
    return _finish(figure, f"Topic {topic}: {_text(result.labels[topic])}", 200 + 20 * len(words))


def words_figure(result: Result, paths: list[pd.DataFrame]) -> Figure:
    from plotly.graph_objects import Figure

    if not paths:
        raise VadtmError("Name at least one word.")
    traces = [
        _line(result, path, "probability", i)
        | {"name": f"{_text(path['word'].iloc[0])} (topic {path['topic'].iloc[0]})"}
        for i, path in enumerate(paths)
        if len(path)
    ]
    axes = {"xaxis": _time_axis(result, 8), "yaxis": {"tickformat": ".2~%", "rangemode": "tozero"}}
    return _finish(Figure(traces, axes | {"showlegend": True}), "Probability within the topic", 420)


def changes_figure(result: Result) -> Figure:
    from plotly.graph_objects import Figure

    table, traces = result.changes(), []
    for colour, (kind, symbol) in zip(COLOURS, SYMBOLS.items(), strict=False):
        rows = table[table["kind"] == kind]
        symbols = np.where((rows["size"] < 0) & (kind == "jump"), "triangle-down", symbol)
        words = zip(rows["slice"], rows["came"], rows["went"], strict=True)
        trace = {
            "x": _positions(result, rows),
            "y": [f"{k} {_text(v)}" for k, v in zip(rows["topic"], rows["label"], strict=True)],
            "hovertext": [f"{_text(t)}<br>+ {_text(a)}<br>− {_text(b)}" for t, a, b in words],
            "marker": {"symbol": symbols.tolist(), "color": colour, "size": 12},
        }
        traces.append(trace | {"name": kind, "mode": "markers", "hoverinfo": "text+name"})
    figure = Figure(traces, {"xaxis": _time_axis(result, 24), "yaxis": {"type": "category"}})
    title = "Changes" if len(table) else "No change stands out from drift and sampling noise"
    return _finish(figure, title, 220 + 24 * table["topic"].nunique())


def _text(value: Any) -> str:
    """Plotly reads tags in any string, and mathematics between dollar signs."""
    return escape(str(value), quote=False).replace("$", "&#36;")


def _positions(result: Result, rows: pd.DataFrame) -> np.ndarray:
    places = dict(zip(result.slices, result.corpus.timeline.positions, strict=True))
    return np.array([places[label] for label in rows["slice"]])


def _line(result: Result, rows: pd.DataFrame, column: str, style: int) -> dict[str, Any]:
    return {
        "x": _positions(result, rows),
        "y": rows[column].to_numpy(),
        "text": [_text(label) for label in rows["slice"]],
        "mode": "lines+markers" if len(rows) <= 60 else "lines",
        "marker": {"size": 4},
        "line": {"color": COLOURS[style % len(COLOURS)], "dash": DASHES[style % len(DASHES)]},
        "hovertemplate": "%{text}: %{y:.2%}",
    }


def _time_axis(result: Result, num_ticks: int) -> dict[str, Any]:
    positions = result.corpus.timeline.positions
    even = np.linspace(positions[0], positions[-1], num_ticks)
    ticks = np.unique(np.abs(positions - even[:, None]).argmin(axis=1))
    labels = [_text(result.slices[tick]) for tick in ticks]
    return {"tickvals": positions[ticks], "ticktext": labels, "showgrid": False}


def _finish(figure: Figure, title: str, height: int) -> Figure:
    return figure.update_layout(
        title={"text": title, "x": 0.01},
        height=height,
        template="plotly_white",
        font_size=11,
        margin={"l": 50, "r": 30, "t": 80, "b": 40},
    )
