"""New rows are read as training's were, whatever other rows they come with."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from faults_columns import jobs

from suffrage import RuleListClassifier, read_table
from suffrage.applying.predict import read_for
from suffrage.data.columns import Column, encode
from suffrage.data.new_rows import read_new_rows, read_test_table
from suffrage.data.notation import Notation
from suffrage.data.readers.cells import Conventions
from suffrage.errors import UserError
from suffrage.model.encoding import encode_like

GAPS = ["", "?", "NA", "NULL", r"\N"]
# For each column: cells as training wrote them, and then cells from a file that was saved in another way.
CELLS = {
    Column("job", "nominal", ("clerk", "smith")): (["clerk", "Smith", "CLERK.", "baker", "7"], []),
    Column("area", "nominal", ("EU", "NA")): (["EU", "NA", "eu"], []),
    Column("grade", "nominal", ("01", "2.5"), ordered=True): (["01", "1", "1.0", "2.50", "2.5"], []),
    Column("plain", "numeric"): (["1.234", "2.5", "7", "007", "1e3", "true", "n/a"], ["2,5", "1.234,5"]),
    Column("comma", "numeric", notation=Notation(",")): (["1,234", "1.234", "2,5", "12"], ["2.5"]),
    Column("mass", "numeric", notation=Notation(".", "kg")): (["5 kg", "1,250 kg", "7", "(3)"], ["2,5 kg"]),
    Column("day", "date", notation=Notation(date_order="dmy")): (["01/02/2024", "25/03/24", "2024-05-06"], ["3/25/24"]),
    Column("lap", "time", notation=Notation(time="units")): (["1h 30m", "5m", "30:15"], ["1:23.4", "01:02:03"]),
}


def matrix_from_file(rows, columns, path, separator):
    rows.to_csv(path, sep=separator, index=False)
    return encode(read_new_rows(path, columns, Conventions()).X, columns)


def matrix_from_frame(rows, columns, path, separator):
    return encode_like(rows, columns, True, "the model")


@pytest.mark.parametrize("read", [matrix_from_file, matrix_from_frame])
@pytest.mark.parametrize("seed", range(9))
def test_a_row_is_read_the_same_alone_as_in_any_batch(read, seed, tmp_path):
    """Only a batch that mixes two ways of writing may be refused. Equal matrices get equal answers from any model."""
    rng, is_mixed = np.random.default_rng(seed), seed % 3 == 0
    columns = tuple(list(CELLS)[at] for at in rng.permutation(len(CELLS))[:4])
    choices = {column.name: CELLS[column][0] * 3 + CELLS[column][1] * 3 * is_mixed + GAPS for column in columns}
    rows = pd.DataFrame({name: rng.choice(cells, 5) for name, cells in choices.items()})
    layout = columns, tmp_path / "new.csv", rng.choice([",", "\t"])
    alone, n_compared = cache(lambda at: read(rows.iloc[[at]], *layout)[0]), 0
    for batch in ([0, 1], [2, 3], [4, 0], [3, 1, 4, 2, 0]):
        try:
            together = read(rows.iloc[batch], *layout)
        except UserError:
            assert is_mixed
            continue
        np.testing.assert_array_equal(together, list(map(alone, batch)))
        n_compared += 1
    assert n_compared


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("plain", ["1.234", "2,5"], "--decimal"),
        ("comma", ["1.234", "2.5"], "--decimal"),
        ("day", ["01/02/2024", "3/25/24"], "--date-order"),
        ("lap", ["30:15", "1:23.4"], "hours or with minutes"),
    ],
)
def test_another_row_never_changes_what_a_cell_means(name, cells, message):
    columns = tuple(column for column in CELLS if column.name == name)
    assert not np.isnan(encode(pd.DataFrame({name: cells[1:]}), columns)).any()
    with pytest.raises(UserError, match=message):
        encode(pd.DataFrame({name: cells}), columns)


def test_a_number_among_texts_keeps_its_value():
    column = Column("x", "numeric", notation=Notation(","))
    assert encode(pd.DataFrame({"x": [1.234, "2,5", None]}), (column,))[:2, 0].tolist() == [1.234, 2.5]


def test_a_mark_for_a_gap_needs_no_other_row_to_show_it(cli):
    jobs().to_csv("t.csv", index=False, na_rep="NA")
    cli("fit", "t.csv", "--no-validate", "--out", "m.json")
    for others in ("", "clerk,NA\nsmith,3\n"):
        Path("new.csv").write_text(f"job,spend\nNA,50\n{others}")
        assert cli("predict", "m.json", "new.csv").out.split()[1] == "call"


def test_one_message_names_every_column_with_a_stray_word(tmp_path):
    codes = [*map(str, range(100, 199)), "V57"]
    table = pd.DataFrame({"a": codes, "b": range(100), "c": np.roll(codes, 50), "y": ["p", "q"] * 50})
    table.to_csv(path := tmp_path / "t.csv", index=False)
    with pytest.raises(UserError, match=r"column 'a' .* column 'c' .* --categorical a --categorical c$"):
        read_table(path)


@pytest.fixture(scope="module")
def numbered():
    X = pd.DataFrame(np.random.default_rng(0).random((200, 2)).round(2), columns=[7, 3])
    return X, (y := X[7] > 0.5), RuleListClassifier(random_state=0).fit(X, y)


def test_numbered_columns_are_matched_by_number(numbered):
    X, y, model = numbered
    assert model.score(X[[3, 7]], y) == 1
    assert model.score(X[[3, 7]].rename(columns=str), y) == 1
    assert model.score(X.to_numpy(), y) == 1


@pytest.mark.parametrize("labels", [[0, 1], [3, 8], ["a", "b"]])
def test_other_labels_are_refused(numbered, labels):
    X, _, model = numbered
    with pytest.raises(UserError, match="x7"):
        model.predict(X.set_axis(labels, axis=1))


def test_the_numbers_of_an_array_are_its_positions(numbered):
    X, y, _ = numbered
    model = RuleListClassifier(random_state=0).fit(X.to_numpy(), y)
    assert model.score(pd.DataFrame(X.to_numpy())[[1, 0]], y) == 1
    assert model.score(X.set_axis(["a", "b"], axis=1), y) == 1


def test_numbers_do_not_stand_in_for_names(numbered):
    X, y, _ = numbered
    with pytest.raises(UserError, match="numbered 7, 3"):
        RuleListClassifier(random_state=0).fit(X.set_axis(["a", "b"], axis=1), y).predict(X)


def test_a_file_with_numbers_for_a_header_is_matched_by_them(numbered, tmp_path):
    X, y, model = numbered
    X[[3, 7]].to_csv(path := tmp_path / "new.csv", index=False)
    assert model.score(read_for(model.model_, str(path), Conventions()).X, y) == 1


@pytest.mark.parametrize("is_file", [True, False])
def test_a_test_set_has_its_labels_matched_and_its_weights_read(is_file, tmp_path):
    data = read_table(pd.DataFrame({"x": [1, 2, 4], "w": [1, 2, 3], "y": [0, 1, 1]}), weight="w")
    rows = pd.DataFrame({"x": [1, 2, 3, 4], "w": [5, 0, 1, 2], "y": ["1.00", "0", "NA", "no"]})
    rows.to_csv(path := tmp_path / "test.csv", index=False)
    test = read_test_table(path if is_file else rows, data, label_map={"no": 0})
    assert test.X["x"].tolist() == [1, 4]
    assert test.y.tolist() == [1, 0]
    assert test.weights.tolist() == [5, 2]
