"""Editing a model's text from the command line."""

from pathlib import Path

TABLE = "wear,state\n" + "".join(f"{wear % 7 * 40 + wear},{'fail' if wear % 7 > 4 else 'ok'}\n" for wear in range(28))


def test_edited_rules_are_compared_and_never_called_held_out(cli, client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plant.csv").write_text(TABLE)
    Path("old.txt").write_text("IF wear > 200 THEN fail\nELSE ok")
    Path("new.txt").write_text("IF wear > 240 THEN fail\nELSE IF wear > 900 THEN fail\nELSE ok", encoding="utf-16")
    assert cli("fit", "plant.csv", "--rules", "old.txt", "--out", "old.json").status == 0

    fitted = cli("fit", "plant.csv", "--rules", "new.txt", "--out", "new.json", "--against", "old.json")
    assert "IF wear > 240 THEN fail  [support 4, precision 100.0%]" in fitted.out
    assert "Accuracy 85.7% on 28 training rows" in fitted.out
    assert "not held out" in fitted.out
    assert "the accuracy fell from 100.0% to 85.7%" in fitted.out
    assert "no row reaches rule 2: IF wear > 900 THEN fail" in fitted.err
    runs = client.search_runs([client.get_experiment_by_name("fit").experiment_id])
    assert {run.data.params["protocol"] for run in runs} == {"train"}

    lines = [line.split() for line in cli("score", "new.json", "plant.csv", "--against", "old.json").out.splitlines()]
    assert ["ELSE", "ok", "24", "83.3%"] in lines
    assert ["7", "fail", "fail", "ok"] in lines


def test_rules_refuse_options_that_would_learn(cli):
    assert "leave out --method" in cli("fit", "iris", "--rules", "rules.txt", "--method", "cart").err


def test_a_required_rule_is_read_as_it_was_saved_and_wrapped(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plant.csv").write_text(TABLE)
    Path("must.txt").write_text("# new -> fine\r\nIF wear < +15\r\n  THEN ok\r\n", encoding="utf-16")
    fitted = cli("fit", "plant.csv", "--require", "must.txt", "--no-validate")
    assert fitted.out.startswith("IF wear < 15 THEN ok  [support 3, precision 100.0%]\nELSE IF")
