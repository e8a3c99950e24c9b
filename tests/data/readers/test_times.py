"""Times of day, durations, and dates in SAS's and Java's forms."""

import re
from datetime import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from suffrage import CartClassifier, FuzzyRulesClassifier, UserError, load_model, read_table
from suffrage.data.readers.arff import parse_arff

# Two values, their seconds, and the threshold between them.
FORMS = [
    ("12:59", "13:00", (46740, 46800), "12:59"),
    ("08:10", "09:40", (29400, 34800), "09:00"),
    ("8:10:05", "8:10:45", (29405, 29445), "8:10:20"),
    ("12:30 AM", "1:30 pm", (1800, 48600), "7:00 AM"),
    ("1:23.4", "1:23.8", (83.4, 83.8), "1:23.6"),
    ("59:10", "1:02:03", (3550, 3723), "60:00"),
    ("-0:30", "26:00", (-1800, 93600), "13:00"),
    ("0 days 23:00:00", "1 days 05:00:00", (82800, 104400), "1 days 02:00:00"),
    ("45m", "2h 15m", (2700, 8100), "1h 30m"),
    ("11am", "2pm", (39600, 50400), "12:00 PM"),
    ("14:09:00Z", "14:11:00+01:00", (50940, 51060), "14:10:00"),
    ("1 day", "19 days", (86400, 1641600), "10d"),
    ("14h09", "14h11", (50940, 51060), "14h 10m"),
    ("PT45M", "PT2H15M", (2700, 8100), "1h 30m"),
]


def two_values(low, high):
    Path("t.csv").write_text("x,y\n" + f"{low},a\n{high},b\n" * 3 + "NA,a\n")
    return read_table("t.csv")


@pytest.mark.parametrize(("low", "high", "seconds", "threshold"), FORMS)
def test_a_time_is_ordered_and_prints_as_it_was_written(cli, low, high, seconds, threshold):
    data = two_values(low, high)
    assert tuple(data.X.x[:2].dt.total_seconds()) == seconds
    CartClassifier().fit(data.X[:6], data.y[:6]).save("m.json")
    assert f"x <= {threshold} THEN a" in cli("show", "m.json").out
    assert cli("predict", "m.json", "t.csv").out.split()[1:7] == list("ababab")
    assert list(load_model("m.json").predict(pd.DataFrame({"x": [threshold, high]}))) == ["a", "b"]


def test_codes_stay_codes_and_an_ambiguous_time_is_refused(store):
    assert list(two_values("5m", "3d").X.x[:2]) == ["5m", "3d"] and two_values("16:9", "4:3").X.x[0] == "16:9"
    with pytest.raises(UserError, match="hours or with minutes"):
        two_values("4:13", "1:02:03")
    data = two_values("4:13", "59:10")
    with pytest.raises(UserError, match="hours or with minutes"):
        CartClassifier().fit(data.X, data.y).predict(pd.DataFrame({"x": ["1:02:03"]}))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_typed_times_and_durations(cli, suffix):
    import openpyxl

    minutes = np.random.default_rng(0).permutation(60)
    frame = pd.DataFrame({"at": [time(13, int(m)) for m in minutes], "took": pd.to_timedelta(minutes * 7 % 60, "h")})
    frame["y"] = np.where((minutes > 20) & (frame.took > "30h"), "late", "early")
    book = openpyxl.Workbook()
    for row in (frame.columns, *frame.itertuples(index=False)):
        book.active.append(list(row))
    book.save("t.xlsx")
    frame.to_parquet("t.parquet")
    text = cli("fit", f"t.{suffix}", "--method", "cart", "--no-validate", "--out", "m.json").out
    assert re.search(r"at <= 13:\d\d:00", text) and re.search(r"took <= 3\d:\d\d:00", text)
    assert (
        cli("predict", "m.json", f"t.{suffix}").out.split()[1:]
        == list(frame.y)
        == list(load_model("m.json").predict(frame))
    )
    assert re.search(
        r"\nat +13:\d\d:00: ", FuzzyRulesClassifier(random_state=0).fit(frame[["at"]], minutes > 20).describe()
    )


def test_only_a_time_of_day_with_no_date_beside_it_is_a_logs_clock(store):
    def read(frame):
        frame.assign(heat=np.random.default_rng(0).random(72), y=list("ab") * 36).to_csv("t.csv", index=False)
        return read_table("t.csv")

    hours = pd.date_range("2024-03-13", periods=72, freq="h")
    clock = pd.DataFrame({"at": hours.strftime("%H:%M")})
    assert list(read(clock).X) == ["heat"] and list(read(clock).times) == list(range(72))
    assert list(read(clock.assign(day=hours.date)).X) == ["at", "heat"]
    race = read(pd.DataFrame({"took": [f"2:{n // 2:02}:{n % 2}5" for n in range(72)]}))
    assert race.times is None and "took" in race.X


def test_sas_dates(store):
    assert list(two_values("16MAR21", "2Jan1999:13:08:05").X.x[:2].astype(str)) == [
        "2021-03-16 00:00:00",
        "1999-01-02 13:08:05",
    ]


@pytest.mark.parametrize(
    ("pattern", "cell", "expected"),
    [
        ("y-M-d H:m:s.S", "2021-3-6 9:5:7.45", "2021-03-06 09:05:07.045"),
        ("EEEE, d MMMM yyyy", "Saturday, 6 March 2021", "2021-03-06"),
        ("EEE MMM dd HH:mm:ss z yyyy", "Sat Mar 06 09:05:07 PST 2021", "2021-03-06 17:05:07"),
        ("yyyy-MM-dd'T'HH:mmz", "2021-03-06T09:05GMT+01:00", "2021-03-06 08:05"),
        ("yyyyMMdd h 'h' a", "20210306 9 h PM", "2021-03-06 21:00"),
    ],
)
def test_javas_date_patterns(pattern, cell, expected):
    assert parse_arff(f'@attribute a date "{pattern}"\n@data\n"{cell}"').frame().a.iloc[0] == pd.Timestamp(expected)
