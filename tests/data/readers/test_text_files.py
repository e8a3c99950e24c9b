"""Text files as this field's tools write them."""

import bz2
import gzip
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from suffrage import CartClassifier, UserError, read_table
from suffrage.data.readers import bulk
from suffrage.data.readers.formats import read_raw

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"heat": RNG.uniform(0, 99, 60).round(1), "oil": RNG.choice(["thin", "very thick"], 60)})
TABLE["state"] = np.where(TABLE.heat > 50, "worn", "fine")
NAMES, BODY = TABLE.to_csv(index=False).split("\n", 1)
TABS = BODY.replace(",", "\t")
R_TEXT = TABLE.set_axis(TABLE.index.map(str)).to_csv(sep=" ", quoting=2, index_label=False)


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="t.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return write_and_read


SAME_TABLE = {
    "spaces.data": TABLE.to_csv(sep=" ", index=False),
    "aligned.data": re.sub("(?m)^|$", "  ", TABLE.to_csv(sep="@", quoting=2, index=False)).replace("@", "   "),
    "windows.data": TABLE.to_csv(sep=" ", index=False).replace(" worn", "  worn ").replace("\n", "\r\n"),
    "tab-runs.txt": TABLE.to_csv(sep="\t", index=False).replace("\tthin", "\t\t\tthin"),
    "r.txt": R_TEXT,
    "r.csv": TABLE.to_csv(index_label=False),
    "quoted.csv": TABLE.to_csv(index=False, quoting=1, quotechar="'"),
    "weka.csv": f"{NAMES}\n{BODY}".replace("very thick", "'very thick'"),
    "twice-quoted.csv": f"{NAMES}\n{BODY}".replace("thin", "\"'thin'\""),
    "t.csv.gz": gzip.compress(f"{NAMES}\n{BODY}".encode()),
    "t.csv.bz2": bz2.compress(f"{NAMES}\n{BODY}".encode()),
    "survey.csv": f"{NAMES}\nOpen-Ended Response,Response,Response\n{BODY}",
    "qualtrics.csv": f"{NAMES}\nHow hot was it?,Which oil?,Is it worn?\n"
    + ",".join(['"{""ImportId"":""QID1""}"'] * 3)
    + f"\n{BODY}",
    "orange.tab": f"heat\toil\tstate\nc\td\td\n\t\tclass\n{TABS}",
    "orange-words.tab": f"heat\toil\tstate\ncontinuous\tdiscrete\tfine worn\n\n{TABS}",
    "orange-first.tab": "state\theat\toil\tguess\nd\tc\td\td\nclass\t\t\tmeta\n"
    + TABLE[["state", "heat", "oil", "state"]].to_csv(sep="\t", index=False, header=False),
    "orange-prefixes.csv": "cD#state,C#heat,oil\n" + TABLE[["state", "heat", "oil"]].to_csv(index=False, header=False),
    "keel.dat": "@attribute heat real\n@attribute oil {thin, very thick}\n@attribute id real\n"
    "@attribute twin {fine, worn}\n@attribute state {fine, worn}\n@inputs heat, oil\n@outputs twin, state\n@data\n"
    + TABLE[["heat", "oil", "heat", "state", "state"]].to_csv(index=False, header=False),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_each_form_gives_the_same_table_and_predictions(read, name, cli):
    data = read(SAME_TABLE[name], name)
    assert data.X.assign(state=data.y).to_dict("list") == TABLE.to_dict("list") and "." not in data.name
    CartClassifier().fit(data.X, data.y).save("m.json")
    assert cli("predict", "m.json", name).out.split()[1:] == list(TABLE.state)


def test_uci_files_with_no_header_and_a_tab_before_the_name(read):
    data = read("".join(f'{18 + n}.0   {n % 3}   {300 + n * n}.5\t"ford, {"ab"[n % 2]}"\n' for n in range(12)))
    assert list(data.X.iloc[1]) == [19, 1, 301.5] and data.y[1] == "ford, b"


def test_numbers_with_spaces_between_tabs_stay_one_cell(read):
    assert read("phone\ty\n555 12 34\ta\n555 56 78\tb\n", header=True).X.phone[0] == "555 12 34"
    assert read("3 6 0\ta\n3 2 1\tb\n" * 3).X.shape == (6, 3)


def test_empty_cells_between_tabs_keep_their_places(read):
    data = read("a\tb\ty\n" + "1.5\t\tp\n\t2.5\tq\n" * 20)
    assert data.X[:2].fillna(0).to_numpy().tolist() == [[1.5, 0], [0, 2.5]]
    assert read("1.5\t\tp\n\t2.5\tq\n" * 20).X[:2].fillna(0).to_numpy().tolist() == [[1.5, 0], [0, 2.5]]


def test_apostrophes_are_no_quotes_but_single_quotes_may_hold_a_comma(read):
    assert list(read("era,y\n'90s,it's\n'80s,o'clock\n", header=True).X.era) == ["'90s", "'80s"]
    assert list(read("x,y\n1,'a, b'\n2,'it''s'\n").y) == ["a, b", "it's"]


def test_a_short_header_over_rows_with_no_names_is_refused(read):
    with pytest.raises(UserError, match="line 2 has 3 values, but line 1 has 2"):
        read(f"heat,oil\n{BODY}", header=True)


def test_a_survey_names_a_questions_boxes_and_a_rare_first_row_is_data(read):
    data = read(
        "Which?,,Again?,Age?\nBus,Car,Response,Response\n" + "Bus,,Yes,old\n,Car,No,young\nBus,Car,No,old\n" * 20
    )
    assert list(data.X) == ["Which?: Bus", "Which?: Car", "Again?"] and len(data.y) == 60
    assert len(read("a,b,y\nrare,u,p\n" + "s,u,p\nt,v,q\n" * 30).y) == 61


def test_oranges_discrete_numbers_are_categories(read):
    assert list(read("n\ty\nd\td\n\tclass\n1\ta\n2\tb\n", "t.tab").X.n) == ["1", "2"]


@pytest.mark.parametrize(
    ("cells", "first"), [(["$170,297", "$99,100"], 170297), (["1,250", "950"], 1250), (["$1.659", "$1.701"], 1.659)]
)
def test_thousands_in_a_comma_separated_file(read, cells, first):
    assert read(f'x,y\n"{cells[0]}",a\n"{cells[1]}",b\n').X.x[0] == first


def test_whole_numbers_past_2_53_stay_apart(read):
    numbers = [2**53, 2**53 + 1] * 5
    frame = pd.DataFrame({"x": numbers, "y": list("ab") * 5})
    arff = "@attribute x integer\n@attribute y {a,b}\n@data\n" + frame.to_csv(index=False, header=False)
    for data in (read(frame.to_csv(index=False)), read(frame.to_parquet(), "t.parquet"), read(arff, "t.arff")):
        assert "2^53" in data.notes[0] and CartClassifier().fit(data.X, data.y).score(data.X, data.y) == 1
    assert CartClassifier().fit(frame[["x"]], frame.y).score(frame[["x"]], frame.y) == 1
    assert read("x,y\n1700000000000000001,a\n1700000005000000001,b\n").X.x.dtype == float


def test_libsvm_is_named(read):
    with pytest.raises(UserError, match="libsvm"):
        read("+1 1:0.5 7:1\n-1 2:1e-3\n")


def test_a_hint_can_be_pasted(cli):
    TABLE.assign(**{"Bob's ID": [f"n{n}" for n in range(60)]}).to_csv("t.csv", index=False)
    fit = ("fit", "t.csv", "--target", "state", "--method", "cart", "--no-validate")
    again = cli(*fit, *shlex.split(re.search("(--keep .*) keeps it", cli(*fit).err)[1]))
    assert again.status == 0 and "left out" not in again.err


def test_predictions_line_up_with_the_input(cli):
    CartClassifier().fit(TABLE[["heat"]], TABLE.state).save("m.json")
    Path("t.csv").write_text("id,heat\n,\n007,90\n\n,\n008,1\n,\n")
    lines = cli("predict", "m.json", "t.csv", "--keep", "id").out.splitlines()[1:]
    assert [line.split(",")[0] for line in lines] == ["", "007", "", "008", ""] and lines[1::2] == [
        "007,worn",
        "008,fine",
    ]


def test_a_lone_column_is_not_parted_at_its_spaces(cli):
    CartClassifier().fit(pd.DataFrame({"oil type": ["very thin", "very thick"]}), ["a", "b"]).save("m.json")
    Path("t.csv").write_text("oil type\nvery thick\nvery thin\n")
    assert cli("predict", "m.json", "t.csv").out.split()[1:] == ["b", "a"]


ODD = ["1", "+2", "-0.5", ".5", "5.", "1e3", "0", "", "?", "NA", " 7", "none", "inf", "1.234", '"1,5"', "x", '"a""b"']
ODD += ['"open', '"two\nlines"', ' "late"', "'single'", "9007199254740993", "1,", "\n", "é\u00a0"]


def outcome(path, **options):
    try:
        data = read_table(path, **options)
        return data.X.assign(y=data.y).to_csv(), list(data.X.dtypes)
    except UserError as error:
        return str(error)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(ODD), st.sampled_from(ODD), st.sampled_from("ab")), min_size=1, max_size=2))
def test_reading_in_bulk_agrees_with_the_general_reader(tmp_path, monkeypatch, rows):
    (path := tmp_path / "t.csv").write_text(f"{NAMES}\n{BODY}" + "".join(",".join(row) + "\n" for row in rows))
    monkeypatch.setattr(bulk, "HEAD_CHARACTERS", 10**6)
    general = outcome(path)
    monkeypatch.setattr(bulk, "HEAD_CHARACTERS", 0)
    assert outcome(path) == general


@pytest.mark.parametrize("name", [name for name in SAME_TABLE if name not in ("keel.dat", "tab-runs.txt")])
def test_each_regular_form_is_read_in_bulk(read, name, monkeypatch, tmp_path):
    monkeypatch.setattr(bulk, "HEAD_CHARACTERS", 0)
    data = read(SAME_TABLE[name], name)
    assert data.X.assign(state=data.y).to_dict("list") == TABLE.to_dict("list")
    assert read_raw(tmp_path / name, as_text=()).frame().heat.dtype == float


def test_what_bulk_reading_must_leave_as_it_is(read, monkeypatch):
    monkeypatch.setattr(bulk, "HEAD_CHARACTERS", 0)
    assert len(read("shop,x,y\n" + "u,1,p\nv,2,q\n" * 30 + "Total,90,-\n").y) == 60
    assert list(read("a,b,y\n" + "01,2.50,1\n02,3.10,2\n" * 30, categorical=["B"]).X.iloc[0]) == ["01", "2.50"]
    assert len(read(("a,y\n" + "u,p\nv,q\n" * 30) * 2).y) == 120


def test_a_rare_first_row_is_never_taken_for_a_header(read, cli):
    data = read("site,shift,y\nsouth,night,bad\n" + "north,day,ok\nnorth,late,fine\n" * 40)
    CartClassifier().fit(data.X, data.y).save("m.json")
    assert len(data.y) == 81 and cli("predict", "m.json", "t.txt").out.split()[1:] == list(data.y)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Age,Sales,,,Happy?\nOpen-Ended Response,2019,2020,2021,Response\n", ["Age", "Sales: 2019"]),
        ("Q1,Q2,Q3,Q4,Q5\nAge,Sales,Costs,Staff,Mood\n" + '"{""ImportId"":""a""}",' * 4 + "x\n", ["Q1", "Q2"]),
    ],
)
def test_a_survey_reads_alike_however_few_answered(read, cli, header, names):
    data = read(header + "young,1,2,3,yes\nold,4,5,6,no\n" * 20)
    CartClassifier().fit(data.X, data.y).save("m.json")
    Path("one.csv").write_text(header + "old,4,5,6,no\n")
    assert list(data.X)[:2] == names and cli("predict", "m.json", "one.csv").out.split()[1:] == ["no"]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("x,n,y\n'men\\'s, big',1,a\nb,2,b\n", "men's, big"),
        ("x n y\n'green one' 1 'a'\n'b' 2 'b'\n", "green one"),
        ('"x" "y"\n"1" "3\\" pipe" "a"\n"2" "b" "b"\n', '3" pipe'),
        ('x,n,y\n"C:\\",1,a\n"D:\\",2,b\n', "C:\\"),
        ("x n y\n3,5 0,25 a\n2,5 1 b\n", 3.5),
        ("y,x,name\na b,continuous,string\nclass,,meta\na,3.5,p\nb,1,q\n", 3.5),
        ("x\tc#y\tm#name\n3.5\ta\tp\n1\tb\tq\n", 3.5),
        ('"x","y"\n3.5,"a"\n2,"b"\n1,NA\n', 3.5),
    ],
)
def test_more_of_what_r_weka_and_orange_write(read, text, cell):
    data = read(text)
    assert data.X.x[0] == cell and list(data.y) == ["a", "b"]


def test_na_among_numbers_is_no_label(read):
    assert list(read("x,y\n1,0\n2,NA\n3,1\n").y) == ["0", "1"]
