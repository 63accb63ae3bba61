import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from vadtm import Corpus, VadtmError
from vadtm.results.overview import overview
from vadtm.results.result import Result


def test_top_words_are_the_most_probable(eventful):
    table = eventful.topics(5).query("topic == 3 and slice == 2007")
    best = np.argsort(-eventful.topic_word[7, 3])[:5]
    assert table["word"].tolist() == [eventful.vocabulary[word] for word in best]
    assert table["probability"].tolist() == eventful.topic_word[7, 3, best].tolist()


def test_distinctiveness_demotes_a_word_that_all_topics_use():
    corpus = Corpus.from_counts(np.array([[5, 4, 0], [5, 0, 4]]), [1, 1], ["the", "cat", "tax"])
    components = np.float32([[[0.55, 0.55], [0.45, 0], [0, 0.45]]])
    result = Result(corpus, components, np.eye(2, dtype=np.float32), 0, {})
    assert result.topics(1)["word"].tolist() == ["the", "the"]
    assert result.topics(1, by="distinctiveness")["word"].tolist() == ["cat", "tax"]


def test_no_word_is_shown_out_of_its_time_and_no_topic_where_it_is_absent(eventful):
    smeared = np.broadcast_to(eventful.components.mean(axis=0), eventful.components.shape)
    result = Result(eventful.corpus, smeared, 0.9 * eventful.passage_topic + 0.1 / 6, 0, {})
    table = result.topics()
    assert table.query("word == 't3w20'")["slice"].min() == 2006
    assert table.query("topic == 0")["slice"].min() == 2005
    assert table.query("topic == 1")["slice"].max() == 2007
    path = result.word_path("T3w20").set_index("slice")
    assert set(path["topic"]) == {3}
    assert ((path["probability"] > 0) == (path.index >= 2006)).all()
    assert path["count"].sum() == result.corpus.counts[:, [110]].sum()


def test_typical_documents_hold_most_of_the_topic(hostile):
    table = hostile.typical_documents(4, num_documents=2)
    assert table["row"].tolist() == np.argsort(-hostile.doc_topic[:, 4])[:2].tolist()
    assert f"secret text {table['row'][0]} " in table["excerpt"][0]
    by_slice = hostile.typical_documents(4, num_documents=1, by_slice=True)
    best = hostile.documents().groupby("slice")["topic_4"].idxmax()
    assert by_slice["row"].tolist() == best.tolist()


def test_a_long_document_is_typical_only_once(plant):
    assert plant(documents=10, passages=5)[0].typical_documents(0, 5)["row"].is_unique


def test_a_left_out_row_keeps_its_place_and_gets_no_shares():
    corpus = Corpus.from_counts(np.array([[1, 2], [0, 0], [3, 1]]), [1, 1, 2], ["a", "b"])
    shares = np.tile(np.float32([0.25, 0.75]), (corpus.counts.shape[0], 1))
    result = Result(corpus, np.full((2, 2, 2), 0.5, np.float32), shares, 0, {})
    table = result.documents()
    assert result.doc_topic.sum(axis=1).tolist() == [1, 0, 1]
    assert (
        table["topic"].isna().tolist() == table["topic_0"].isna().tolist() == [False, True, False]
    )
    assert (table["left_out"] != "").tolist() == [False, True, False]
    assert result.prevalence()["share"].tolist() == [0.25, 0.25, 0.75, 0.75]


def test_renaming_and_hiding_reach_every_table(eventful):
    before = eventful.prevalence().query("topic == 0")["share"].tolist()
    eventful.rename({0: "Trade"}).hide(3)
    for name in ("summary", "topics", "prevalence", "changes", "typical_documents", "documents"):
        table = getattr(eventful, name)()
        assert 3 not in set(table["topic"])
        assert set(table.query("topic == 0")["label"]) == {"Trade"}
    assert eventful.prevalence().query("topic == 0")["share"].tolist() == before
    assert 3 in set(eventful.unhide().changes()["topic"])
    assert eventful.rename({0: ""}).labels[0].startswith("t0w")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.rename({6: "x"}), "no topic 6"),
        (lambda r: r.hide(-1), "no topic -1"),
        (lambda r: r.hide(range(6)), "every topic"),
        (lambda r: r.hide(2).plot_topic(2), "is hidden"),
        (lambda r: r.topics(0), "num_words=0"),
        (lambda r: r.topics(by="frex"), "distinctiveness"),
        (lambda r: r.word_path("t3w200"), "nearest are 't3w20'"),
        (lambda r: r.report("data.csv"), "must end in .html"),
        (lambda r: Result(r.corpus, r.components * np.nan, r.passage_topic, 0, {}), "not numbers"),
    ],
)
def test_mistakes_are_named(eventful, call, message):
    with pytest.raises(VadtmError, match=message):
        call(eventful)


def test_initialising_again_forgets_the_old_tables(eventful, plant):
    assert len(eventful.changes())
    still = plant()[0]
    Result.__init__(eventful, still.corpus, still.components, still.passage_topic, 0, {})
    assert eventful.changes().empty
    assert eventful.prevalence().equals(still.prevalence())


def test_figures_show_the_tables_and_no_markup(hostile):
    line = hostile.plot_prevalence(2).data[1]
    assert list(line.y) == hostile.prevalence().query("topic == 2")["share"].tolist()
    assert list(hostile.plot_words("t3w20").data[0].y) == list(
        hostile.word_path("t3w20").probability
    )
    assert "&lt;b&gt;tag&lt;/b&gt;" in hostile.plot_topic(2).data[0].y
    assert sum(len(trace.x) for trace in hostile.plot_changes().data) == len(hostile.changes())
    assert "<img" not in str(hostile.plot_prevalence(by="<i>party</i>").to_dict())


def test_the_overview_fits_80_columns_and_shows_markup_as_typed(hostile):
    console = Console(width=80, record=True)
    console.print(overview(hostile))
    shown = console.export_text()
    assert "[bold]红色" in shown
    assert "…" not in shown


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=25, deadline=None, derandomize=True)
@given(*(st.integers(1, most) for most in (7, 5, 6, 25, 1000)), st.sampled_from([0, 0.6]))
def test_any_small_shape_gives_sound_results(
    tmp_path_factory, slices, topics, words, rows, seed, background
):
    random = np.random.default_rng(seed)
    counts = random.poisson(0.7, (rows, words))
    counts[0, 0] = 1
    corpus = Corpus.from_counts(counts, random.integers(slices, size=rows), "abcdef"[:words])
    phi = random.dirichlet(np.ones(words), (len(corpus.slices), topics + (background > 0)))
    theta = random.dirichlet(np.ones(topics), corpus.counts.shape[0])
    result = Result(corpus, np.float32(phi.transpose(0, 2, 1)), np.float32(theta), background, {})
    for table in (result.summary(), result.topics(), result.changes(), result.word_path("a")):
        assert not table.isna().any(axis=None)
    shares = result.prevalence()
    assert shares.eval("0 <= low <= share <= high <= 1").all()
    np.testing.assert_allclose(shares.groupby("slice")["share"].sum(), 1, rtol=1e-5)
    assert overview(result).row_count == topics
    assert (result.export(tmp_path_factory.mktemp("run")) / "report.html").is_file()


@pytest.mark.slow
def test_importing_results_loads_no_heavy_library():
    code = "import sys, vadtm.results.result; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"torch", b"pandas", b"polars", b"plotly"} & set(loaded.split())
