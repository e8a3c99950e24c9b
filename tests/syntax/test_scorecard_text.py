"""A scorecard's text reads back, and can be edited and required."""

import numpy as np
import pandas as pd
import pytest
from scorecards import random_model, table

from suffrage import UserError, WrittenRulesClassifier
from suffrage.model.conditions import above
from suffrage.model.scorecard_lines import Curve, Group, PointsRule
from suffrage.model.wrapping import wrapped
from suffrage.syntax.rules import has_fuzzy_rules, written_rules

X, Y = table()
TEXT = """\
POINTS FOR bad, starting from -1.3
income   10: +1.6   160: -0.6   exactly 9999: +0.3   missing: +1.5
job      "part time": +1.0   fixed, "x, y": +0.2   any other: -0.2
opened   2024-01-10: -0.5   2024-03-01 12:30:00: 0
IF owner = 1 AND income is low (35 -> 20) THEN +2.4 ELSE -0.1"""


def written(text, X=X, y=Y, **options):
    return WrittenRulesClassifier(text, **options).fit(X, y).model_


def line_of(text):
    return written(f"POINTS FOR bad\n{text}").structure.lines[0]


def test_a_scorecard_prints_as_it_is_written():
    assert written(TEXT).describe().splitlines() == [
        *f"{TEXT}  [support 12]".splitlines(),
        "Points are log odds. They run straight between values, and are flat beyond. "
        "A missing value gets 0 unless stated.",
        "A condition holds from 0 at its first number to 1 at its second. AND multiplies.",
        f"After IF, a missing value counts as: income {X.income.quantile(0.5, 'lower'):g}",
    ]


@pytest.mark.parametrize("seed", range(24))
def test_the_printed_text_gives_the_same_model(seed):
    model, X, y = random_model(seed)
    gaps = table(seed + 1, gaps=0.3)[0]
    for text in (model.describe(), wrapped(model.describe())):
        again = written(text, X, y)
        assert again.describe() == model.describe()
        assert np.array_equal(again.probabilities_in(again.encode(gaps)), model.probabilities_in(model.encode(gaps)))
        assert list(again.predict(X)) == list(model.predict(X))


@pytest.mark.parametrize("seed", range(12))
def test_deleting_the_legends_changes_nothing(seed):
    model, X, y = random_model(seed)
    lines = model.describe().splitlines()
    bare = [line for line in lines if not line.startswith(("Points are log", "A condition holds", "In a column of 0"))]
    assert len(bare) < len(lines)
    assert written("\n".join(bare), X, y).describe() == model.describe()


@pytest.mark.parametrize("seed", range(6))
def test_a_columns_line_fits_a_narrow_pane(seed):
    assert all(len(line) <= 80 for line in random_model(seed)[0].describe().splitlines() if ": +" in line)


@pytest.mark.parametrize(
    "edits",
    [
        {"   ": " "},
        {"   ": "\t"},
        {"   ": "\u00a0 "},
        {"6   ": "6, ", "0   ": "0; "},
        {": ": " : "},
        {": +": ":+", ": -": ":-"},
        {"+": ""},
        {" -0": " \N{EN DASH} 0", "-1.3": "\N{MINUS SIGN}1.3", "->": "→"},
        {'"part time"': "“part time”", '"x, y"': "'x, y'"},
        {'"part time"': "Part Time", "income   ": "Income: "},
        {"10: +1.6   160: -0.6": "160: -0.6   10: +1.6"},
        {"\n": "\n    "},
        {"\njob": "\n job"},
        {"\n": "  # checked\r\n\r\n"},
        {"   160": "\n  160", "fixed, ": "fixed,\n", "   any": "\n\tany", " ELSE": "\nELSE"},
        {"income   ": "income\n   "},
        {"POINTS FOR bad, starting from -1.3": "Points for Status = bad starting at -1.3:"},
        {"POINTS FOR bad, starting from -1.3": "POINTS FOR bad\nALWAYS good +1.3"},
    ],
)
def test_the_way_it_is_typed_changes_nothing(edits):
    text = TEXT
    for old, new in edits.items():
        text = text.replace(old, new)
    assert written(text) == written(TEXT)


def test_a_deleted_line_takes_only_its_own_points():
    whole = written(TEXT)
    lines = whole.describe().splitlines()
    shorter = written("\n".join(lines[:2] + lines[3:])).structure
    assert shorter.lines == whole.structure.lines[:1] + whole.structure.lines[2:]


def test_a_category_called_missing_is_not_a_gap():
    at = written(TEXT).columns[1].values.index("missing")
    assert line_of('job "missing": +1  missing: -1').groups == (Group((at,), 1.0), Group((), -1.0, missing=True))


def test_a_category_may_hold_a_colon():
    assert line_of("job 10:30: +1") == line_of('job "10:30": +1')


def test_braces_round_the_first_categories_change_nothing():
    assert line_of("job {fixed, part time}: +1") == line_of("job fixed, part time: +1")


def test_among_numbers_a_colon_is_never_a_times():
    assert line_of("income 20:10 60:12.5") == Curve(0, ((20.0, 10.0), (60.0, 12.5)))


def test_a_category_may_open_with_an_apostrophe():
    decades = pd.DataFrame({"built": ["'90s", "new"] * 2})
    assert written("POINTS FOR bad\nbuilt '90s: +1", decades, ["bad", "good"] * 2).structure.lines[0].groups[
        0
    ].values == (0,)


def test_a_name_of_several_words_needs_no_quotes():
    assert line_of("rate: net %  0: +1  2: -1") == Curve(2, ((0.0, 1.0), (2.0, -1.0)))


@pytest.mark.parametrize("text", ["any value: -0.1   missing: +1.5", "exactly 9999: +1.0   any other value: -0.1"])
def test_a_flat_curve_prints_no_knot(text):
    assert written(f"POINTS FOR bad\nincome {text}").describe().splitlines()[1] == f"income   {text}"


def test_times_keep_their_colons():
    times = pd.DataFrame({"start": pd.to_timedelta([8, 13.5, 17, 9], unit="h")})
    model = written("POINTS FOR bad\nstart 13:30:+1 08:00: 0", times, ["bad", "good"] * 2)
    assert model.structure.lines[0].knots == ((8 * 3600, 0.0), (13.5 * 3600, 1.0))
    assert written(model.describe(), times, ["bad", "good"] * 2) == model


def test_a_formula_may_have_a_curve():
    model = written("LET both = income + owner\nPOINTS FOR bad\nboth 0: -1  100: +1")
    assert model.structure.scores(model.encode(X.head(1).assign(income=74, owner=1)))[0, 0] == 0.5
    assert written(model.describe()) == model


def test_points_for_the_other_class_count_against():
    assert line_of("IF income > 5 THEN good +2") == PointsRule((above(0, 5),), -2.0)


def test_a_heading_alone_is_a_scorecard():
    assert set(written("POINTS FOR good, starting from +0.4").predict(X)) == {"good"}


def test_points_for_one_of_many_classes_set_it_against_the_rest():
    model = written("POINTS FOR b\nincome 0: -1  100: +1", y=np.resize(list("abc"), len(X)))
    assert set(model.classes) == {"b", "not b"}


def test_without_a_heading_signed_classes_stay_classes():
    model = written("IF income > 5 THEN -1\nELSE +1", y=np.resize(["-1", "+1"], len(X)))
    assert model.predict(X.head(1).assign(income=9)).tolist() == ["-1"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("income   ", "incme   ", "line 2: unknown column 'incme'. Did you mean 'income'"),
        ("fixed", "fixd", "line 3: unknown value of job 'fixd'. Did you mean 'fixed'"),
        ("FOR bad", "FOR bda", "line 1: unknown class 'bda'"),
        ("160:", "10:", "line 2: 10 has points twice"),
        ("fixed", "part time", "line 3: 'part time' has points twice"),
        ("160:", "high:", "line 2: column 'income' needs a number, not 'high'"),
        ("missing: +1.5", "missing", "line 2: 'missing' needs a colon and then its points"),
        ("160: -0.6", "160 -0.6", "line 2: column 'income' needs a number"),
        ("+1.6", "+1,6", "line 2: write points with a decimal point"),
        ("+2.4", "+2,4", "line 5: write points with a decimal point"),
        ("+1.6", "+1e999", "line 2: .* is too large"),
        ("missing", "any other", "line 2: a curve covers every value"),
        ("   160", "\n160", "line 3: start the line with a column's name, or indent it"),
        ("\nopened", "\nowner\nopened", "line 4: column 'owner' needs values and points"),
        ("from -1.3", "from", "line 1: it ends early; write it like this: POINTS FOR"),
        ("\njob", "\nPOINTS FOR good\njob", "line 3: POINTS FOR may be given once"),
        ("\nIF", "\nELSE IF", "line 5: the points of all lines add up"),
        ("\nIF", "\nIF owner = 0 THEN good\nIF", "line 5: a rule without points decides, so move it above"),
        ("POINTS FOR bad, starting from -1.3\n", "", "line 1: say which class these points are for"),
    ],
)
def test_a_mistake_gets_its_line_and_its_cause(old, new, message):
    with pytest.raises(UserError, match=message):
        written(TEXT.replace(old, new, 1))


@pytest.mark.parametrize("points", ["+2", "+2 ELSE -0.1"])
def test_a_rules_points_need_a_heading(points):
    with pytest.raises(UserError, match="say which class these points are for"):
        written(f"IF income > 5 THEN {points}")


def test_a_class_that_could_be_points_is_refused():
    with pytest.raises(UserError, match="could be a class or points"):
        written("POINTS FOR 1\nIF income > 5 THEN 1", y=np.resize([0, 1], len(X)))


def test_required_lines_are_scored_and_other_rules_keep_their_meaning():
    model = written(TEXT)
    text = f"IF owner = 0 THEN good\n{TEXT}\nIF income > 5 THEN good +2\nIF income is high (1 -> 2) THEN bad"
    rules = written_rules(text, model.columns, model.classes, model.encode(X)).rules
    assert [rule.scored for rule in rules] == [None, *model.structure.lines, None, None]
    assert [rule.label for rule in rules] == [1, 0, 0, 0, 0, 1, 0]
    assert [rule.decides for rule in rules] == [True] + [False] * 6
    assert [rule.is_fuzzy for rule in rules] == [False] + [True] * 6
    assert has_fuzzy_rules(TEXT, model.classes)
