"""Real processes: signals, launchers, ranks, and W&B's files."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest

from vadtm import VADTM

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")]


@pytest.fixture
def job(drifting_csv):
    return [
        f"data.path={drifting_csv}",
        "model.encoder._target_=tests.cli.hooks.Tripwire",
        *("model.tied_rounds=4", "model.rounds=3", "model.batch_size=400"),
    ]


def summary(folder):
    return json.loads((folder / "summary.json").read_text(encoding="utf-8"))


def leet(*arguments):
    command = [sys.executable, "-m", "wandb", "leet", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def assert_same_bits(folder, expected):
    for name in ("components", "doc_topic"):
        np.testing.assert_array_equal(*(getattr(VADTM.load(f), name) for f in (folder, expected)))
    rows = [pd.read_csv(f / "metrics.csv") for f in (folder, expected)]
    pd.testing.assert_frame_equal(*(r.drop(columns="train/documents_per_second") for r in rows))


@pytest.mark.parametrize(("signum", "code"), [(2, 130), (15, 143), (9, -9)])
def test_a_run_stopped_three_times_ends_with_the_same_bits(run_train, job, tmp_path, signum, code):
    logs = tmp_path / "lightning_logs"
    job = [*job, "model.num_topics=4", "logger=csv", "callbacks.checkpoint_seconds=0"]
    run_train(*job, "name=whole")
    arguments = [*job, "name=cut"]
    for call in (2, 11, 9):  # each counts the encoder's calls in its own process
        output = run_train(*arguments, code=code, TRIP_AT=str(call), TRIP_SIGNAL=str(signum))
        assert signum == signal.SIGKILL or "train.py resume=lightning_logs/cut" in output
        assert "Traceback" not in output
        arguments = ["resume=lightning_logs/cut"]
    moved = shutil.move(logs / "cut", tmp_path / "moved here")
    run_train(f"resume={moved}", OMP_NUM_THREADS="1")
    assert_same_bits(moved, logs / "whole")
    assert summary(moved)["resumed_from_step"] > 0


@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
def test_a_sweep_survives_a_failed_job_and_resumes_it_alone(run_train, job, tmp_path, launcher):
    sweep, runs = tmp_path / "lightning_logs/sweep", tmp_path / "lightning_logs/wandb"
    arguments = [*job, "model.num_topics=3,4", "-m", "seed=0,1", f"hydra/launcher={launcher}"]
    output = run_train(*arguments, "name=sweep", code=1, FAIL="topics 3, seed 1")
    assert "1 of the sweep's jobs failed" in output
    assert "made to fail" in (sweep / "1/error.txt").read_text()
    jobs = [summary(sweep / str(number)) for number in range(4)]
    assert [job["status"] for job in jobs] == ["finished", "failed", "finished", "finished"]
    states = {run["run_id"]: run["state"] for run in json.loads(leet("runs", runs))["runs"]}
    assert states == {job["id"]: job["status"] for job in jobs}

    assert "never overwritten" in run_train(*arguments, "name=sweep", code=1)
    finished = (sweep / "0/model.safetensors").stat().st_mtime_ns
    run_train("resume=lightning_logs/sweep")
    assert (sweep / "0/model.safetensors").stat().st_mtime_ns == finished
    assert (summary(sweep / "1")["status"], summary(sweep / "1")["id"]) == (
        "finished",
        jobs[1]["id"],
    )
    assert len(list(runs.glob("offline-run-*"))) == 5
    assert len(list(runs.glob(f"offline-run-*-{jobs[1]['id']}"))) == 2


def test_a_stopped_sweep_resumes_the_jobs_that_never_started(run_train, job, tmp_path):
    arguments = ["-m", *job, "model.num_topics=3,4", "logger=csv", "name=sweep"]
    output = run_train(*arguments, code=143, TRIP_AT="3", TRIP_SIGNAL="15")
    assert "resume=lightning_logs/sweep\n" in output
    moved = shutil.move(tmp_path / "lightning_logs/sweep", tmp_path / "moved")
    run_train("resume=moved")
    assert [VADTM.load(moved / name).doc_topic.shape[1] for name in "01"] == [3, 4]


def test_wandb_gets_the_scores_and_nothing_of_documents_or_machine(
    run_train, drifting_csv, tmp_path
):
    table = pd.read_csv(drifting_csv).assign(author="Secret Author")
    table["text"] = "The secret is that " + table["text"]
    table.to_csv(path := tmp_path / "papers.csv", index=False)
    output = run_train(
        "-m", f"data.path={path}", "model.num_topics=4", "name=sweep", WANDB_MODE="online"
    )
    assert "wandb:" not in output
    (folder,) = tmp_path.glob("lightning_logs/wandb/offline-run-*")
    records = leet("inspect", "--json", folder)
    for key in (
        *("train/reconstruction", "train/kl", "train/drift", "train/documents_per_second"),
        *("topics/npmi", "topics/diversity", "val/perplexity", "gensim_c_npmi"),
    ):
        assert key in records
    assert json.loads(leet("summary", folder))["config"]["model"]["num_topics"] == 4
    assert '"runGroup":"sweep"' in records.replace(" ", "").replace("run_group", "runGroup")
    logged = json.loads(leet("history", "--keys", "train/kl", folder))["rows"]
    expected = pd.read_csv(tmp_path / "lightning_logs/sweep/0/metrics.csv")["train/kl"]
    assert [row["train/kl"] for row in logged] == pytest.approx(expected.tolist())
    media = {path.parent.name: path.read_text(encoding="utf-8") for path in folder.rglob("*.json")}
    assert {"table", "plotly"} <= set(media)
    for private in ("secret is", "Secret Author", str(path)):
        assert private not in records + "".join(media.values())


@pytest.mark.parametrize("key", [{}, {"WANDB_API_KEY": "k" * 40}], ids=["no key", "server down"])
def test_a_live_run_that_cannot_connect_says_so_and_goes_on_offline(run_train, job, tmp_path, key):
    class Unavailable(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_error(503)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Unavailable) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        mock = {"WANDB_BASE_URL": f"http://127.0.0.1:{server.server_port}", "WANDB_MODE": "online"}
        arguments = ["model.num_topics=4", "logger=wandb", "logger.timeout=2", "name=live"]
        output = run_train(*job, *arguments, **mock, **key)
        server.shutdown()
    assert "W&B goes on offline" in output
    assert ("no API key" in output) == (not key)
    assert summary(tmp_path / "lightning_logs/live")["status"] == "finished"
    assert len(list(tmp_path.glob("lightning_logs/wandb/offline-run-*"))) == 1


def test_two_ranks_match_one_process_and_resume(run_train, job, tmp_path):
    logs = tmp_path / "lightning_logs"
    job = [*job, "logger=csv", "trainer.accelerator=cpu"]
    run_train(*job, "model.num_topics=4", "name=one")
    job.append("trainer=ddp")
    run_train("-m", *job, "model.num_topics=3,5,4", "name=two", code=1, FAIL="topics 5, seed 0")
    assert VADTM.load(logs / "two/0").doc_topic.shape[1] == 3
    one, two = VADTM.load(logs / "one"), VADTM.load(logs / "two/2")
    np.testing.assert_allclose(two.topic_word, one.topic_word, atol=5e-3)
    perplexities = [model.about["scores"]["validation_perplexity"] for model in (one, two)]
    assert perplexities[1] == pytest.approx(perplexities[0], rel=5e-3)

    job.append("model.num_topics=4")
    run_train(*job, "name=cut", code=143, TRIP_AT="12", TRIP_SIGNAL="15")
    run_train("resume=lightning_logs/cut")
    assert_same_bits(logs / "cut", logs / "two/2")

    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    run_train(*job, "name=launched", "trainer.threads=1", launcher=torchrun)
    np.testing.assert_allclose(VADTM.load(logs / "launched").topic_word, two.topic_word, atol=1e-4)


def test_a_sweep_is_refused_under_an_outside_launcher(run_train):
    assert "mix up" in run_train("-m", "seed=0,1", code=1, RANK="0", WORLD_SIZE="2")


def test_the_slurm_config_composes(run_train):
    assert "SlurmLauncher" in run_train("hydra/launcher=slurm", "--cfg", "hydra")
