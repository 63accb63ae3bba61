import csv
import json

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file, save_file

from vadtm import VadtmError
from vadtm.results import storage
from vadtm.results.export import write_csv
from vadtm.results.result import Result


class Model(Result):
    def __init__(self, num_topics):
        raise AssertionError("loading must not need a subclass's arguments")


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_a_loaded_model_gives_the_same_tables_and_holds_no_text(hostile, tmp_path):
    hostile.hide(5).weights = {"layer": np.arange(6.0).reshape(2, 3).T, "step": np.array(3)}
    hostile.save(tmp_path / "mine")
    loaded = Model.load(tmp_path / "mine")
    for name in ("summary", "topics", "prevalence", "changes", "documents"):
        pd.testing.assert_frame_equal(getattr(loaded, name)(), getattr(hostile, name)())
    np.testing.assert_equal(loaded.weights, hostile.weights)
    assert isinstance(loaded, Model)
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
    assert b"secret" not in (tmp_path / "mine").read_bytes()


def test_a_static_model_is_saved_once(eventful, tmp_path):
    static = np.broadcast_to(eventful.components[:1], eventful.components.shape)
    Result(eventful.corpus, static, eventful.passage_topic, 0, {}).save(tmp_path / "model")
    assert len(load_file(tmp_path / "model")["components"]) == 1
    np.testing.assert_array_equal(Result.load(tmp_path / "model").components, static)


def test_files_that_are_not_whole_models_are_refused(eventful, tmp_path):
    eventful.save(tmp_path / "model")
    (tmp_path / "cut").write_bytes((tmp_path / "model").read_bytes()[:-9])
    arrays = {"x": np.zeros(1)}
    save_file(arrays, tmp_path / "foreign")
    save_file(arrays, tmp_path / "newer", {"vadtm": json.dumps({"version": 2})})
    save_file(arrays, tmp_path / "hollow", {"vadtm": json.dumps({"version": 1})})
    messages = {"cut": "cut off", "foreign": "not a saved", "newer": "Upgrade", "hollow": "damaged"}
    for name, message in (messages | {"missing": "no saved model", "": "no saved model"}).items():
        with pytest.raises(VadtmError, match=message):
            Result.load(tmp_path / name)


def test_nothing_else_is_overwritten(eventful, plant, tmp_path):
    (tmp_path / "topics.csv").write_text("mine", encoding="utf-8")
    with pytest.raises(VadtmError, match="Nothing was saved"):
        eventful.save(tmp_path / "topics.csv")
    with pytest.raises(VadtmError, match="other results"):
        eventful.export(tmp_path)
    assert (tmp_path / "topics.csv").read_text(encoding="utf-8") == "mine"
    with pytest.raises(VadtmError, match="other results"):
        plant()[0].export(eventful.export(tmp_path / "run"))


def test_a_failed_save_leaves_the_old_model(eventful, tmp_path, monkeypatch):
    def fill_the_disk(arrays, path, metadata):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    eventful.save(tmp_path / "model")
    monkeypatch.setattr(storage, "save_file", fill_the_disk)
    with pytest.raises(VadtmError, match="No space"):
        eventful.rename({0: "new"}).save(tmp_path / "model")
    assert Result.load(tmp_path / "model").labels[0] != "new"
    assert len(list(tmp_path.iterdir())) == 1


def test_a_run_rebuilds_itself_and_keeps_new_labels(hostile, tmp_path):
    hostile.export(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    Result.load(tmp_path).hide(2).export(tmp_path)
    Result.load(tmp_path).unhide().export(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    Result.load(tmp_path).rename({1: "Tariffs"}).export(tmp_path)
    assert Result.load(tmp_path).labels[1] == "Tariffs"
    assert b"Tariffs" in (tmp_path / "report.html").read_bytes()


def test_without_excerpts_no_file_quotes_a_document(hostile, tmp_path):
    assert b"secret" in (hostile.export(tmp_path) / "report.html").read_bytes()
    hostile.export(tmp_path, excerpts=False)
    assert not [path.name for path in tmp_path.iterdir() if b"secret" in path.read_bytes()]
    assert b'"+x"' not in Result.load(tmp_path).report(tmp_path).read_bytes()  # a kept column


def test_no_cell_of_a_run_is_a_formula(hostile, tmp_path):
    for path in hostile.export(tmp_path).glob("*.csv"):
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        for cell in {cell for row in read_csv(path) for cell in row if cell[:1] in set("=+-@")}:
            assert np.isfinite(float(cell))
    assert len(read_csv(tmp_path / "documents.csv")) == hostile.corpus.num_rows + 1


def test_csv_cells_keep_their_meaning(tmp_path):
    texts = ["=1+1", " @x", "-5", "-5+cmd", '数据, "a"\nb', "", "\tx"]
    frame = pd.DataFrame({"=name": texts, "^.*$": [-1.5, np.nan, 1e-9, 0, 0, 0, 0]})
    write_csv(frame, tmp_path / "table.csv")
    first, second = zip(*read_csv(tmp_path / "table.csv"), strict=True)
    assert first == ("'=name", "'=1+1", "' @x", "-5", "'-5+cmd", texts[4], "", "'\tx")
    assert second[:4] == ("^.*$", "-1.5", "", "1e-9")
