"""What the commands read, and what they may replace."""

from pathlib import Path

import pytest


@pytest.mark.parametrize("option", ["--out", "--page"])
@pytest.mark.parametrize("content", ["IF x > 1 THEN a", '{"format": "mine"}', "<!doctype html><title>Home</title>"])
def test_fit_replaces_no_file_of_another_kind(cli, option, content):
    Path("mine").write_text(content)
    assert "would overwrite mine" in cli("fit", "iris", option, "mine").err
    assert Path("mine").read_text() == content


def test_a_table_in_an_old_encoding_is_fitted_again_and_used(cli):
    Path("t.csv").write_text(
        "жар,итог\n" + "".join(f"{n / 7},{'да' if n > 20 else 'нет'}\n" for n in range(40)), "cp1251"
    )
    fit = ("fit", "t.csv", "--encoding", "cp1251", "--no-validate", "--out", "m.json", "--page", "m.html")
    assert "predicting column 'итог'" in cli(*fit).err
    again = cli(*fit, "--target", "итог")
    assert again.status == 0
    assert "predicting column" not in again.err
    assert cli("predict", "m.json", "t.csv", "--encoding", "cp1251").out.split()[1] == "нет"
    assert cli("score", "m.json", "t.csv", "--encoding", "cp1251").status == 0
    assert "--encoding" in cli("predict", "m.json", "t.csv").err
