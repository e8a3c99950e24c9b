import io
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from helpers import mixed_table
from suffrage import CartClassifier, UserError, load_model
from suffrage.cli import app


@pytest.fixture
def model(store):
    Path("t.csv").write_text(
        "code,day,state\n" + "01,13/01/2024,=1+1\n1,14/01/2024,b\n1,02/03/2024,c\n01,03/03/2024,=1+1\n" * 3
    )


@pytest.fixture
def predict(cli, model):
    assert cli("fit", "t.csv", "--method", "cart", "--no-validate", "--out", "m.json").status == 0

    def call(text, *options):
        Path("new.csv").write_text(text)
        return cli("predict", "m.json", "new.csv", *options)

    return call


def test_predict_reads_columns_as_in_training_in_any_order(predict):
    done = predict("extra,Day,code\n007,01/02/2024,1\n,01/04/2024,1\n@x,01/04/2024,01\n9,?,7\n", "--keep", "extra")
    assert done.out.splitlines()[:4] == ["extra,prediction", "007,b", ",c", "'@x,'=1+1"]
    assert len(done.out.splitlines()) == 5 and "never saw 7" in done.err
    assert predict("code,day\n1,2024-01-14\n").out == "prediction\nb\n"


def test_predict_names_a_missing_column(predict):
    done = predict("code\n1\n")
    assert (done.status, done.out) == (2, "") and done.err.endswith("fitted on: day\n")


def test_predict_refuses_another_unit(cli):
    Path("t.csv").write_text("mass,y\n" + "1 kg,light\n90 kg,heavy\n" * 3)
    cli("fit", "t.csv", "--method", "cart", "--no-validate", "--out", "m.json")
    Path("new.csv").write_text("mass\n900 g\n")
    assert "is in g, but was in kg" in cli("predict", "m.json", "new.csv").err


def test_explain_and_proba(predict):
    table = pd.read_csv(io.StringIO(predict("code,day\n1,2024-01-14\n", "--explain", "--proba").out))
    assert "day < 2024-02-08" in table.rule[0] and table.rule[0].endswith("THEN b")
    assert table.filter(like="p(").sum(axis=1)[0] == pytest.approx(1) and table["p(b)"][0] > 0.5


def test_a_model_of_a_table_with_no_header_predicts_a_single_row(cli):
    Path("t.csv").write_text("1.5,x,a\n7.5,y,b\n" * 4)
    cli("fit", "t.csv", "--method", "cart", "--no-validate", "--out", "m.json")
    Path("new.csv").write_text("7.0,y\n")
    assert cli("predict", "m.json", "new.csv").out == "prediction\nb\n"
    Path("new.csv").write_text(",y,b\n")
    assert cli("predict", "m.json", "new.csv", "--keep", "column2").out == "column2,prediction\ny,b\n"


@pytest.mark.parametrize("method", ["rule-list", "evolved-tree", "soft-tree", "fuzzy-id3"])
def test_show_draws_and_exports(cli, method):
    cli("fit", "iris", "--method", method, "--no-validate", "--out", "m.json")
    assert cli("show", "m.json", "--plot", "m.svg").status == 0 and "Iris-setosa" in Path("m.svg").read_text()
    sql = cli("show", "m.json", "--format", "sql")
    assert sql.out.startswith("CASE\n  WHEN") if method in ("rule-list", "evolved-tree") else "no SQL form" in sql.err


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format_version": 5', '"format_version": 99', "newer format"),
        ("}\n", "", "damaged"),
        ('"type": "Tree"', '"type": "os.system"', "damaged"),
        ('"column": 0', '"column": 99', "damaged"),
        ('"column": 0', '"column": -1', "damaged"),
        ('"label": 0', '"label": 1', "damaged"),
        ("null,", "", "damaged"),
    ],
)
def test_a_damaged_or_newer_model_gets_a_clear_error(tmp_path, old, new, cause):
    CartClassifier(random_state=0).fit(*mixed_table()).save(tmp_path / "m.json")
    (tmp_path / "m.json").write_text((tmp_path / "m.json").read_text().replace(old, new, 1))
    with pytest.raises(UserError, match=cause):
        load_model(tmp_path / "m.json")


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "m.json").write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        CartClassifier().fit(*mixed_table()).save(tmp_path / "m.json")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("m.json", "old")]


def test_help_is_light_and_every_command_has_an_example(cli):
    imported = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "suffrage", "--help"], capture_output=True, text=True
    )
    assert "Example" in imported.stdout and "mlflow" not in imported.stderr and "numba" not in imported.stderr
    for command in app.registered_commands:
        assert f"Example: suffrage {command.callback.__name__} " in cli(command.callback.__name__, "--help").out
