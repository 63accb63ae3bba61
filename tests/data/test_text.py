from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from vadtm import VADTM, Corpus, VadtmError
from vadtm.data import tokens


def words(text, **settings):
    return " ".join(Corpus.from_texts([text], [2020], **settings).token_sample(1000)[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The computer, interest and bill of a free world state",
            "computer interest bill free world state",
        ),
        (
            "ＩＣＥ ﬁelds Cafe\u0301 gla\u00adcier\u00a0snow\u200bmelt Brand™",
            "ice fields café glacier snow melt brand",
        ),
        (
            "Ice &amp; snow &amp;quot;caf&eacute;&#39; https://t.example/aB3x www.example.org/path",
            "ice snow café",
        ),
        ("RT @some_account: ice #winter name@mail.example example.com/page", "ice winter"),
        (
            '<p class="lead">Ice<br/>snow</p><script>var code</script> <!-- note --> &lt;span&gt;',
            "ice snow",
        ),
        ("\x1b[1;31mIce\x1b[0m \x1b[32msnow\x1b[m", "ice snow"),
        ("ice <snow and rain> hail", "ice snow rain hail"),
        ("The nation's ice doesn’t melt; it won't \\textbf{thaw}", "nation ice melt thaw"),
        ("Ice melts. Copyright © 2019 Example & Sons, Ltd. All rights reserved.", "ice melts"),
        ("Ice melts. (C) 2019 The Authors. Published by Example Inc.", "ice melts"),
        ("© 2016 Example B.V. Ice melts.", "ice melts"),
        ("Copyright law changed. Software© helps.", "copyright law changed software helps"),
        ("我们的湿地和森林https://example.org/a需要保护", "湿地 森林 需要 保护"),
        ("我們發展國民經濟", "發展 國民經濟"),
    ],
)
def test_cleaning(text, expected):
    assert words(text) == expected


def test_stems_show_their_commonest_form():
    assert words("economies economy Economy") == "economy economy economy"
    assert words("economies economy", stem=False) == "economies economy"
    assert words("经济，經濟，经济") == "经济 经济 经济"


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("german", "Die Städte und die Stadt sind für eine Stadt", "stadt stadt stadt"),
        ("french", "L'état et les états sont dans un état", "état état état"),
        ("spanish", "El estado y los estados son para el estado", "estado estado estado"),
        ("russian", "Это город и города, но не город", "город город город"),
    ],
)
def test_languages_are_recognised(language, text, expected):
    assert Corpus.from_texts([text], [2020]).settings.language == language
    assert expected in words(text)


def test_marks_stay_inside_their_words():
    assert words("किताब पानी", language="hindi") == "किताब पानी"


@pytest.mark.parametrize("text", ["これは日本語の文章です", "ภาษาไทยไม่มีช่องว่าง"])
def test_scripts_without_spaces_get_a_message(text):
    with pytest.raises(VadtmError, match=r"data\.tokenized"):
        words(text)
    mixed = Corpus.from_texts(["Glaciers retreat in the summer"] * 9 + ["ภาษาไทย"], [2020] * 10)
    assert mixed.left_out[-1] == "script without word breaks"


def test_protected_terms_and_stop_words():
    text = "AI aids us in the US: Covid-19, C++ and New\nYork. Ai said models et al. in vitro"
    kept = words(
        text,
        protected=["AI", "US", "covid-19", "C++", "New York"],
        stop_words=["Model", "in vitro"],
    )
    assert kept == "AI aids US covid-19 C++ New York AI said"
    assert words("发展AI技术和碳达峰", protected=["AI", "碳达峰"]) == "发展 AI 技术 碳达峰"


def test_a_file_of_stop_words(write):
    path = write("stop.txt", "glacier\r\n\r\nsnow \r\n", "utf-8-sig")
    assert words("Glaciers of snow and ice", stop_words=path) == "ice"
    with pytest.raises(VadtmError, match=r"data\.stop_words.*absent"):
        words("ice", stop_words="absent.txt")


def test_lists_of_terms_as_people_write_them(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("stop.csv", "STOP.TXT", "stopwords", "ice"):
        write(name, "model, task\n")
    files = ("stop.csv", ["STOP.TXT"], Path("stopwords"), "stopwords")
    for given in ("model,task", "model task", ["model, task"], *files):
        assert words("Models of ice tasks", stop_words=given) == "ice"
    assert words("Models of ice", stop_words=["ice"]) == "models"
    assert words("AI or 1,3-diene", protected="AI,1,3-diene") == "AI 1,3-diene"
    assert words("New York ice", protected="New York") == "New York ice"
    for absent in ("absent.CSV", Path("absent"), "./absent"):
        with pytest.raises(VadtmError, match=r"data\.stop_words.*absent"):
            words("ice", stop_words=absent)


def test_a_word_is_found_in_any_of_its_forms(collection):
    corpus = Corpus.from_texts(
        ["经济 the translation AI"], [2020], protected="AI", language="english"
    )
    queries = ("經濟", "Translations", "ai", "zebra", "translation zebra", "")
    assert list(map(corpus.find_word, queries)) == ["经济", "translation", "AI", None, None, None]
    model = VADTM(3).fit(Corpus.from_texts(*collection))
    assert model.word_path("batteries").equals(model.word_path("battery"))


def test_long_token_lists_are_split_too():
    corpus = Corpus.from_texts([list("abcdefghijklm")], [2020], passages=10)
    assert corpus.token_sample(99) == [list("abcdefghij"), list("klm")]


def test_own_tokens_stay_as_they_are():
    corpus = Corpus.from_texts([["The", "New York", "x"], [], None], [2020] * 3)
    assert corpus.token_sample(9) == [["The", "New York", "x"]]
    assert corpus.left_out.tolist() == ["", "no text", "no text"]
    assert words("The  これ\nx", tokenized=True) == "The これ x"


def test_counts_equal_scikit_learns_across_blocks(collection, monkeypatch):
    monkeypatch.setattr(tokens, "BLOCK_BYTES", 5_000)
    corpus = Corpus.from_texts(*collection, stem=False)
    expected = CountVectorizer(vocabulary=corpus.vocabulary).transform(collection[0])
    assert len(corpus.vocabulary) == 25
    np.testing.assert_array_equal(corpus.counts.toarray(), expected.toarray())


def test_phrases_are_joined_in_old_and_new_text(collection):
    texts = [text + " solar panels" * (row % 5 == 0) for row, text in enumerate(collection[0])]
    corpus = Corpus.from_texts(texts, collection[1], phrases=True)
    assert corpus.counts[:, [corpus.vocabulary.index("solar_panels")]].sum() == 60
    assert "solar" not in corpus.vocabulary
    new = Corpus.from_state(*corpus.to_state()).encode(
        ["Solar panel tide solar", "panels dune"], [2001] * 2
    )
    assert new.token_sample(9) == [["solar_panels", "tide"], ["dune"]]


def test_frequency_cuts(collection):
    texts = [f"{text} everywhere ubiquitous" for text in collection[0]]
    texts[0] += " hapax"
    assert not {"hapax", "ubiquitous"} & set(
        Corpus.from_texts(texts, collection[1], max_share=0.7).vocabulary
    )
    kept = Corpus.from_texts(texts, collection[1], protected=["hapax"]).vocabulary
    assert {"hapax", "ubiquitous"} <= set(kept)


def test_a_word_in_every_passage_goes_only_from_a_large_vocabulary():
    texts = [f"everything ubiquitous word{row // 2}" for row in range(300)]
    assert "ubiquitous" not in Corpus.from_texts(texts, [2020] * 300).vocabulary
    assert "ubiquitous" in Corpus.from_texts(texts[:120], [2020] * 120).vocabulary


def test_the_cap_does_not_drop_a_word_for_being_new(collection):
    corpus = Corpus.from_texts(*collection)
    assert (corpus.counts > 0).sum(axis=0).argmin() == corpus.vocabulary.index("podcast")
    capped = Corpus.from_texts(*collection, max_words=5).vocabulary
    assert len(capped) == 5
    assert "podcast" in capped


@pytest.mark.parametrize("rule", ["paragraphs", 10, 37])
def test_passages_add_up_to_their_document(rule, collection):
    parts = [*collection[0][:20], '<a href="some page">link</a>', "保护湿地和森林，" * 30]
    rng = np.random.default_rng(0)
    texts = ["\r\n\r\n".join(rng.permutation(parts)) for _ in range(3)]
    settings = {"min_documents": 1, "max_share": 1, "language": "english"}
    whole, split = (
        Corpus.from_texts(texts, [2020] * 3, passages=p, **settings) for p in ("whole", rule)
    )
    assert split.counts.shape[0] > 20
    for row in range(3):
        own = split.counts[split.passage_rows == row].sum(axis=0)
        expected = Counter(
            dict(zip(whole.vocabulary, whole.counts[[row]].toarray()[0], strict=True))
        )
        assert Counter(dict(zip(split.vocabulary, own, strict=True))) == expected
    assert all(part in texts[0] for part in split.excerpts(range(5), 10_000))


def test_long_documents_are_split_unasked(collection):
    corpus = Corpus.from_texts([" ".join(collection[0])], [2020])
    assert corpus.counts.shape[0] == -(-len(" ".join(collection[0]).split()) // 200)
