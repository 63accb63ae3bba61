import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import yaml
from gensim.corpora import Dictionary
from safetensors.numpy import load, save
from scipy import sparse

from vadtm import Corpus, VadtmError
from vadtm.data import reading
from vadtm.data.inspection import inspect
from vadtm.data.settings import DataSettings

ROOT = Path(__file__).parents[2]


def reloaded(corpus):
    arrays, rest = corpus.to_state()
    return Corpus.from_state(load(save(arrays)), json.loads(json.dumps(rest, allow_nan=False)))


def bags(corpus):
    return [
        {corpus.vocabulary[word]: row[word] for word in np.flatnonzero(row)}
        for row in corpus.counts.toarray()
    ]


@pytest.fixture(scope="module")
def corpus(collection):
    return Corpus.from_texts(*collection)


@pytest.fixture
def table(collection, tmp_path):
    texts, years = collection
    frame = pl.DataFrame({"year": years, "text": texts, "split": ["test", "train", "train"] * 100})
    frame.write_csv(tmp_path / "news.csv")
    return tmp_path / "news.csv"


def test_the_yaml_file_has_every_setting_with_its_default_and_a_comment():
    text = (ROOT / "conf" / "data" / "default.yaml").read_text(encoding="utf-8")
    assert yaml.safe_load(text) == DataSettings().model_dump()
    assert all(line.startswith("# ") for line in text.splitlines()[::2])


@pytest.mark.parametrize(
    "setting",
    [{"slices": "fortnight"}, {"slices": 0}, {"slices": [2000]}, {"language": "klingon"},
     {"test": 1.5}, {"test": "last:0"}, {"passages": 2}, {"stemm": True}],
)  # fmt: skip
def test_bad_settings_are_refused_by_name(setting):
    with pytest.raises(VadtmError, match=f"data.{next(iter(setting))}"):
        Corpus.from_texts(["ice"], [2020], **setting)


def test_from_counts_is_canonical_and_leaves_its_input_alone():
    counts = sparse.csr_array(([1.0, 2, 3, 0, 4], [2, 0, 2, 1, 1], [0, 3, 4, 5]), dtype=np.float32)
    corpus = Corpus.from_counts(counts, [7, 5, 3], ["a", "b", "c"])
    assert corpus.counts.toarray().tolist() == [[2, 0, 4], [0, 4, 0]]
    assert (corpus.counts.nnz, corpus.counts.indices.dtype, counts.nnz) == (3, np.int32, 5)
    assert corpus.passage_rows.tolist() == [0, 2]
    assert corpus.row_slices.tolist() == [1, -1, 0]
    assert json.dumps(corpus.slices + corpus.timeline.future_labels(1)) == "[3, 7, 9]"


@pytest.mark.parametrize(
    ("counts", "times", "vocabulary", "message"),
    [
        ([[1, -1]], [0], "ab", "negative"),
        ([[1, np.nan]], [0], "ab", "NaN"),
        ([[1, 1]], [0, 1], "ab", "2 times"),
        ([[1, 1]], [0], "abc", "3 words"),
        ([[1, 1]], [0], "aa", "'a' twice"),
        ([[0, 0]], [0], "ab", "No row can be used"),
        ([[1, 1]], [np.nan], "ab", "No document has a time"),
    ],
)
def test_from_counts_refuses(counts, times, vocabulary, message):
    with pytest.raises(VadtmError, match=message):
        Corpus.from_counts(sparse.coo_matrix(counts), times, list(vocabulary))


def test_gensim_and_scikit_learn_vocabularies():
    texts = [["ice", "snow", "ice"], ["rain"]]
    dictionary = Dictionary(texts)
    corpus = Corpus.from_gensim(map(dictionary.doc2bow, texts), dictionary, [0.5, 1.5])
    assert bags(corpus) == [{"ice": 2, "snow": 1}, {"rain": 1}]
    assert Corpus.from_counts(sparse.eye(2), [0, 1], {"b": 1, "a": 0}).vocabulary == ["a", "b"]


def test_state_holds_everything_but_text_and_folders(table):
    corpus = Corpus.read(table, test=0.1)
    again = reloaded(corpus)
    assert (again.fingerprint, again.summary(), again.columns) == (
        corpus.fingerprint,
        corpus.summary(),
        corpus.columns,
    )
    np.testing.assert_array_equal(again.times, corpus.times)
    assert again.excerpts([0]) is again.token_sample(10) is None
    saved = json.dumps(corpus.to_state()[1])
    assert "and the" not in saved
    assert table.parent.name not in saved
    assert corpus.fingerprint != Corpus.read(table, test=0.1, slices="5y").fingerprint


def test_encoding_the_training_texts_gives_the_training_counts(corpus, collection):
    again = reloaded(corpus).encode(*collection)
    assert (again.counts != corpus.counts).nnz == 0
    np.testing.assert_array_equal(again.row_slices, corpus.row_slices)
    assert (corpus.encode(corpus.counts, collection[1]).counts != corpus.counts).nnz == 0


def test_encode_takes_the_nearest_slice_and_gives_reasons(corpus):
    new = corpus.encode(["Storms!", "tides", "zebra", ""], [1500, 2030, 2004, 2004])
    assert bags(new) == [{"storm": 1}, {"tide": 1}]
    assert new.passage_slices.tolist() == [0, 9]
    assert new.left_out.tolist()[2:] == ["no word in the vocabulary", "no text"]
    assert bags(corpus.encode([["Storms", "tide"]], [2001])) == [{"storm": 1, "tide": 1}]
    for texts in (["zebra"], [""], []):
        assert corpus.encode(texts, [2001] * len(texts)).counts.shape == (0, 25)


def test_new_dates_follow_the_known_order(write):
    corpus = reloaded(
        Corpus.from_texts(["ice", "ice"], ["25/01/2020", "25/02/2020"], slices="month")
    )
    assert corpus.encode(["ice"], ["01/02/2020"]).passage_slices.tolist() == [1]
    path = write("new.csv", "day,story\n01/02/2020,Ice melts in the sun\n")
    assert corpus.read_like(path).passage_slices.tolist() == [1]
    assert corpus.read_like(path, date_order="mdy").passage_slices.tolist() == [0]
    with pytest.raises(VadtmError, match=r"data\.stem is fixed"):
        corpus.read_like(path, stem=False)


@pytest.mark.parametrize(
    ("times", "first"),
    [(["T1"] * 3, "'T1' at index 0"), ([2016, 20160501, 20160502], "'2016' at index 0"),
     ([2001, None, 2002], "'None' at index 1"), ([2001, 2002, np.nan], "'nan' at index 2"),
     (["03/04/2020"] * 3, "'03/04/2020' could be")],
)  # fmt: skip
def test_encode_refuses_times_that_it_cannot_read(corpus, times, first):
    for texts in (["tide"] * 3, corpus.counts[:3]):
        with pytest.raises(VadtmError, match=f"{first}.*ISO dates") as error:
            corpus.encode(texts, times)
        assert "data." not in str(error.value)


@pytest.mark.parametrize("how", [{}, {"date_format": "%d/%m/%Y"}])
@pytest.mark.parametrize(
    ("times", "day"),
    [(["03/04/2021"], "2021-04-03"), (["03/04/2021"] * 19 + ["12/25/2021"], "2021-03-04"),
     (["2021-03-04"], "2021-03-04"), ([2021], "2021-01-01"), ([date(2021, 3, 4)], "2021-03-04")],
)  # fmt: skip
def test_new_dates_speak_for_themselves(how, times, day):
    old = reloaded(Corpus.from_texts(["ice"] * 2, ["25/01/2020", "25/02/2020"], **how))
    frame = pl.DataFrame({"date": times, "text": "ice"})
    for new in (old.encode(frame["text"], times), old.read_like(frame), old.extended(frame)):
        assert new.times[-len(times)] == np.datetime64(day)
        assert set(new.left_out) == {""}


def test_an_order_that_is_asked_for_wins_and_a_mixed_one_is_refused():
    old = Corpus.from_texts(["ice"], ["25/01/2020"], date_format="%d/%m/%Y")
    frame = pl.DataFrame({"date": ["03/04/2021"] * 19 + ["12/25/2021"], "text": "ice"})
    assert old.read_like(frame, date_order="dmy").times[0] == np.datetime64("2021-04-03")
    assert old.read_like(frame[:1], date_order="mdy").times[0] == np.datetime64("2021-03-04")
    with pytest.raises(VadtmError, match="mix day first"):
        old.read_like(pl.concat([frame, pl.DataFrame({"date": "25/12/2021", "text": "ice"})]))


def test_the_same_update_twice_is_refused_but_late_documents_are_not(corpus, collection, write):
    rows = [f"2010,{text}" for text in collection[0]]
    path = write("newer.csv", "\n".join(["year,text", *rows[:50]]))
    longer = reloaded(corpus.extended(path))
    with pytest.raises(VadtmError, match=r"50 of the 50 documents in newer\.csv are already"):
        longer.extended(path)
    with pytest.raises(VadtmError, match="30 of the 30"):
        corpus.extended(corpus.rows(corpus.row_slices == 9))
    late = write("late.csv", "\n".join(["year,text", *rows[45:70]]))
    assert longer.extended(late).num_rows == 375


def test_a_stray_date_in_a_small_update_is_left_out(corpus):
    frame = pl.DataFrame({"year": [2010, 2202], "text": "tide"})
    longer = corpus.extended(frame)
    assert (longer.slices[-1], longer.left_out[-1]) == ("2010", "stray date")
    with pytest.raises(VadtmError, match="stray date"):
        corpus.extended(frame[1:])


def test_part_of_the_text_gives_no_token_sample(corpus):
    newer = Corpus.from_texts(["tide"], [2010])
    assert corpus.extended(newer).token_sample(10**6)[-1] == ["tide"]
    partial = reloaded(corpus).extended(newer)
    assert partial.token_sample(100) is None
    assert partial.rows(partial.row_slices == 10).token_sample(100) is None


def test_texts_and_times_in_other_containers(corpus):
    texts, years = ["tide café", "storm"], [2001, 2002]
    raw, expected = [text.encode() for text in texts], Corpus.from_texts(texts, years).fingerprint
    for frame in (pd.DataFrame, pl.DataFrame):
        for given in (raw, pl.Series(raw), frame({"a": texts}), np.array(texts)[:, None]):
            assert Corpus.from_texts(given, frame({"b": years})).fingerprint == expected
            assert bags(corpus.encode(given, frame({"b": years}))) == [{"tide": 1}, {"storm": 1}]
        wide = frame({"text": raw, "year": years, "picture": [b"\xff", None]})
        assert Corpus.read(wide).fingerprint == expected
        for pair in ((wide, years), (texts, wide)):
            with pytest.raises(VadtmError, match="table of 3 columns"):
                corpus.encode(*pair)
    assert bags(corpus.encode(corpus.counts[:2].toarray(), years)) == bags(corpus)[:2]
    with pytest.raises(VadtmError, match="not UTF-8"):
        Corpus.from_texts([b"caf\xe9"], [2001])


@pytest.mark.parametrize(
    ("source", "message"),
    [(["Long text. " * 500] * 2, "from_texts"), (["~ice melts?"], "from_texts"), ([], "empty"),
     ("", "empty"), (None, "not None")],
)  # fmt: skip
def test_what_is_no_path_gets_a_message(corpus, source, message):
    for read in (corpus.read_like, corpus.extended, *[Corpus.read] * (source is not None)):
        with pytest.raises(VadtmError, match=message):
            read(source)


def test_settings_take_numpy_numbers(collection):
    corpus = Corpus.from_texts(*collection, slices=np.arange(2000, 2011, 5), passages=np.int64(50))
    assert (corpus.slices, corpus.settings.passages) == (["2000–2004", "2005–2009"], 50)


def test_conform_reads_the_text_again_or_matches_words(corpus):
    other = Corpus.from_texts(["storms and tides"], [2003], stem=False, stop_words=["tides"])
    assert bags(corpus.conform(other)) == [{"storm": 1, "tide": 1}]
    assert bags(corpus.conform(reloaded(other))) == [{"storm": 1}]


def test_a_corpus_of_counts_takes_text_on_its_own_axis(write):
    corpus = Corpus.from_counts(sparse.eye(2), [0.5, 20_000], ["ice", "Snow"])
    new = corpus.encode([["Snow"], ["ice"]], [15_000, 0])
    assert (bags(new), new.passage_slices.tolist()) == ([{"Snow": 1}, {"ice": 1}], [1, 0])
    assert bags(corpus.encode(["Ice and snow"], [1])) == [{"ice": 1, "Snow": 1}]
    assert corpus.read_like(write("a.csv", "time,text\n1,ice\n2,ice\n")).row_slices.tolist() == [
        0,
        0,
    ]


def test_extended_appends_rows_words_and_slices(corpus, write):
    rows = ["2009,Late storms", *["2012,Drones over tides"] * 60, "2012,Hapax dune"]
    path = write("newer.csv", "\n".join(["year,text", *rows]))
    longer = reloaded(corpus).extended(path)
    assert longer.vocabulary == [*corpus.vocabulary, "drones"]
    assert longer.slices == [*corpus.slices, "2012"]
    assert longer.timeline.gaps[-1] == 3
    assert bags(longer)[:302] == [*bags(corpus), {"storm": 1}, {"drones": 1, "tide": 1}]
    assert longer.row_slices[300:302].tolist() == [9, 10]
    assert longer.excerpts([0, 300]) == ["", "Late storms"]
    assert longer.columns["year"][299:301] == ["", "2009"]
    assert reloaded(longer).fingerprint == corpus.extended(Corpus.read(path)).fingerprint
    with pytest.raises(VadtmError, match="before the last slice, 2009"):
        corpus.extended(Corpus.from_texts(["tide"], [2008]))


def test_extended_counts_and_equal_sizes(collection):
    old = Corpus.from_counts(sparse.eye(2), [1, 2], ["a", "b"])
    longer = old.extended(Corpus.from_counts(sparse.eye(2), [2, 4], ["c", "a"]))
    assert (longer.slices, bags(longer)[2:]) == ([1, 2, 4], [{"c": 1}, {"a": 1}])
    assert old.counts.shape == (2, 2)
    texts, years = collection
    longer = Corpus.from_texts(texts, years, slices=2).extended(
        Corpus.from_texts(texts, years + 10)
    )
    assert longer.slices == ["2000–2004", "2005–2009", "2010–2014", "2015–2019"]


def test_nothing_leaks_from_other_rows(corpus, collection):
    texts, years = collection
    early = years < 2008
    alone = Corpus.from_texts(np.array(texts)[early], years[early], slices="year")
    assert "podcast" not in alone.vocabulary
    assert corpus.rows(early).fingerprint == alone.fingerprint
    assert reloaded(corpus).rows(early).fingerprint == alone.fingerprint
    held = Corpus.from_texts(texts, years, test="last:2")
    np.testing.assert_array_equal(held.test_rows, ~early)
    assert held.vocabulary == alone.vocabulary


def test_splits(table):
    corpus = Corpus.read(table, test=0.2)
    other = Corpus.read(table, test=0.2, stem=False, max_words=3, passages=10)
    assert (corpus.test_rows.sum(), corpus.validation_rows.sum()) == (60, 12)
    assert not (corpus.test_rows & corpus.validation_rows).any()
    np.testing.assert_array_equal(corpus.test_rows, other.test_rows)
    np.testing.assert_array_equal(corpus.validation_rows, other.validation_rows)
    assert Corpus.read(table, test="split").test_rows.tolist() == [True, False, False] * 100
    with pytest.raises(VadtmError, match="no document to train on"):
        Corpus.read(table, test="last:10")


def test_validation_is_capped_and_spares_lone_documents():
    def drawn(times, **splits):
        return Corpus.from_counts(np.ones((len(times), 1)), times, ["a"], **splits).validation_rows

    assert drawn(np.zeros(50_000)).sum() == 1_000
    assert not drawn(np.zeros(50)).any()
    assert not drawn(np.arange(500), validation=0.5).any()
    assert drawn(np.arange(500) // 2, validation=0.9).reshape(-1, 2).sum(axis=1).max() == 1


def test_token_sample_is_bounded_and_spread(corpus, collection):
    sample = corpus.token_sample(200)
    assert 150 <= sum(map(len, sample)) <= 200
    assert " and the ".join(sample[-1][:5]) in collection[0][-1]


def test_the_cache_reads_once_and_notices_changes(table, tmp_path, monkeypatch):
    builds, build = [], reading.build
    monkeypatch.setattr(reading, "build", lambda draft: builds.append(1) or build(draft))

    def read(**settings):
        return Corpus.read(table, cache=tmp_path / "cache", **settings)

    with ThreadPoolExecutor(4) as pool:
        corpora = list(pool.map(lambda _: read(), range(4)))
    assert len(builds) == 1
    assert len({(c.fingerprint, c.describe(), *c.excerpts([5])) for c in corpora}) == 1
    for stored in (tmp_path / "cache").glob("*.npz"):
        stored.write_bytes(stored.read_bytes()[:500])
    assert read().fingerprint == corpora[0].fingerprint
    assert len(read(slices="5y").slices) == 2
    table.write_bytes(table.read_bytes().replace(b"tide", b"wave"))
    assert "wave" in read().vocabulary


def test_inspect(write):
    path = write(
        "a.csv", "id,year,text\n1,2019,The \x1b[2Jice melts\n2,2019,The \x1b[2Jice melts\n3,,Snow\n"
    )
    report = inspect(path)
    for part in (
        "text: text; time: year",
        "Other columns: id",
        "no date: 3",
        "melts 2",
        "1 exact duplicate",
        "before: The",
    ):
        assert part in report
    assert "\x1b" not in report


def test_the_default_corpus():
    corpus = Corpus.read()
    assert corpus.slices[:2] == ["1790s", "1800s"]
    assert corpus.columns["president"][0] == "George Washington"
    assert corpus.counts.shape[0] > 50 * corpus.num_rows
    assert {"economy", "war", "states"} <= set(corpus.vocabulary)


@pytest.mark.slow
def test_light_paths_stay_light(table):
    code = f"""
import sys, numpy
from vadtm import Corpus
corpus = Corpus.from_state(*Corpus.from_counts(numpy.eye(2), [0, 1], "ab").to_state())
corpus.extended(corpus.encode(corpus.counts, [1, 1]))
print(sorted({{"polars", "pandas", "gensim", "Stemmer", "torch"}} & set(sys.modules)))
from vadtm.data.inspection import inspect
inspect({str(table)!r})
print(sorted({{"pandas", "gensim", "torch"}} & set(sys.modules)))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
        == ["[]"] * 2
    )
