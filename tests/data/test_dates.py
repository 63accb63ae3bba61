from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from vadtm import Corpus, VadtmError
from vadtm.data.dates import as_column, parse_dates


def read(values, *how):
    return parse_dates(as_column(values), *how).times.astype("M8[m]").astype(str).tolist()


@pytest.mark.parametrize(
    ("expected", "forms"),
    [
        (
            "2021-01-01T00:00",
            [2021, 2021.0, "2021.0", " 2021 ", "2,021", "2.021", "２０２１年", "2021Q1"],
        ),
        ("1520-01-01T00:00", [1520, "c. 1520", "1520-01-01", "1 January 1520", date(1520, 1, 1)]),
        (
            "2021-04-01T00:00",
            ["2021-04", "04/2021", "April 2021", "Apr-21", "202104", "Q2 2021", "2021年4月"],
        ),
        (
            "2021-02-25T00:00",
            [
                "2021/2/25",
                "25.02.2021",
                "2/25/21",
                "25-Feb-21",
                "Feb 25th, 2021",
                "20210225",
                44252,
                "2021年2月25日",
                "25. Februar 2021",
                "25 de febrero de 2021",
                "Thursday, 25 February 2021",
                "2021 Feb 25",
                "2021. 2. 25.",
            ],
        ),
        (
            "2021-02-25T13:30",
            [
                "2021-02-25T13:30:00Z",
                "2021-02-25 08:30:00.25-05:00",
                "2021-02-25T14:30+01:00",
                "Thu, 25 Feb 2021 05:30:00 -0800 (PST)",
                "Thu Feb 25 13:30:00 +0000 2021",
                "Thu Feb 25 2021 14:30:00 GMT+0100 (Central European Time)",
                "25 Feb 2021 08:30 EST",
                "2/25/2021 1:30 PM",
                "2021-02-25 13:30:00 UTC",
                "20210225T133000Z",
                "20210225133000",
                1614259800,
                "1614259800000",
                1614259800.5,
                44252.5625,
                "2021年2月25日 13:30",
                pd.Timestamp("2021-02-25 22:30", tz="Asia/Tokyo"),
            ],
        ),
    ],
)
def test_forms(expected, forms):
    assert {str(form): read([form])[0] for form in forms} == dict.fromkeys(
        map(str, forms), expected
    )


@pytest.mark.parametrize(
    "pattern",
    [
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d.%m.%Y, %H:%M:%S",
        "%b %d, %Y %H:%M",
        "%Y%m%d%H%M",
        "%c",
    ],
)
def test_random_instants_come_back(pattern):
    minutes = np.random.default_rng(0).integers(0, 60_000_000, 200).tolist()
    moments = [datetime(1910, 1, 1, tzinfo=UTC) + timedelta(minutes=m) for m in minutes]
    assert read([m.strftime(pattern) for m in moments]) == [m.isoformat()[:16] for m in moments]


def test_zoned_columns_become_utc():
    stamps = pd.Series(pd.to_datetime(["2020-01-31 23:30"])).dt.tz_localize("America/New_York")
    assert read(stamps) == ["2020-02-01T04:30"]
    corpus = Corpus.read(pd.DataFrame({"time": stamps, "text": ["Ice"]}))
    assert corpus.times[0] == np.datetime64("2020-02-01T04:30")


def test_times_that_are_all_local_midnight_are_dates():
    naive = [datetime.fromisoformat(day) for day in ("2014-01-01", "2014-07-01")]
    expected = ["2014-01-01T00:00", "2014-07-01T00:00"]
    stamps = pd.Series(naive).dt.tz_localize("Europe/Berlin")
    forms = ("%Y-%m-%dT%H:%M:%S%z", "%a %b %d %H:%M:%S %z %Y", "%a, %d %b %Y %H:%M %Z")
    zoned = pl.Series(naive).dt.replace_time_zone("Europe/Berlin")
    for values in (stamps, zoned, *map(stamps.dt.strftime, forms)):
        assert read(values) == expected
    assert read(stamps.dt.strftime("%j %Y %z"), None, "%j %Y %z") == expected
    assert read(["2014-01-01T00:00:00+01:00", "2014-01-01T00:00:30Z"])[0] == "2013-12-31T23:00"


def test_one_date_settles_the_order_for_all():
    assert read(["10/2/17", "10/16/17"])[0] == "2017-10-02T00:00"
    assert read(["10/2/17", "16/10/17"])[0] == "2017-02-10T00:00"
    assert read(["01/01/2019", "02/02/2020"]) == ["2019-01-01T00:00", "2020-02-02T00:00"]


@pytest.mark.parametrize(
    "values", [["01/02/2020", "03/04/2020"], ["13/01/2020", "01/13/2020"], ["21-02-25", "21-03-14"]]
)
def test_day_and_month_are_never_guessed(values):
    with pytest.raises(VadtmError, match=r"data\.date_order"):
        read(values)


def test_settings_say_how_to_read():
    assert read(["01/02/03"], "dmy") == ["2003-02-01T00:00"]
    assert read(["01/02/03"], "mdy") == ["2003-01-02T00:00"]
    assert read(["01/02/03"], "ymd") == ["2001-02-03T00:00"]
    assert read(["2020032"], None, "%Y%j") == ["2020-02-01T00:00"]


@pytest.mark.parametrize(
    "value", ["soon", "12:30", "March 5", "2020-13-01", "31/02/2020", "3/4", "inf"]
)
def test_what_is_no_date_is_not_made_one(value):
    assert read(["2020-05-06", value])[1] == "NaT"


def test_a_few_bad_dates_are_left_out_and_many_are_refused():
    corpus = Corpus.from_texts(["Ice"] * 4, ["2020-01-05", "soon", None, "2021-01-05"])
    assert corpus.left_out.tolist() == ["", "unreadable date", "no date", ""]
    with pytest.raises(VadtmError, match=r"'soon' in row 2.*data\.date_format"):
        Corpus.from_texts(["Ice"] * 3, ["2020-01-05", "soon", "later"])
