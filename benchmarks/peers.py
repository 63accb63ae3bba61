"""Run vadtm and its peers side by side, on the same counts and cores.

    python -m benchmarks.peers                      # the State of the Union; vadtm and LDA
    python -m benchmarks.peers papers.csv --topics 50 --systems vadtm topica-dtm
    python -m benchmarks.peers --planted 0.5        # against known topics, half common words

Rows are added to OUT/peers.csv, from which the table and the plot are written anew.
"""

import argparse
import os
import platform
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.express as px
from scipy.optimize import linear_sum_assignment

from benchmarks import corpora
from benchmarks.systems import SYSTEMS
from vadtm.results.evaluation import evaluate

SCORES = ["npmi", "diversity", "quality", "slice_npmi", "perplexity"]


def recovery(topic_word: np.ndarray, truth: corpora.Planted) -> dict[str, float]:
    """Each true topic is matched to one found topic, and scored in the slices that have it."""
    found = np.broadcast_to(topic_word, truth.topic_word.shape)
    overlap = np.sqrt(truth.topic_word) @ np.sqrt(found).transpose(0, 2, 1)  # (T, true, found)
    distance = np.sqrt(np.clip(1 - overlap, 0, 1))
    true, matched = linear_sum_assignment((distance * truth.present[..., None]).sum(0))
    top, top_found = (np.argsort(-phi)[..., :10] for phi in (truth.topic_word, found[:, matched]))
    hits = (top[..., None] == top_found[:, :, None]).any(3).mean(2)
    return {
        "top_10_found": hits[truth.present].mean(),
        "hellinger": distance[:, true, matched][truth.present].mean(),
    }


def write_summary(rows: pd.DataFrame, out: Path) -> str:
    groups = rows.drop(columns="machine").groupby(["corpus", "topics", "system"], sort=False)
    table = groups.mean().assign(seed=groups.size()).rename(columns={"seed": "seeds"})
    table = table.round(4).round({"seconds": 2, "perplexity": 1}).reset_index()
    figure = px.scatter(
        table, "seconds", "quality", color="system", symbol="system", facet_col="corpus",
        facet_col_wrap=3, log_x=True, template="simple_white",
        color_discrete_sequence=px.colors.qualitative.Safe,
    )  # fmt: skip
    figure.update_traces(marker_size=13).update_xaxes(dtick=1).update_yaxes(rangemode="tozero")
    figure.write_html(out / "peers.html")
    text = table.to_string(index=False, na_rep="")
    (out / "peers.txt").write_text(text + "\n", encoding="utf-8")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("path", type=Path, nargs="?")
    parser.add_argument("--planted", type=float, metavar="COMMON_SHARE")
    parser.add_argument("--topics", type=int, default=20)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS)[:4])
    parser.add_argument("--seeds", type=int, default=3, help="for vadtm; a peer runs once")
    parser.add_argument("--out", type=Path, default=Path("lightning_logs", "benchmark"))
    arguments = parser.parse_args()

    truth = (
        None if arguments.planted is None else corpora.plant(arguments.planted, arguments.topics)
    )
    corpus = truth.corpus if truth else corpora.load(arguments.path)
    name = f"planted {arguments.planted}" if truth else (arguments.path or Path("speeches")).stem
    arguments.out.mkdir(parents=True, exist_ok=True)
    file = arguments.out / "peers.csv"
    rows = pd.read_csv(file).to_dict("records") if file.exists() else []
    for system in arguments.systems:
        row = {"corpus": name, "topics": arguments.topics, "system": system}
        rows = [old for old in rows if not row.items() <= old.items()]
        for seed in range(arguments.seeds if system.startswith("vadtm") else 1):
            fit = SYSTEMS[system](corpus, arguments.topics, seed)
            scores = evaluate(corpus, fit.topic_word, fit.background, windowed=False)
            rows.append(
                row
                | {"seed": seed, "seconds": fit.seconds}
                | {key: scores[key] for key in SCORES}
                | (recovery(fit.topic_word, truth) if truth else {})
                | {"machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"}
            )
        pd.DataFrame(rows).to_csv(file, index=False)
    print(write_summary(pd.DataFrame(rows), arguments.out))


if __name__ == "__main__":
    main()
