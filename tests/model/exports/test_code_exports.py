"""The names in exported code, the C header among other code, and what a model leaves out."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from exported import COMPILERS, by_c, by_javascript, by_python, output_of
from suffrage import CartClassifier, UserError, load_model
from suffrage.experiments.methods.competitors import Competitor


def fitted(labels, name="heat"):
    return CartClassifier().fit(pd.DataFrame({name: [1.0, 9.0]}), labels)


@pytest.mark.parametrize(
    ("name", "in_c", "in_python"),
    [
        ("Petal length (cm)", "in_petal_length_cm", "in_petal_length_cm"),
        ("Größe", "in_grosse", "in_größe"),
        ("температура", "in_column_1", "in_температура"),
        ("温度 max", "in_column_1_max", "in_温度_max"),
        ("तापमान", "in_column_1", "in_तापमान"),
        ("%", "in_column_1", "in_column_1"),
    ],
)
def test_a_reader_can_match_a_name_to_its_column(name, in_c, in_python):
    classifier = fitted(["cool", "hot"], name)
    assert f"double {in_c}; /* {name} */" in classifier.export("c")
    assert f"{in_python} = _numeric(row[{name!r}])" in classifier.export("python")
    assert by_javascript(classifier, pd.DataFrame({name: [9.0]}))[0] == ["hot"]


def test_fuzzy_rules_of_many_classes_run_in_every_language():
    X, y = pd.DataFrame({"ύψος": np.arange(140.0)}), np.repeat(list("abcdefg"), 20)
    model = Competitor("fuzzy-rules", {"generations": 0}).build(0).fit(X, y).model_
    for run in (by_c, by_javascript, by_python):
        assert run(model, X)[0] == list(model.predict(X))


@pytest.mark.parametrize("language", COMPILERS)
def test_two_named_models_live_in_one_program(language, cli):
    fitted(["cool", "model_hot"]).save("pump.json")
    fitted(["tight", "loose"]).save("fan.json")
    pump, fan = (cli("show", f"{name}.json", "--name", name).out for name in ("pump", "fan"))
    main = """int main(void) {
        pump_row one = {9};
        fan_row other = {9};
        printf("%s %s", pump_class(pump_predict(&one)), fan_class(fan_predict(&other)));
    }"""
    assert output_of(pump + fan + pump + main, language) == "model_hot loose"


def test_two_models_of_one_name_stop_the_build():
    headers = [fitted(labels).export("c") for labels in (["cool", "hot"], ["tight", "loose"])]
    assert "Another model has this name" in output_of("\n".join([*headers, "int main(void) {}"]))


@pytest.mark.parametrize("name", ["", "2nd", "my pump", "насос"])
def test_a_name_that_c_cannot_take_is_refused(name):
    with pytest.raises(UserError, match="cannot start a name in C"):
        fitted(["cool", "hot"]).export("c", name=name)


def test_a_name_is_only_for_c(cli):
    fitted(["cool", "hot"]).save("m.json")
    assert "--name applies only to --format c" in cli("show", "m.json", "--format", "python", "--name", "pump").err


@pytest.mark.parametrize("flag", ["-ffast-math", "-Ofast", "-ffinite-math-only"])
def test_fast_math_stops_the_build(flag):
    program = fitted(["cool", "hot"]).export("c") + "\nint main(void) {}"
    assert "cannot tell a gap from a number" in output_of(program, flags=[flag])
    assert output_of(program, flags=[flag, "-fno-fast-math"]) == ""


@pytest.mark.parametrize("method", ["rule-list", "fuzzy-rules", "cart", "fuzzy-id3"])
def test_the_categories_of_an_untested_column_are_not_kept(method, cli):
    table = pd.DataFrame({"doctor": ["Dr Okafor", "Dr Lindqvist"] * 30, "ward": np.repeat(["east", "west", "top"], 20)})
    table.assign(y=np.where(table.ward == "east", "ill", "well")).to_csv("t.csv", index=False)
    cli("fit", "t.csv", "--method", method, "--no-validate", "--out", "m.json", "--page", "m.html")
    assert "Okafor" not in Path("m.json").read_text()
    assert "Okafor" not in Path("m.html").read_text()
    assert load_model("m.json").columns[1].values == ("east", "top", "west")
    assert cli("predict", "m.json", "t.csv").out.split()[1:] == ["ill"] * 20 + ["well"] * 40
