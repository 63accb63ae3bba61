import numpy as np
import pytest

from vadtm import Corpus, VadtmError


def sliced(times, **settings):
    return Corpus.from_texts(["ice"] * len(times), times, **settings)


def days(start, span, count, seed=0):
    return np.datetime64(start) + np.random.default_rng(seed).integers(0, span, count)


@pytest.mark.parametrize(
    ("rule", "labels", "following"),
    [
        ("day", ["2019-12-29", "2019-12-30", "2020-01-02"], "2020-01-03"),
        ("week", ["2019-12-23", "2019-12-30"], "2020-01-06"),
        ("month", ["2019-12", "2020-01"], "2020-02"),
        ("quarter", ["2019-Q4", "2020-Q1"], "2020-Q2"),
        ("6m", ["2019-07 – 2019-12", "2020-01 – 2020-06"], "2020-07 – 2020-12"),
        ("year", ["2019", "2020"], "2021"),
        ("5y", ["2015–2019", "2020–2024"], "2025–2029"),
        ("decade", ["2010s", "2020s"], "2030s"),
    ],
)
def test_calendar_units(rule, labels, following):
    corpus = sliced(["2020-01-02", "2019-12-29", "2019-12-30"], slices=rule)
    assert corpus.slices == labels
    assert corpus.timeline.future_labels(1) == [following]
    assert corpus.row_slices[:2].tolist() == [len(labels) - 1, 0]


def test_gaps_stay_gaps():
    corpus = Corpus.from_texts(["ice", "ice", "the of", "ice"], [2021.0, 1999, 2003, 2000])
    assert corpus.slices == ["1999", "2000", "2021"]
    assert corpus.timeline.gaps.tolist() == [1, 21]
    assert corpus.timeline.positions.tolist() == [1999, 2000, 2021]
    assert corpus.row_slices.tolist() == [2, 0, -1, 1]
    assert sliced([2000, 2004, 2008, 2016], slices="year").timeline.gaps.tolist() == [1, 1, 2]


@pytest.mark.parametrize("span", [20, 60, 400, 1_500, 5_000, 20_000, 80_000])
def test_auto_gives_a_readable_number(span):
    corpus = sliced(days("1800-03-04", span, 3_000))
    assert 8 <= len(corpus.slices) <= 40
    assert (corpus.left_out == "").all()


@pytest.mark.parametrize("span", [20, 100])
def test_auto_cuts_a_few_days_into_hours(span):
    assert 8 <= len(sliced(days("2020-03-04T00", span, 3_000)).slices) <= 40


def test_auto_joins_thin_years_but_keeps_full_ones():
    corpus = sliced([*range(1965, 2010), *np.repeat(np.arange(2010, 2022), 200)])
    assert corpus.slices[-11:] == [str(year) for year in range(2011, 2022)]
    assert np.bincount(corpus.row_slices).min() >= 20
    assert corpus.timeline.gaps[-1] == 1 < corpus.timeline.gaps[0]


@pytest.mark.parametrize("seed", range(5))
def test_equal_sizes_never_split_a_date(seed):
    times = days("2020-01-01", 90, 600, seed)
    corpus = sliced(times, slices=6)
    assert np.abs(np.bincount(corpus.row_slices) - 100).max() <= 15
    assert len(set(zip(times, corpus.row_slices, strict=True))) == len(set(times))
    assert (np.diff(corpus.row_slices[np.argsort(times)]) >= 0).all()
    assert corpus.timeline.gaps == pytest.approx(1, abs=0.35)


def test_edges():
    corpus = sliced([1989, 1990, 1999, 2000, 2005], slices=[1990, 2000, 2005])
    assert corpus.slices == ["1990–1999", "2000–2004"]
    assert corpus.row_slices.tolist() == [-1, 0, 0, 1, -1]
    assert corpus.summary()["left_out"] == {"outside the slices": 2}
    with pytest.raises(VadtmError, match="rising order"):
        sliced([1995], slices=[2000, 1990])


@pytest.mark.parametrize(
    "strays", [["1900-01-01"], ["1970-01-01"] * 40, ["2202-05-05"], ["1987-06-05"]]
)
def test_stray_dates_are_reported_and_change_nothing(strays):
    times = days("2019-01-01", 700, 400).astype(str).tolist()
    corpus = sliced(times + strays)
    assert corpus.slices == sliced(times).slices
    assert corpus.summary()["left_out"] == {"stray date": len(strays)}
    assert strays[0] in corpus.describe()
    assert (sliced(times + strays, keep_stray_dates=True).left_out == "").all()


def test_a_real_1970_is_no_stray():
    assert (sliced([1970, *np.repeat(np.arange(1972, 2020), 5)]).left_out == "").all()


def test_too_many_slices_are_refused():
    with pytest.raises(VadtmError, match=r"limit is 2,000.*data\.slices"):
        sliced(np.datetime64("2000-01-01") + np.arange(2_001), slices="day")
