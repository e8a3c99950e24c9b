"""The same rows read the same in a large file as in a small one."""

from unittest.mock import patch

import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st

from suffrage import UserError, read_table
from suffrage.data.notation import notations_of
from suffrage.data.readers import bulk

EARLY = [["10115", "20095"], ["1", "2", "NA"], [f"{n * 7 % 13}.125" for n in range(13)], ["u", "v"], ["", "3"]]
LATE = ["01067", "00.5", "-01", "0", "NA", "null", "NaN", "NAN", "-nan", "none", "inf", "~", "-", "", "?", " 7", "+2"]
LATE += ["1e3", "1e999", "0x1", "5%", '"1,5"', "2024-03-01", "9007199254740993", "word"]
ROWS = st.tuples(st.sampled_from(LATE), st.sampled_from(LATE), st.just("p")) | st.sampled_from(
    [("", "", ""), ("a", "b", "y"), ("1", "2", "NA")]
)


def outcome(path, head_characters):
    with patch.object(bulk, "HEAD_CHARACTERS", head_characters):
        try:
            data = read_table(path)
        except UserError as error:
            return str(error)
    return data.X.assign(y=data.y).to_csv(), list(data.X.dtypes), notations_of(data.X), data.notes


@settings(max_examples=80, derandomize=True)
@given(
    st.sampled_from(["a,b,y", "C#a,b,cD#y"]), st.sampled_from(EARLY), st.sampled_from(EARLY), st.lists(ROWS, max_size=3)
)
@example("a,b,y", EARLY[0], EARLY[0], [("01067", "NA", "p")])
@example("a,b,y", EARLY[1], EARLY[2], [("null", "NAN", "p")])
def test_the_two_readers_agree(tmp_path_factory, header, first, second, late):
    early = [(first[n % len(first)], second[n % len(second)], "pq"[n % 2]) for n in range(40)]
    path = tmp_path_factory.getbasetemp() / "two-readers.csv"
    path.write_text("\n".join([header, *map(",".join, early + late), ""]))
    assert outcome(path, 0) == outcome(path, 10**6)


def test_late_postcodes_are_categories(tmp_path, rng):
    codes = [*rng.choice(["10115", "20095", "80331"], 19_500), *["01067"] * 500]
    frame = pd.DataFrame(
        {"post": codes, "heat": rng.normal(50, 9, 20_000).round(4), "y": rng.choice(["a", "b"], 20_000)}
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    X = read_table(tmp_path / "t.csv", time="none").X
    assert list(X.post) == codes
    assert list(X.heat) == list(frame.heat)
