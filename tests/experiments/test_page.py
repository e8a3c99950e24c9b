"""The page about a model, and its form in a real browser."""

import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from suffrage import load_model
from suffrage.data.columns import Column
from suffrage.experiments.page.figures import CalibrationBin, Decisions, calibration, decisions
from suffrage.experiments.page.rules import count_similar_rules, ramp_chart
from suffrage.model.conditions import OneOf, above
from suffrage.model.fuzzy_rules import Ramp
from suffrage.model.model import Model
from suffrage.model.outcomes import make_outcome
from suffrage.model.rule_list import RuleList

MARKUP = "</script><b id=x>&"
OUTCOMES = (make_outcome(1, np.array([0, 5])), make_outcome(0, np.array([5, 0])))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("SUFFRAGE_NEEDS_BROWSER") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


def orders(n=400):
    rng = np.random.default_rng(0)
    size, days, hours = rng.uniform(0, 10, n).round(3), rng.integers(0, 300, n), rng.integers(0, 24, n)
    street = rng.choice(["Große Straße", "Old Road", MARKUP], n)
    is_late = (size > 8) | (days > 240) | (hours > 19) | (street == "Große Straße")
    dates = (pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d")
    columns = {f"size {MARKUP}": size, "day": dates, "hour": [f"{hour:02}:30:00" for hour in hours], "street": street}
    return pd.DataFrame(columns | {"state": np.where(is_late, f"late {MARKUP}", "fine")})


@pytest.mark.parametrize("method", ["rule-list", "fuzzy-rules", "evolved-tree"])
def test_typed_rows_get_the_answers_of_predict(method, browser, cli, tmp_path):
    orders().to_csv(data := tmp_path / "orders.csv", index=False)
    saved, html = tmp_path / "model.json", tmp_path / "model.html"
    cli(
        "fit", data, "--method", method, "--positive", f"late {MARKUP}", "--no-validate", "--out", saved, "--page", html
    )
    model, rows = load_model(saved), orders().head(14).astype(str)
    rows.loc[:3, "street"] = [" GROSSE_strasse. ", "old  road", "unseen", MARKUP]
    for column in range(4):
        rows.iloc[4 + column, column] = None
    page, requests = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(html.as_uri())

    assert len(model.used) == 4
    for (_, row), label, shares in zip(rows.iterrows(), model.predict(rows), model.predict_proba(rows), strict=True):
        for field, value in zip(page.locator("#row input").all(), row.fillna(""), strict=False):
            field.fill(value)
        assert page.inner_text("#answer") == f"Prediction: {label}"
        shown = re.findall(r"([\d.]+)%", page.inner_text("#working"))[-2:]
        assert list(map(float, shown)) == pytest.approx(100 * shares, abs=0.051)
    page.get_by_label("day").fill("2024-02-30")
    assert page.inner_text("#answer").startswith("No prediction. day: 2024-02-30 must be a date")
    assert "Nothing was held out" in page.inner_text("body")
    assert page.locator("#x").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert requests == [html.as_uri()]


@pytest.mark.parametrize("typed", ["ΟΔΌΣ", "οδόσ", "ISI", "\u0131s\u0131", "straẞe", "", None])
def test_javascript_folds_case_as_the_model_does(typed, browser):
    column = Column("word", "nominal", ("Straße", "other", "\u0131s\u0131", "οδός"))
    model = Model((column,), (0, 1), RuleList(((OneOf(0, (0, 2, 3)),),), OUTCOMES))
    predict = f"(word) => {{ {model.export('javascript')}\nreturn model.predict({{word}}); }}"
    assert browser.new_page().evaluate(predict, typed) == model.predict(pd.DataFrame({"word": [typed]}))[0]


def test_fit_logs_the_page_and_records_provenance(cli, store, tmp_path):
    cli("fit", "iris", "--seed", "3", "--out", tmp_path / "model.json")
    provenance, page = load_model(tmp_path / "model.json").provenance, next(tmp_path.rglob("model.html")).read_text()

    assert provenance["method"] == "rule-list"
    assert provenance["seed"] == 3
    assert provenance["data_digest"] in page
    assert "A similar rule was found in 10 of 10 folds" in page
    assert "Nothing was held out" not in page
    assert str(tmp_path) not in page


def test_a_similar_rule_holds_on_much_the_same_rows():
    def model(threshold):
        return Model((Column("x", "numeric"),), (0, 1), RuleList(((above(0, threshold),),), OUTCOMES))

    assert count_similar_rules(model(50), [model(48), model(53), model(90)], pd.DataFrame({"x": range(100)}))[0] == 2


def test_an_outlier_does_not_set_a_histograms_scale():
    chart = ramp_chart(Ramp(0, 0, 1000, 0), Column("x", "numeric"), np.append(np.arange(1000.0), [1e9, np.nan]))
    assert (chart.start, chart.end) == pytest.approx((1 / 22, 21 / 22))


def test_calibration_and_decisions_count_rows():
    shares, came_true = np.array([0.25, 0.25, 1.0]), np.array([True, False, True])
    assert calibration(shares, came_true) == [CalibrationBin(2, 0.25, 0.5), CalibrationBin(1, 1.0, 1.0)]
    assert decisions(0.5, shares >= 0.5, came_true) == Decisions(0.5, 1 / 3, caught=1, missed=1, false_alarms=0)


def test_the_page_shows_a_rule_that_decides_ahead_of_the_points(browser, cli, tmp_path):
    orders().replace(f"late {MARKUP}", "late").to_csv(data := tmp_path / "orders.csv", index=False)
    (rules := tmp_path / "rules.txt").write_text(
        "IF day = 2024-03-31 THEN fine\nIF hour is high (10:00 -> 20:00) THEN late +9\nALWAYS fine +1"
    )
    cli("fit", data, "--rules", rules, "--page", html := tmp_path / "model.html")
    page = browser.new_page()
    page.goto(html.as_uri())
    page.get_by_label("hour").fill("21:00:00")
    assert page.inner_text("#answer") == "Prediction: late"
    assert "Rule 2\t100.0%" in page.inner_text("#working")
    page.get_by_label("day").fill("2024-03-31 12:00")
    assert page.inner_text("#answer") == "Prediction: fine"
    assert "Rule 1 decides. If day = 2024-03-31 then" in page.inner_text("#working")


def test_a_condition_has_the_wording_of_the_models_text(cli, tmp_path):
    (rules := tmp_path / "rules.txt").write_text("IF petalwidth >= 1.8 THEN Iris-virginica\nELSE Iris-setosa")
    cli("fit", "iris", "--rules", rules, "--page", html := tmp_path / "model.html")
    assert "<b>If</b> petalwidth &gt;= 1.8</p>" in html.read_text()


def test_the_page_adds_up_a_scorecards_lines(browser, cli, tmp_path):
    orders().replace(f"late {MARKUP}", "late").to_csv(data := tmp_path / "orders.csv", index=False)
    (rules := tmp_path / "rules.txt").write_text(
        f'POINTS FOR late, starting from -0.5\n"size {MARKUP}"  2: -1  8: +2\n'
        'street  "Old Road": -0.4  any other: +0.2\n'
        'IF street = "Old Road" AND hour is high (10:00 -> 20:00) THEN +1 ELSE -0.1'
    )
    cli("fit", data, "--rules", rules, "--page", html := tmp_path / "model.html")
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(html.as_uri())
    for name, value in {"size": "6", "street": "Old Road", "hour": "15:00:00"}.items():
        page.get_by_label(name).fill(value)
    working = page.inner_text("#working")
    assert f"size {MARKUP}\t+1.00\nstreet\t-0.40\nLine 3\t+0.45\nStarting points\t-0.50\nTotal points\t+0.55" in working
    assert page.inner_text("#answer") == "Prediction: late"
    assert page.locator("#x").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
