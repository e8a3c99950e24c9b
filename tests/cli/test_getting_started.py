"""What a new user meets first: the version, the help and the simulated recordings."""

from importlib.metadata import version
from pathlib import Path

import pytest

from suffrage.cli.help import OTHER, PURPOSES


def test_version(cli):
    assert cli("--version").out == f"suffrage {version('suffrage')}\n"


@pytest.mark.parametrize("command", ["fit", "compare"])
def test_every_option_is_listed_under_a_purpose(cli, command):
    grouped, _, rest = cli(command, "--help").out.partition(f"{OTHER}:")
    assert f"{next(iter(PURPOSES))}:" in grouped
    assert rest.count("--") == 1  # --help


def test_simulated_labels_mark_the_impacts(cli):
    assert cli("simulate", ".").status == 0
    assert sorted(path.name for path in Path("takes").iterdir()) == ["magnetite", "pebble", "steel"]
    assert cli("features", "takes", "--features", "basic").out.count(",steel\n") == 60
    assert Path("monday.txt").read_text().count("steel") == 6


@pytest.mark.parametrize("name", ["takes", "monday.wav", "monday.txt"])
def test_simulate_overwrites_nothing(cli, name):
    Path("sounds").mkdir()
    Path("sounds", name).write_text("mine")
    assert cli("simulate", "sounds").status == 2
    assert [path.read_text() for path in Path("sounds").iterdir()] == ["mine"]


@pytest.mark.parametrize(("option", "value"), [("--seed", "x"), ("--jobs", "0"), ("--cost", "high")])
def test_an_error_about_a_number_shows_a_valid_one(cli, option, value):
    assert f"For example: {option} 1." in cli("fit", "iris", option, value).err


def test_the_thesis_names_its_tables(cli):
    assert "choose from iris" in cli("reproduce", "thesis", "--table", "ai4i").err
