"""Comparing a sweep's jobs: how many topics, and which of them are real?"""

from __future__ import annotations

from collections.abc import Iterator
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from vadtm.files import write_text
from vadtm.results.export import write_csv
from vadtm.results.plots import COLOURS
from vadtm.results.sweep import Job, match_topics, read_sweep

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

SCORES = {  # how each is headed and printed
    "validation_perplexity": ("perplexity ↓", ".1f"),
    "document_npmi": ("NPMI", ".3f"),
    "diversity": ("diversity", ".2f"),
    "quality": ("quality", ".3f"),
    "gensim_c_npmi": ("c_npmi", ".3f"),
    "stability": ("stability", ".2f"),
}
SMALLEST_GAIN = 0.01  # in perplexity, as a share: less is not worth more topics


def compare(sweep_folder: str | PathLike[str]) -> Comparison:
    """Compare the finished runs in a folder."""
    return Comparison(*read_sweep(Path(sweep_folder).expanduser()))


class Comparison:
    """Four tables. Scores compare within a `group`, whose jobs share words and held-out documents.

    `jobs` has each job's scores, and `scores` their mean and standard deviation by setting.
    `matches` has each topic's nearest in each other job, and `topics` how often it recurs.
    `best` is each group's recommended setting, and `skipped` says why a job is left out.
    """

    def __init__(self, jobs: list[Job], skipped: dict[str, str]) -> None:
        self.skipped, self.matches = skipped, match_topics(jobs)
        self.topics = _recurrence(jobs, self.matches)
        self.jobs = _job_scores(jobs, self.matches)
        names = [name for name in SCORES if name in self.jobs]
        settings = self.jobs.groupby(["group", "num_topics", "setting"])
        self.scores = settings.size().to_frame("seeds")
        for name in names:
            self.scores[[name, f"{name}_sd"]] = settings[name].agg(["mean", "std"])
        self.scores = self.scores.reset_index()
        self._names = names
        advice = {group: _recommend(rows) for group, rows in self.scores.groupby("group")}
        self.best = {group: setting for group, (setting, _) in advice.items()}
        self.recommendation = "\n".join(
            f"Group {group}: " * (len(advice) > 1) + reason for group, (_, reason) in advice.items()
        )

    def plot(self) -> Figure:
        """A panel for each score: its mean by setting, with the standard deviation over seeds."""
        from plotly.subplots import make_subplots

        titles, down = [SCORES[name][0] for name in self._names], -(-len(self._names) // 3)
        figure = make_subplots(down, 3, subplot_titles=titles, vertical_spacing=0.25)
        # Where only the number of topics differs, settings lie on an axis and join in a line.
        by_size = not self.scores.duplicated(["group", "num_topics"]).any()
        for group, rows in self.scores.groupby("group"):
            for panel, name in enumerate(self._names):
                figure.add_scatter(
                    x=rows["num_topics"] if by_size else rows["setting"].map(escape),
                    y=rows[name],
                    error_y={"array": rows[f"{name}_sd"]},
                    hovertext=rows["setting"].map(escape),
                    mode="lines+markers" if by_size else "markers",
                    marker_color=COLOURS[(group - 1) % len(COLOURS)],
                    name=f"group {group}",
                    legendgroup=group,
                    showlegend=len(self.best) > 1 and not panel,
                    row=panel // 3 + 1,
                    col=panel % 3 + 1,
                )
        if by_size:
            figure.update_xaxes(title="topics", tickvals=self.scores["num_topics"].unique())
        title = "Scores by setting: mean and standard deviation over seeds"
        return figure.update_layout(title=title, template="plotly_white", height=150 + 300 * down)

    def export(self, folder: str | PathLike[str]) -> Path:
        """Write the tables, the text and the plot, which opens offline."""
        folder = Path(folder).expanduser()
        for name in ("jobs", "scores", "topics", "matches"):
            write_csv(getattr(self, name), folder / f"sweep_{name}.csv")
        write_text(folder / "comparison.txt", f"{self}\n")
        buttons = {"displaylogo": False, "showSendToCloud": False}
        write_text(folder / "comparison.html", self.plot().to_html(buttons, div_id="comparison"))
        return folder

    def __str__(self) -> str:
        return "\n\n".join(self._paragraphs())

    __repr__ = __str__

    def _paragraphs(self) -> Iterator[str]:
        if self.skipped:
            jobs = ", ".join(f"job {name} ({reason})" for name, reason in self.skipped.items())
            yield f"Left out: {jobs}."
        table = self.scores[["group"] * (len(self.best) > 1) + ["setting", "seeds"]].copy()
        for name in self._names:
            heading, form = SCORES[name]
            table[heading] = [
                " ± ".join(format(value, form) for value in pair if pd.notna(value)) or "–"
                for pair in self.scores[[name, f"{name}_sd"]].to_numpy()
            ]
        yield table.to_string(index=False)
        if len(self.best) > 1:
            yield "Groups differ in their words or held-out documents: their scores do not compare."
        yield self.recommendation
        for group, setting in self.best.items():
            jobs_in = self.jobs[(self.jobs["group"] == group) & (self.jobs["setting"] == setting)]
            yield self._recurring(jobs_in["job"].iloc[0], setting)

    def _recurring(self, job: str, setting: str) -> str:
        topics = self.topics[self.topics["job"] == job]
        if not topics["other_jobs"].any():
            return f"No other job has the documents of job {job}, so its topics cannot be matched."
        lines = [f"The topics of job {job} ({setting}), and how many other jobs found each:"]
        for row in topics.sort_values("found_in", ascending=False, kind="stable").itertuples():
            lines.append(f"{row.topic:4}  {row.found_in} of {row.other_jobs}  {row.label}")
        if self.jobs["num_topics"].min() < len(topics):
            lines.append("Some of those jobs have fewer topics, so they cannot find them all.")
        return "\n".join(lines)


def _setting_names(jobs: list[Job]) -> list[str]:
    """Each job by those of its settings that another job has otherwise."""
    values: dict[str, set[str]] = {}
    for job in jobs:
        for key, value in job.settings.items():
            values.setdefault(key, set()).add(str(value))
    varied = [key for key, seen in values.items() if len(seen) > 1] or ["model.num_topics"]
    return [
        " ".join(f"{key}={job.settings[key]}" for key in varied if key in job.settings)
        for job in jobs
    ]


def _job_scores(jobs: list[Job], matches: pd.DataFrame) -> pd.DataFrame:
    settings = dict(zip((job.name for job in jobs), _setting_names(jobs), strict=True))
    table = pd.DataFrame(
        {"job": job.name, "group": job.exam, "setting": settings[job.name], "seed": job.seed}
        | {"num_topics": len(job.labels), **job.scores}
        for job in jobs
    )
    table["group"] = table["group"].factorize()[0] + 1
    table["quality"] = table["document_npmi"] * table["diversity"]
    twins = matches[matches["job"].map(settings) == matches["other_job"].map(settings)]
    if len(twins):
        table["stability"] = table["job"].map(twins.groupby("job")["recurs"].mean())
    return table


def _recurrence(jobs: list[Job], matches: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(
        [(job.name, topic, label) for job in jobs for topic, label in enumerate(job.labels)],
        columns=["job", "topic", "label"],
    )
    found = matches.groupby(["job", "topic"])["recurs"].agg(found_in="sum", other_jobs="size")
    table = table.join(found, on=["job", "topic"]).fillna(0)
    return table.astype(dict.fromkeys(found, int))


def _recommend(scores: pd.DataFrame) -> tuple[str, str]:
    """A setting and the reason for it, from one group's rows, the fewest topics first."""
    clearest = scores.loc[scores["quality"].idxmax()]
    if len(scores) == 1:
        return clearest.setting, f"{clearest.setting} has no other setting to be compared with."
    perplexity = scores.get("validation_perplexity")
    if perplexity is None or perplexity.isna().any():
        return clearest.setting, (
            f"Use {clearest.setting}: it has the best quality (NPMI × diversity), "
            f"{clearest.quality:.3f}. Not every job has a validation perplexity to go by."
        )
    best = scores.loc[perplexity.idxmin()]
    spread = scores["validation_perplexity_sd"].fillna(0)
    slack = spread.clip(lower=max(spread[best.name], SMALLEST_GAIN * perplexity.min()))
    close = scores[perplexity <= perplexity.min() + slack]
    fewest = close[close["num_topics"] == close["num_topics"].min()]
    chosen = fewest.loc[fewest["validation_perplexity"].idxmin()]
    reason = (
        f"Use {chosen.setting}: its validation perplexity, {chosen.validation_perplexity:.1f}, "
    )
    if chosen.name == best.name:
        reason += "is the lowest."
    else:
        reason += (
            f"is within {SMALLEST_GAIN:.0%} or the seeds' spread of the lowest "
            f"({perplexity.min():.1f}, {best.setting}), with fewer topics."
        )
    if scores["num_topics"].nunique() > 1 and chosen.num_topics == scores["num_topics"].max():
        reason += " It has the most topics that were tried, so more may do better still."
    if clearest.name != chosen.name:
        reason += (
            f"\nFor the clearest word lists, {clearest.setting} has the best quality "
            f"(NPMI × diversity): {clearest.quality:.3f} against {chosen.quality:.3f}."
        )
    return chosen.setting, reason
