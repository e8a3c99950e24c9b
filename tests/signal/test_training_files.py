from dataclasses import asdict

import pytest
import soundfile

from helpers import write_long, write_sounds
from suffrage.signal import find_impacts, read_recordings


@pytest.fixture
def sounds(tmp_path):
    return write_sounds(tmp_path / "sounds")


def test_one_badly_trimmed_clip_is_named_and_keeps_the_window(sounds):
    window, path = read_recordings(sounds, "basic").recipe.window, sounds / "steel" / "0.wav"
    soundfile.write(path, soundfile.read(path)[0][:500], 44_100)
    data = read_recordings(sounds, "basic")
    assert data.recipe.window == window
    assert "steel/0.wav" in data.notes[0]


def test_an_empty_label_file_drops_no_clip(sounds):
    (sounds / "steel" / "0.txt").touch()
    data = read_recordings(sounds, "basic")
    assert len(data.y) == 16
    assert "steel/0.wav" in data.notes[0]


def test_only_the_faults_need_labels(tmp_path):
    path = write_long(tmp_path / "take.wav", [1, 2, 3, 4], 5)
    path.with_suffix(".txt").write_text("2\t2\tscrew\n")
    data = read_recordings(path, "basic")
    assert list(data.y) == ["other", "screw", "other", "other"]
    assert "'other'" in data.notes[0]
    assert list(read_recordings(path, recipe=data.recipe).y) == ["screw"]
    path.with_suffix(".txt").write_text("2\t2\tscrew\n3\t3\tnut\n")
    assert list(read_recordings(path, "basic").y) == ["screw", "nut"]


def test_a_saved_recipe_serves_as_it_is(sounds, tmp_path):
    data, path = read_recordings(sounds, "basic"), write_long(tmp_path / "a.wav", [1], 2)
    assert read_recordings(sounds, recipe=asdict(data.recipe)).X.equals(data.X)
    assert list(find_impacts(path, asdict(data.recipe))) == list(find_impacts(path, data.recipe))


@pytest.mark.parametrize("command", ["features", "fit"])
def test_a_second_channel_is_refused(cli, sounds, command):
    assert "more than once" in cli(command, sounds, "--channel", 1, "--channel", 0).err
    assert "no channel 1;" in cli(command, sounds, "--channel", 1).err
