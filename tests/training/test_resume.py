import errno
import json
import shutil
import signal

import numpy as np
import pandas as pd
import pytest
import torch
from filelock import FileLock
from pytorch_lightning import Callback

from vadtm import VADTM, VadtmError
from vadtm.parts import LSTM

SHORT = {"tied_rounds": 4, "rounds": 3, "tied_round_size": 600, "batch_size": 200}


class At(Callback):
    def __init__(self, round_number, action):
        self.round_number, self.action = round_number, action

    def on_train_batch_start(self, trainer, module, batch, index):
        if (trainer.current_epoch + 1, index) == (self.round_number, 1):
            self.action()


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def interrupt(corpus, folder, round_number, action=ctrl_c, error=KeyboardInterrupt, **options):
    with pytest.raises(error):
        VADTM(4, **SHORT | options).fit(corpus, folder, [At(round_number, action)])


def history(folder):
    return pd.read_csv(folder / "metrics.csv").drop(columns="train/documents_per_second")


def summary(folder):
    return json.loads((folder / "summary.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def corpus(drifting):
    return drifting.corpus()


@pytest.fixture(scope="module")
def whole(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    return VADTM(4, **SHORT).fit(corpus, folder), folder


def assert_same_run(model, folder, whole):
    np.testing.assert_array_equal(model.components, whole[0].components)
    np.testing.assert_array_equal(model.doc_topic, whole[0].doc_topic)
    pd.testing.assert_frame_equal(history(folder), history(whole[1]))


def test_a_run_folder_does_not_change_the_result(corpus, whole):
    np.testing.assert_array_equal(VADTM(4, **SHORT).fit(corpus).components, whole[0].components)


@pytest.mark.parametrize("round_number", range(1, 8))
def test_ctrl_c_in_any_round_resumes_to_the_same_bits(corpus, whole, tmp_path, round_number):
    handler = signal.getsignal(signal.SIGINT)
    interrupt(corpus, tmp_path / "run", round_number)
    assert signal.getsignal(signal.SIGINT) is handler
    assert summary(tmp_path / "run")["status"] == "interrupted"
    moved = shutil.move(tmp_path / "run", tmp_path / "moved")
    assert_same_run(VADTM.resume(moved, corpus), moved, whole)
    assert summary(moved)["resumed_from_step"] == history(moved)["step"][round_number - 1]


def test_a_crash_resumes_from_the_last_checkpoint_without_doubling_rows(corpus, whole, tmp_path):
    interrupt(corpus, tmp_path, 6, lambda: 1 / 0, ZeroDivisionError)
    assert "ZeroDivisionError" in (tmp_path / "error.txt").read_text()
    assert len(history(tmp_path)) == 5
    assert_same_run(VADTM.resume(tmp_path, corpus), tmp_path, whole)
    assert summary(tmp_path)["resumed_from_step"] == history(tmp_path)["step"][0]
    assert not (tmp_path / "error.txt").exists()


def test_trained_dynamics_resume_to_the_same_bits(corpus, tmp_path):
    interrupt(corpus, tmp_path, 5, dynamics=LSTM)
    expected = VADTM(4, **SHORT, dynamics="lstm").fit(corpus)
    np.testing.assert_array_equal(VADTM.resume(tmp_path, corpus).doc_topic, expected.doc_topic)


def test_a_second_ctrl_c_does_not_wait_for_the_round(corpus, tmp_path):
    interrupt(corpus, tmp_path, 3, lambda: (ctrl_c(), ctrl_c()))
    assert len(history(tmp_path)) == 2


def test_ctrl_c_without_a_folder_is_a_plain_keyboard_interrupt(corpus):
    handler = signal.getsignal(signal.SIGINT)
    interrupt(corpus, None, 2)
    assert signal.getsignal(signal.SIGINT) is handler


def test_a_finished_run_is_left_alone_or_given_more_rounds(corpus, whole, tmp_path):
    folder = shutil.copytree(whole[1], tmp_path / "run")
    assert_same_run(VADTM.resume(folder), folder, whole)
    assert "resumed_from_step" not in summary(folder)
    longer = VADTM(4, **SHORT, trainer={"max_epochs": 9}).fit(corpus)
    more = VADTM.resume(folder, corpus, max_epochs=9)
    np.testing.assert_array_equal(more.components, longer.components)
    assert history(folder)["round"].tolist() == list(range(1, 10))


def test_more_rounds_keep_the_users_labels(corpus, whole, tmp_path):
    folder = shutil.copytree(whole[1], tmp_path / "run")
    VADTM.load(folder).rename({1: "Mine"}).hide(2).export(folder)
    more = VADTM.resume(folder, corpus, max_epochs=8)
    assert (more.labels[1], more.hidden) == ("Mine", {2})


def test_checkpoints_load_with_weights_only_and_the_best_is_the_best(whole):
    scores = history(whole[1])["val/perplexity"]
    last, best = (
        torch.load(whole[1] / f"checkpoints/{name}.ckpt", weights_only=True)
        for name in ("last", "best")
    )
    assert last["epoch"] == best["epoch"] == 6
    assert scores.iloc[-1] == scores.min()


def test_a_full_disk_leaves_the_previous_checkpoint_whole(corpus, whole, tmp_path, monkeypatch):
    def fill_disk():
        def save(checkpoint, file):
            file.write(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(torch, "save", save)

    with pytest.raises(VadtmError, match=r"last\.ckpt: No space left"):
        VADTM(4, **SHORT).fit(corpus, tmp_path, [At(3, fill_disk)])
    monkeypatch.undo()
    assert {path.name for path in (tmp_path / "checkpoints").iterdir()} == {
        "last.ckpt",
        "best.ckpt",
    }
    assert_same_run(VADTM.resume(tmp_path, corpus), tmp_path, whole)


def test_what_cannot_be_resumed_is_refused_by_name_and_left_as_it_was(drifting, corpus, tmp_path):
    def refused(message, corpus=corpus):
        with pytest.raises(VadtmError, match=message):
            VADTM.resume(tmp_path, corpus)
        assert summary(tmp_path)["status"] == "interrupted"

    interrupt(corpus, tmp_path, 2)
    refused("data has changed", drifting.corpus(slice(1499)))
    refused("pass its corpus", None)
    with pytest.raises(VadtmError, match="has had 2 rounds"):
        VADTM.resume(tmp_path, corpus, max_epochs=1)
    with FileLock(tmp_path / ".lock"):
        refused("in use by another process")
    config = tmp_path / "config.yaml"
    config.write_text(config.read_text().replace("num_topics: 4", "num_topics: 5"))
    refused(r"model\.num_topics has changed from 4 to 5")
    last = tmp_path / "checkpoints/last.ckpt"
    last.write_bytes(last.read_bytes()[:2000])
    refused("cut off")


def test_a_finished_run_survives_a_failed_resume_and_the_loss_of_its_checkpoints(
    corpus, whole, tmp_path
):
    folder = shutil.copytree(whole[1], tmp_path / "run")
    files = {path: path.read_bytes() for path in folder.glob("*.*")}
    with pytest.raises(VadtmError, match="fit takes a Corpus"):
        VADTM.resume(folder, pd.DataFrame({"text": ["a"]}), max_epochs=9)
    shutil.rmtree(folder / "checkpoints")
    with pytest.raises(VadtmError, match="finished and has no checkpoint"):
        VADTM.resume(folder, corpus, max_epochs=9)
    assert {path: path.read_bytes() for path in folder.glob("*.*")} == files


def test_an_update_made_in_python_is_not_resumed_as_a_new_fit(drifting, tmp_path):
    model, newer = (
        VADTM(4).fit(drifting.corpus(drifting.times < 2005)),
        drifting.corpus(drifting.times == 2005),
    )
    model.update(newer, tmp_path)
    with pytest.raises(VadtmError, match="call update again"):
        VADTM.resume(tmp_path, newer, max_epochs=5)


def test_an_existing_run_is_never_overwritten(corpus, whole):
    before = (whole[1] / "model.safetensors").read_bytes()
    with pytest.raises(VadtmError, match="never overwritten"):
        VADTM(2).fit(corpus, whole[1])
    assert (whole[1] / "model.safetensors").read_bytes() == before


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_asking_for_an_absent_gpu_is_a_clear_error(corpus):
    with pytest.raises(VadtmError, match="torch finds 0"):
        VADTM(4, trainer={"accelerator": "gpu"}).fit(corpus)
