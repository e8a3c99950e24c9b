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
from suffrage.model.conditions import OneOf, above
from suffrage.model.doubts import Seen
from suffrage.model.fuzzy_rules import Ramp
from suffrage.model.histograms import histogram_of
from suffrage.model.model import Model
from suffrage.model.outcomes import make_outcome
from suffrage.model.page.charts import ramp_chart
from suffrage.model.page.render import model_page
from suffrage.model.page.rules import count_similar_rules
from suffrage.model.purpose import Purpose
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


def opened(browser, html):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(html.as_uri())
    return page


def type_row(page, row):
    for name, value in row.items():
        field = page.get_by_label(name, exact=True)
        if field.count() and field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(label={"": "(empty)", "unseen": "(any other)"}.get(value, value))
        elif field.count():
            field.fill(value)


def working(page):
    page.get_by_text("How the answer came about").evaluate("summary => summary.parentNode.open = true")
    return page.inner_text("#working")


FUZZY_RULES = f"""LET 倍 = "size {MARKUP}" * 2
IF day = 2024-03-31 THEN fine
IF 倍 is high (4 -> 18) THEN "late {MARKUP}" +3
IF hour is high (10:00 -> 20:00) AND street = "Old Road" THEN "late {MARKUP}" +2
IF day is early (2024-09-01 -> 2024-02-01) THEN fine +1
ALWAYS fine +1"""


@pytest.mark.parametrize("method", ["rule-list", "fuzzy-rules", "evolved-tree", "written"])
def test_typed_rows_get_the_answers_and_reasons_of_predict(method, browser, cli, tmp_path):
    orders().to_csv(data := tmp_path / "orders.csv", index=False)
    saved, html = tmp_path / "model.json", tmp_path / "model.html"
    (rules := tmp_path / "rules.txt").write_text(FUZZY_RULES)
    how = ["--rules", rules] if method == "written" else ["--method", method, "--no-validate"]
    cli("fit", data, *how, "--positive", f"late {MARKUP}", "--out", saved, "--page", html)
    model, rows = load_model(saved), orders().head(14).astype(str)
    rows.loc[:1, "street"] = ["unseen", MARKUP]
    rows.loc[2, "day"] = "2024-03-31"
    for column in range(4):
        rows.iloc[4 + column, column] = None
    page, requests = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(html.as_uri())

    assert len(model.used) == 4
    assert page.inner_text("#answer").startswith("Flagged: ")
    expected = zip(model.predict(rows), model.predict_proba(rows), model.reasons(rows).to_numpy(), strict=True)
    for (_, row), (label, shares, reasons) in zip(rows.iterrows(), expected, strict=True):
        type_row(page, row.fillna(""))
        assert page.inner_text("#answer").startswith("Not flagged: " if label == "fine" else "Flagged: ")
        assert page.locator("#reasons li").all_text_contents() == list(filter(None, reasons))
        shown = re.findall(r"([\d.]+)%", working(page))[-2:]
        assert list(map(float, shown)) == pytest.approx(100 * shares, abs=0.051)
    type_row(page, {"day": "2024-02-30"})
    assert page.inner_text("#answer").startswith("No answer. day: 2024-02-30 must be a date")
    assert page.inner_text("#note-1").startswith("2024-02-30 must be a date")
    assert "These rows were not held out" in page.inner_text(".verdict")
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
    assert "were not held out" not in page
    assert str(tmp_path) not in page


def test_a_similar_rule_holds_on_much_the_same_rows():
    def model(threshold):
        return Model((Column("x", "numeric"),), (0, 1), RuleList(((above(0, threshold),),), OUTCOMES))

    assert count_similar_rules(model(50), [model(48), model(53), model(90)], pd.DataFrame({"x": range(100)}))[0] == 2


def test_an_outlier_does_not_set_a_histograms_scale():
    column, values = Column("x", "numeric"), np.append(np.arange(1000.0), [1e9, np.nan])
    seen = Seen(0, had_gaps=True, low=0, high=1e9, histogram=histogram_of(values, column))
    assert ramp_chart(Ramp(0, 0, 1000, 0), column, seen).high == 1200


def test_the_page_shows_a_rule_that_decides_ahead_of_the_points(browser, cli, tmp_path):
    orders().replace(f"late {MARKUP}", "late").to_csv(data := tmp_path / "orders.csv", index=False)
    (rules := tmp_path / "rules.txt").write_text(
        "IF day = 2024-03-31 THEN fine\nIF hour is high (10:00 -> 20:00) THEN late +9\nALWAYS fine +1"
    )
    cli("fit", data, "--rules", rules, "--page", html := tmp_path / "model.html")
    type_row(page := opened(browser, html), {"day": "2024-01-05", "hour": "21:00:00"})
    assert page.inner_text("#answer") == "late: its probability is 100.0%"
    type_row(page, {"day": "2024-03-31 12:00"})
    assert page.inner_text("#answer").startswith("fine: the rule that decides ")
    assert page.inner_text("#reasons") == "day is 2024-03-31 12:00:00 (day = 2024-03-31)"
    assert "If day = 2024-03-31" in page.inner_text(".rules > li.here")


def test_a_condition_has_the_wording_of_the_models_text(cli, tmp_path):
    (rules := tmp_path / "rules.txt").write_text("IF petalwidth >= 1.8 THEN Iris-virginica\nELSE Iris-setosa")
    cli("fit", "iris", "--rules", rules, "--page", html := tmp_path / "model.html")
    assert "<b>If</b> petalwidth &gt;= 1.8</p>" in html.read_text()


@pytest.fixture
def scorecard(browser, cli, tmp_path):
    orders().replace(f"late {MARKUP}", "late").to_csv(data := tmp_path / "orders.csv", index=False)
    (rules := tmp_path / "rules.txt").write_text(
        f'POINTS FOR late, starting from -0.5\n"size {MARKUP}"  2: -1  8: +2\n'
        'street  "Old Road": -0.4  any other: +0.2\n'
        'IF street = "Old Road" AND hour is high (10:00 -> 20:00) THEN +1 ELSE -0.1\n'
        "PREDICT late IF ITS PROBABILITY >= 0.091\n"
        "A missing value counts as the worst case in: hour"
    )
    cli("fit", data, "--rules", rules, "--page", html := tmp_path / "model.html")
    type_row(page := opened(browser, html), {f"size {MARKUP}": "6", "street": "Old Road", "hour": "15:00:00"})
    return page


def test_the_page_adds_up_a_scorecards_lines(scorecard):
    assert scorecard.inner_text("#answer") == "Flagged: the risk is 63.4%, and we flag from 9.1%"
    assert f"size {MARKUP}\t+1.00\nstreet\t-0.40\n" in working(scorecard)
    assert "\t+0.45\nstarting points\t-0.50\nTotal points\t+0.55" in working(scorecard)
    assert scorecard.get_by_text("Written by a person").count() == 3
    assert scorecard.locator("#x").count() == 0
    assert scorecard.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_typed_row_is_marked_on_its_curve_and_its_bar(scorecard):
    knots = re.findall(r"([\d.]+),([\d.]+)", scorecard.locator(".line polyline").get_attribute("points"))
    first, last = np.array(knots[1:3], dtype=float)
    dot = [float(scorecard.locator("circle.here").get_attribute(name)) for name in ("cx", "cy")]
    assert dot == pytest.approx(first + (last - first) * 2 / 3, abs=0.2)
    assert "Old Road" in scorecard.inner_text("tr.here")
    type_row(scorecard, {"street": "Große Straße"})
    assert "any other" in scorecard.inner_text("tr.here")


def test_a_doubtful_value_is_pointed_out_beside_its_field(scorecard):
    assert scorecard.locator(".fields output").all_text_contents() == ["", "", ""]
    type_row(scorecard, {f"size {MARKUP}": "60", "hour": ""})
    assert scorecard.inner_text("#note-0") == "Out of range: training had 0.003 to 9.972."
    assert scorecard.inner_text("#note-2") == "Empty counts as the worst case."


def test_the_form_begins_on_a_phones_first_screen_and_the_settings_are_closed(scorecard):
    assert scorecard.evaluate("document.getElementById('row').getBoundingClientRect().top + scrollY") < 800
    assert scorecard.locator("#settings table").is_hidden()


def test_a_required_rule_is_marked_and_claims_no_folds(browser, cli, tmp_path):
    (rules := tmp_path / "rules.txt").write_text("IF sepalwidth > 4.3 THEN Iris-setosa")
    saved, html = tmp_path / "model.json", tmp_path / "model.html"
    cli("fit", "iris", "--method", "rule-list", "--require", rules, "--out", saved, "--page", html)
    required, learnt, *_ = opened(browser, html).locator(".rules > li").all_inner_texts()
    assert "Required by a person" in required
    assert "folds" not in required
    assert "by a person" not in learnt
    assert "of 10 folds" in learnt
    assert load_model(saved).n_required == 1


def test_a_page_needs_only_a_model_and_a_report_and_names_no_idle_category():
    column = Column("customer", "nominal", tuple(f"name{number}" for number in range(60)))
    model = Model((column,), (0, 1), RuleList(((OneOf(0, (7,)),),), OUTCOMES))
    page = model_page(model, model.report(pd.DataFrame({"customer": ["name7", "name8"] * 5}), [1, 0] * 5))
    assert '<option value="7">name7</option>' in page
    assert "name8" not in page


def test_a_model_of_recordings_has_its_rules_and_no_form():
    model = Model((Column("x", "numeric"),), (0, 1), RuleList(((above(0, 5),),), OUTCOMES), recipe={"rate": 8000})
    page = model_page(model, model.report(pd.DataFrame({"x": range(10)}), [0] * 6 + [1] * 4))
    assert "<b>If</b> x &gt; 5</p>" in page
    assert "<form" not in page


def test_a_sharp_alarm_gives_the_risk_among_its_rules_rows(browser, tmp_path):
    outcomes = (make_outcome(1, np.array([17, 3])), make_outcome(0, np.array([98, 2])))
    model = Model((Column("x", "numeric"),), (0, 1), RuleList(((above(0, 5),),), outcomes), purpose=Purpose((1,)))
    report = model.report(pd.DataFrame({"x": range(10)}), [0] * 6 + [1] * 4)
    (html := tmp_path / "model.html").write_text(model_page(model, report))
    type_row(page := opened(browser, html), {"x": "6"})
    assert page.inner_text("#answer") == "Flagged: the risk was 15.0% in the 20 training rows under the same rule"
    type_row(page, {"x": "5"})
    assert page.inner_text("#answer") == "Not flagged: the risk was 2.0% in the 100 training rows under the same rule"
