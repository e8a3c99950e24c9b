"""The page about a model, and its form in a real browser."""

import os
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from suffrage import CartClassifier, load_model
from suffrage.data.columns import Column
from suffrage.data.notation import Notation
from suffrage.model.conditions import OneOf, above
from suffrage.model.fuzzy_rules import Ramp
from suffrage.model.histograms import histogram_of
from suffrage.model.outcomes import make_outcome
from suffrage.model.purpose import Purpose
from suffrage.model.rule_list import RuleList
from suffrage.model.scorecard import Scorecard
from suffrage.model.scorecard_lines import Curve, Group, Groups, PointsRule
from suffrage.model.seen import Seen
from suffrage.monitoring.summary import with_seen
from suffrage.public_model import Model
from suffrage.review.page.charts import ramp_chart
from suffrage.review.page.render import model_page
from suffrage.review.page.rules import count_similar_rules

MARKUP = "</script><b id=x>&"
OUTCOMES = (make_outcome(1, np.array([0, 5])), make_outcome(0, np.array([5, 0])))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("SUFFRAGE_NEEDS_BROWSER") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        # One context for all, since each new one starts processes of its own.
        yield launched.new_context(viewport={"width": 390, "height": 800})


def orders(n=400):
    rng = np.random.default_rng(0)
    size, days, hours = rng.uniform(0, 10, n).round(3), rng.integers(0, 300, n), rng.integers(0, 24, n)
    street = rng.choice(["Große Straße", "Old Road", MARKUP], n)
    is_late = (size > 8) | (days > 240) | (hours > 19) | (street == "Große Straße")
    dates = (pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d")
    columns = {f"size {MARKUP}": size, "day": dates, "hour": [f"{hour:02}:30:00" for hour in hours], "street": street}
    return pd.DataFrame(columns | {"state": np.where(is_late, f"late {MARKUP}", "fine")})


def opened(browser, html):
    page = browser.new_page()
    page.goto(html.as_uri())
    return page


def press_keys(field, text):
    """Replace a field's text key by key, since a browser filters keystrokes where `fill` would not."""
    field.press("ControlOrMeta+a")
    field.press("Delete")
    field.press_sequentially(text)


def page_of(browser, folder, model, X, y):
    (html := folder / "model.html").write_text(model_page(model, model.report(pd.DataFrame(X), y)))
    return opened(browser, html)


def type_row(page, row):
    for name, value in row.items():
        field = page.get_by_label(name, exact=True)
        tags = field.evaluate_all("fields => fields.map(field => field.tagName)")
        if tags == ["SELECT"]:
            field.select_option(label={"": "(empty)", "unseen": "(any other)"}.get(value, value))
        elif tags:
            press_keys(field, value)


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
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(html.as_uri())

    assert len(model.used) == 4
    assert page.inner_text("#answer").startswith("Flagged: ")
    expected = zip(model.predict(rows), model.predict_proba(rows), model.reasons(rows).to_numpy(), strict=True)
    for (_, row), (label, shares, reasons) in zip(rows.iterrows(), expected, strict=True):
        type_row(page, row.fillna(""))
        assert page.inner_text("#answer").startswith("Not flagged: " if label == "fine" else "Flagged: ")
        assert page.locator("#reasons li").all_text_contents() == list(filter(None, reasons))
        if "right on" not in (answer := page.inner_text("#answer")):  # which a rule ahead of the points says
            assert float(re.search(r"the risk is ([\d.]+)%", answer)[1]) == pytest.approx(100 * shares[1], abs=0.051)
    type_row(page, {"day": "2024-02-30"})
    assert page.inner_text("#answer") == "No answer. The form cannot read day."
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
    assert working(page).endswith("Probability of fine\t0.0%\nProbability of late\t100.0%")
    type_row(page, {"day": "2024-03-31 12:00"})
    assert page.inner_text("#answer").startswith("fine: rule 1 decides, and ")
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


def test_a_sharp_alarm_shows_one_probability_which_is_the_models(browser, tmp_path):
    outcomes = (make_outcome(1, np.array([5, 15])), make_outcome(0, np.array([98, 2])))
    model = Model((Column("x", "numeric"),), (0, 1), RuleList(((above(0, 5),),), outcomes), purpose=Purpose((1,)))
    page = page_of(browser, tmp_path, model, {"x": range(10)}, [0] * 6 + [1] * 4)
    high, low = model.predict_proba(pd.DataFrame({"x": [6, 5]}))[:, 1]
    type_row(page, {"x": "6"})
    assert page.inner_text("#answer") == f"Flagged: rule 1 decides, and the risk is {high:.1%}"
    type_row(page, {"x": "5"})
    assert page.inner_text("#answer") == f"Not flagged: rule 2 decides, and the risk is {low:.1%}"
    assert "%" not in working(page)


def test_the_deciding_rule_has_its_number_in_the_list_when_rules_are_tried_in_another_order(browser, tmp_path):
    X, y = pd.DataFrame({"x": range(30)}), [0] * 10 + [1] * 10 + [0] * 10
    model = replace(CartClassifier().fit(X, y).model_, purpose=Purpose((1,)), worst_case=(0,))
    assert model.rule_order != sorted(model.rule_order)
    page = page_of(browser, tmp_path, model, X, y)
    for value in (5, 15, 25):
        number = 1 + model.strengths_in(np.array([[value]], dtype=float)).argmax()
        type_row(page, {"x": str(value)})
        assert f"rule {number} decides" in page.inner_text("#answer")
        assert working(page).startswith(f"Rule {number}: ")
        assert page.inner_text(".rules > li.here .number") == f"Rule {number}"


NOTATIONS = {"plain": Notation(), "point": Notation("."), "comma": Notation(","), "mass": Notation(".", "kg")}
NOTATIONS["price"] = Notation(",", "€")


@pytest.fixture(scope="module")
def amounts(browser, tmp_path_factory):
    """A model with a column in each notation, and its page."""
    columns = tuple(Column(name, "numeric", notation=notation) for name, notation in NOTATIONS.items())
    model = Model(columns, (0, 1), RuleList((tuple(above(at, 0.5) for at in range(5)),), OUTCOMES))
    X = pd.DataFrame(dict.fromkeys(NOTATIONS, np.arange(10) * 0.125))
    model = with_seen(model, X.to_numpy(), range(5))
    return model, page_of(browser, tmp_path_factory.mktemp("page"), model, X, [0] * 5 + [1] * 5)


def read_by_form(page, at):
    """Give the number that the model gets from a field, or None if the form gives no answer."""
    if page.inner_text("#answer").startswith("No answer"):
        return None
    return page.evaluate("(at) => decided(form.fields.map(readField)).value(at)", at)


@pytest.mark.parametrize(
    ("name", "text", "number", "note"),
    [
        ("plain", "72.5", 72.5, "Out of range"),
        ("plain", "72,5", 72.5, "Read as 72.5."),
        ("plain", "0.250", 0.25, ""),
        ("plain", "1,250", None, "1,250 may mean 1250 or 1.25, so type one of those."),
        ("plain", "25k", None, "25k is not a number."),
        ("plain", "25 k", None, "Give the number without k."),
        ("plain", "90%", None, "Give the number without %."),
        ("plain", "twelve", None, "twelve is not a number."),
        ("plain", "0x10", None, "0x10 is not a number."),
        ("plain", "1e999", None, "1e999 is too large."),
        ("plain", "N/A", np.nan, "Read as empty. This was never empty"),
        ("point", "1,250", 1250, "Read as 1250. Out of range"),
        ("comma", "1,125", 1.125, ""),
        ("comma", "1.250", 1250, "Read as 1250. Out of range: training had 0 to 1,125."),
        ("mass", "72 kg", 72, "Read as 72."),
        ("mass", "72 lb", None, "Give the number in kg."),
        ("price", "(1.200,50 €)", -1200.5, "Read as -1200,5."),
    ],
)
def test_typed_text_is_read_as_predict_reads_it_or_gets_no_answer(amounts, name, text, number, note):
    (model, page), at = amounts, list(NOTATIONS).index(name)
    page.reload()
    press_keys(field := page.locator(f"#field-{at}"), text)
    assert read_by_form(page, at) == pytest.approx(number, nan_ok=True)
    assert page.inner_text(f"#note-{at}").startswith(note)
    assert bool(page.inner_text(f"#note-{at}")) == bool(note)
    assert field.get_attribute("aria-invalid") == str(number is None).lower()
    if number is not None:
        row = pd.DataFrame([dict.fromkeys(NOTATIONS, 0) | {name: text}])
        assert model.encode(row)[0, at] == pytest.approx(number, nan_ok=True)


def test_the_form_never_reads_another_number_than_predict(amounts, rng):
    model, page = amounts
    page.reload()
    pieces = ["1", "25", "250", "000", "0", "7", ".", ",", ".", ",", " ", "'", "-", "e", " kg", "€", "\N{MINUS SIGN}"]
    texts = ["".join(rng.choice(pieces, rng.integers(1, 5))) for _ in range(60)]
    read = """([at, texts]) => texts.map((value) => readField({ ...form.fields[at], input: { value } }))"""
    n_read = 0
    for at, name in enumerate(NOTATIONS):
        for text, reading in zip(texts, page.evaluate(read, [at, texts]), strict=True):
            if "error" not in reading:
                number = model.encode(pd.DataFrame([dict.fromkeys(NOTATIONS, 0) | {name: text}]))[0, at]
                assert reading["cell"] == (None if np.isnan(number) else number), (name, text)
                n_read += 1
    assert n_read > 80


def test_a_number_that_reads_either_way_gets_no_answer_beside_a_new_decimal_mark(amounts):
    page = amounts[1]
    page.reload()
    type_row(page, {"plain": "1.125", "point": "0.5"})
    assert read_by_form(page, 0) == 1.125
    type_row(page, {"point": "0,5"})
    assert page.inner_text("#answer") == "No answer. The form cannot read plain."


def test_the_made_up_row_is_written_with_each_columns_decimal_mark(amounts):
    page = amounts[1]
    page.reload()
    assert re.fullmatch(r"\d+,\d+", page.input_value("#field-2"))
    assert page.locator(".fields output").all_text_contents() == [""] * 5


def test_neither_the_wheel_nor_an_arrow_key_changes_a_number(amounts):
    page = amounts[1]
    press_keys(field := page.locator("#field-0"), "100")
    field.hover()
    page.mouse.wheel(0, 120)
    field.press("ArrowUp")
    assert field.input_value() == "100"


def test_each_field_keeps_its_own_message(scorecard):
    type_row(scorecard, {f"size {MARKUP}": "big", "hour": "noon", "street": "unseen"})
    size, street, hour = sorted(scorecard.locator(".fields output").all_text_contents(), key=str.lower)
    assert size == "big is not a number."
    assert street == "Falls under “any other”, which gets +0.2 points for late."
    assert hour == "noon must be a time such as 14:30:00."
    assert scorecard.inner_text("#answer") == f"No answer. The form cannot read size {MARKUP} and hour."
    assert scorecard.locator("#reasons li, .here, #x").count() == 0
    type_row(scorecard, {"hour": "12:00.5"})
    assert scorecard.inner_text("#note-2") == "12:00.5 may start with hours or with minutes."
    type_row(scorecard, {"hour": "12:00"})
    assert scorecard.inner_text("#note-0") == size
    assert scorecard.inner_text("#note-2") == ""


def test_an_empty_field_is_marked_only_if_it_earns_points(browser, tmp_path):
    names, knots = ["debt", "age", "rate", "rooms"], ((0.0, -1.0), (9.0, 1.0))
    columns = (*(Column(name, "numeric") for name in names), Column("job", "nominal", ("fixed", "none", "own")))
    lines = (
        Curve(0, knots, missing=0.7),
        Curve(1, knots),
        PointsRule((Ramp(2, 0, 9, 4), above(3, 2)), 1.0),
        Groups(4, (Group((0,), -0.5),), 0.3),
    )
    X = dict.fromkeys(names, range(10)) | {"job": "own"}
    page = page_of(browser, tmp_path, Model(columns, ("bad", "good"), Scorecard(0, 0.0, lines)), X, ["bad", "good"] * 5)
    assert page.locator(".fields output").all_text_contents() == [
        "Empty gets +0.7 points for bad.",
        "",
        "Empty can earn points from rule 3.",
        "",
        "Empty gets +0.3 points for bad.",
    ]
    type_row(page, {"job": "own"})
    assert page.inner_text("#note-4") == "Falls under “any other”, which gets +0.3 points for bad."
    type_row(page, {"job": "fixed"})
    assert page.inner_text("#note-4") == ""


def test_what_matters_most_and_the_rules_come_before_the_long_tables(scorecard):
    assert scorecard.locator("h2").all_text_contents()[:3] == ["Try a row", "What matters most", "The rules"]


def test_a_level_that_no_training_row_had_is_marked(browser, tmp_path):
    X = pd.DataFrame({"grade": pd.Categorical(["low", "high"] * 5, ["low", "middle", "high"], ordered=True)})
    page = page_of(browser, tmp_path, CartClassifier().fit(X, [0, 1] * 5).model_, X, [0, 1] * 5)
    type_row(page, {"grade": "middle"})
    assert page.inner_text("#note-0") == "No training row had this value, so the answer is a guess."
    type_row(page, {"grade": "low"})
    assert page.inner_text("#note-0") == ""


def test_a_time_of_three_parts_gets_no_answer_where_training_may_have_had_minutes(browser, tmp_path):
    X, y = pd.DataFrame({"lap": ["10:00", "42:30"] * 5}), [0, 1] * 5
    model = Model(
        (Column("lap", "time", notation=Notation(time="hh:mm?")),), (0, 1), RuleList(((above(0, 9e4),),), OUTCOMES)
    )
    page = page_of(browser, tmp_path, with_seen(model, model.encode(X), [0]), X, y)
    assert "decides" in page.inner_text("#answer")
    type_row(page, {"lap": "00:42:30"})
    assert page.inner_text("#answer") == "No answer. The form cannot read lap."
    type_row(page, {"lap": "42:30"})
    assert page.inner_text("#answer").startswith("1: rule 1 decides")
