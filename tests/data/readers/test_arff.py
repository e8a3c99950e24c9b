from datetime import datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import SHARED, needs_shared
from suffrage import UserError, read_table
from suffrage.data.readers.arff import parse_arff

TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from("'\"\\,{}%? \n\t"), max_size=6)
MOMENTS = st.datetimes(datetime(1800, 1, 1), datetime(2200, 1, 1)).map(lambda moment: moment.replace(microsecond=0))


def written(value, quote="'"):
    if value is None or isinstance(value, float):
        return "?" if value is None else repr(value)
    escaped = str(value).translate({ord(c): f"\\{e}" for c, e in zip("\\'\"\n\r", "\\'\"nr", strict=True)})
    return f"{quote}{escaped}{quote}"


@st.composite
def attributes(draw):
    values = draw(st.lists(TEXT, min_size=1, max_size=3, unique=True))
    return draw(
        st.sampled_from(
            [
                ("REAL [0, 1]", st.floats(allow_nan=False, allow_infinity=False)),
                ("string", TEXT),
                ('date "yyyy-MM-dd HH:mm:ss"', MOMENTS),
                (f"{{{', '.join(map(written, values))}}}", st.sampled_from(values)),
            ]
        )
    )


@given(st.data(), st.dictionaries(TEXT, attributes(), min_size=1, max_size=4), st.sampled_from("'\""), st.booleans())
def test_round_trip(data, declared, quote, sparse):
    rows = data.draw(st.lists(st.tuples(*(st.none() | values for _, values in declared.values())), max_size=4))
    lines = [
        "% made up",
        "@RELATION r",
        *(f"@attribute {written(n, quote)}\t{kind}" for n, (kind, _) in declared.items()),
    ]
    lines.append("@data")
    for row in rows:
        cells = [f"{index if sparse else ''} {written(value, quote)}" for index, value in enumerate(row)]
        lines.append(f"{{{','.join(cells)}}} % a remark" if sparse else ",".join(cells))
    frame = parse_arff("\r\n".join(lines)).frame()
    assert list(frame) == list(declared)
    assert [tuple(None if pd.isna(cell) else cell for cell in row) for row in frame.itertuples(index=False)] == rows


def test_a_sparse_row_leaves_out_zeros_and_first_values():
    frame = parse_arff("@attribute a numeric\n@attribute b {no, yes}\n@data\n{}\n{1 yes}").frame()
    assert frame.to_numpy().tolist() == [[0, "no"], [0, "yes"]]


def test_keel_names_its_output(tmp_path):
    header = "@relation r\n@attribute kind {2,4}\n@attribute size integer[1,10]\n@inputs size\n@outputs kind\n@data\n"
    (tmp_path / "t.dat").write_text(header + "2, 5\n4, <null>\n")
    data = read_table(tmp_path / "t.dat")
    assert list(data.y) == ["2", "4"] and list(data.X["size"].fillna(-1)) == [5, -1]


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("@attribute b relational\n@data", "line 2: relational"),
        ("@data\nx,{2}", "line 3: row weights"),
        ("@data\nz", "line 3: 'z' is not a value"),
        ("@data\nx,y", "line 3 has 2 values"),
        ("@data\n{7 x}", "line 3: a sparse row"),
        ("", "no @data"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(rest, cause):
    with pytest.raises(UserError, match=cause):
        parse_arff(f"@attribute a {{x, y}}\n{rest}")


@needs_shared
def test_third_party_files():
    refused = {"scipy_test9": "relational", "weka_weights": "row weights"}
    for path in [*SHARED.glob("**/*.arff"), *SHARED.glob("**/*.dat")]:
        if path.stem in refused:
            with pytest.raises(UserError, match=refused[path.stem]):
                read_table(path)
            continue
        lines = [line.strip().lower() for line in path.read_text(encoding="latin-1").split("\n")]
        rows = [line for line in lines[lines.index("@data") + 1 :] if line and not line.startswith("%")]
        data = read_table(path)
        unlabelled = sum(int(note.split()[2]) for note in data.notes if "no label" in note)
        assert len(data.y) + unlabelled == len(rows), path
