import io
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from helpers import write_long, write_sounds
from suffrage import UserError
from suffrage.experiments.protocols import find_protocol
from suffrage.signal import Recipe, find_impacts, read_recordings
from suffrage.signal.audio import Recording
from suffrage.signal.simulation import MATERIALS, strike
from suffrage.signal.windows import detect

RECIPE = Recipe("basic", 44_100, 2048, 256)


@pytest.fixture
def sounds(tmp_path):
    return write_sounds(tmp_path / "sounds")


def test_other_files_are_passed_over(sounds):
    for name in (".DS_Store", "notes.txt", "steel/._0.wav", "steel/Thumbs.db"):
        (sounds / name).write_text("x")
    data = read_recordings(sounds, "basic")
    assert data.X.shape == (16, 3) and data.groups is None and data.notes == ()
    assert list(data.y) == ["pebble"] * 8 + ["steel"] * 8


@pytest.mark.parametrize(("name", "kept"), [("x.m4a", None), ("x.wav", 20), ("x.wav", 2000), ("x.wav", 0)])
def test_a_broken_or_foreign_recording_is_named(sounds, name, kept):
    (sounds / "steel" / name).write_bytes((sounds / "steel" / "0.wav").read_bytes()[:kept])
    with pytest.raises(UserError, match=name):
        read_recordings(sounds)


def test_manifest_groups_are_never_separated(sounds):
    lines = [f"{name}\\{n}.wav,{name}{n % 3}" for name in ("steel", "pebble") for n in range(8)]
    (sounds / "manifest.csv").write_text("\n".join(["file,group", *lines]))
    data = read_recordings(sounds, "basic")
    assert len(find_protocol("cv").splits(data, 0)) == 3
    for train, test in find_protocol("cv").splits(data, 0) + find_protocol("split").splits(data, 0):
        assert set(data.groups[train]).isdisjoint(data.groups[test])
    (sounds / "manifest.csv").write_text("\n".join(["file,group", *lines[1:]]))
    with pytest.raises(UserError, match=r"steel/0\.wav"):
        read_recordings(sounds)


def test_says_when_the_sample_rate_gives_the_class_away(sounds, rng):
    for path in (sounds / "steel").iterdir():
        soundfile.write(path, rng.normal(0, 0.1, 2229), 48_000)
    assert any(note.startswith("sample rate gives the class") for note in read_recordings(sounds).notes)


def test_a_clips_length_cannot_give_its_class_away(tmp_path, rng):
    for name, count, length in (("short", 3, 1500), ("long", 40, 6000)):
        (tmp_path / name).mkdir()
        for number in range(count):
            clip = rng.normal(0, 0.02, length) + np.pad(0.5 * strike(MATERIALS["steel"], length - 300, rng), (300, 0))
            soundfile.write(tmp_path / name / f"{number}.wav", clip, 44_100)
    assert 1300 < read_recordings(tmp_path, "basic").recipe.window <= 1500


def test_one_strike_to_a_file_gives_one_row(tmp_path, rng):
    samples = rng.normal(0, 1e-4, 2 * 44_100)
    for at, height in ((4000, 0.02), (20_000, 0.6), (27_000, 0.1), (70_000, 0.02)):
        samples[at : at + 4000] += height * strike(MATERIALS["pebble"], 4000, rng)
    (tmp_path / "knock").mkdir()
    soundfile.write(tmp_path / "knock" / "one.wav", samples, 44_100)
    assert list(read_recordings(tmp_path).X.index.get_level_values("time")) == pytest.approx(
        [20_000 / 44_100], abs=0.01
    )


def test_altered_copies_are_louder_quieter_and_noisier(sounds):
    data, calibrated = read_recordings(sounds), read_recordings(sounds, gain_range=0)
    louder, quieter = ((X.rms_db - data.X.rms_db).mean() for X in data.altered)
    assert louder > 2 and quieter < -2 and data.digest == read_recordings(sounds).digest != calibrated.digest
    assert all((X.rms_db - data.X.rms_db).between(-0.3, 1.2).all() for X in calibrated.altered)
    assert read_recordings(sounds, copies=0).altered == ()


def test_training_on_long_recordings_uses_the_scans_windows_and_groups_them(tmp_path):
    for name in ("steel", "pebble"):
        path = write_long(tmp_path / name / "take.wav", [0.3, 1.1, 1.7], 2, name)
    data = read_recordings(tmp_path)
    assert list(data.groups) == [f"{name}/take.wav {stretch}" for name in ("pebble", "steel") for stretch in (0, 3, 6)]
    assert data.X.iloc[:3].to_dict("records") == [features for _, features in find_impacts(path, data.recipe)]


@pytest.mark.parametrize("rate", [44_100, 48_000])
def test_no_impact_is_lost_or_doubled_at_a_blocks_edge(tmp_path, rate):
    onsets = [0.0, *(np.arange(1, 20) * 88 * 100 / 44_100 + np.linspace(-0.004, 0.004, 19)), 3.99]
    recording = Recording.open(write_long(tmp_path / "a.wav", onsets, 4, rate=rate), RECIPE.rate)
    whole, in_blocks = ([impact.peak for impact in detect(recording.blocks(n), RECIPE)] for n in (10**6, 777))
    assert whole == in_blocks and np.array(whole) / RECIPE.rate == pytest.approx(onsets, abs=0.006)


def test_sensitivity_and_dead_time(tmp_path):
    def count(path, **settings):
        return len(list(find_impacts(path, Recipe("basic", 44_100, 2048, 256, **settings))))

    faint, close = write_long(tmp_path / "a.wav", [1], 2, peak=0.045), write_long(tmp_path / "b.wav", [1, 1.1], 2)
    assert (count(faint), count(faint, sensitivity=2), count(close), count(close, dead_time=0.2)) == (0, 1, 2, 1)


def test_a_long_window_is_cleared_of_the_impacts_beside_it(tmp_path):
    recording = Recording.open(write_long(tmp_path / "a.wav", [1.0, 1.2], 2))
    impacts = detect(recording.blocks(5000), Recipe("basic", 44_100, 30_000, 15_000))
    first, second = (impact.window for impact in impacts)
    assert not first[23_800:].any() and not second[:14_000].any()
    assert first[15_000:23_000].any() and second[15_000:].any()


def test_memory_does_not_grow_with_length(tmp_path):
    peaks = []
    for seconds in (50, 200):
        path = write_long(tmp_path / "a.wav", range(1, seconds), seconds)
        tracemalloc.start()
        assert sum(1 for _ in find_impacts(path, RECIPE)) == seconds - 1
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


def test_from_a_folder_to_a_scan(cli, tmp_path):
    sounds = write_sounds(tmp_path / "sounds", 30)
    fitted = cli(
        "fit", sounds, "--set", "generations=0", "--set", "min_recall=1", "--positive", "steel", "--out", "m.json"
    )
    assert "The target of no misses was" in fitted.out and "False alarms" in fitted.out
    predicted = pd.read_csv(io.StringIO(cli("predict", "m.json", sounds).out))
    assert set(predicted.prediction[predicted.file.str.startswith("steel/")]) == {"steel"}
    scanned = cli("scan", "m.json", write_long(Path("long.wav"), [0.5, 1.5], 2, peak=0.7), "--plot", "scan.png")
    table = pd.read_csv(io.StringIO(scanned.out))
    assert list(table.time) == pytest.approx([0.5, 1.5], abs=0.005) and set(table.prediction) == {"steel"}
    reasons = table.rule.str.extract(r"^(.+) is \S+ \(\+", expand=False)
    assert all(f"\n{reason} " in fitted.out for reason in reasons) and Path("scan.png").stat().st_size > 5000
    assert cli("features", sounds, "--features", "basic").out.startswith("file,time,peak_fs,energy_fs2s,wavelet")


def test_reproduce_impacts_says_simulated_and_gives_the_papers_counts(cli):
    done = cli("reproduce", "impacts", "--jobs", 1)
    errors = pd.read_csv("results/impacts/errors.csv", index_col="material")
    assert done.status == 0 and "simulated" in done.out.splitlines()[0]
    assert list(errors.paper) == [0, 5, 0, 2, 7] and errors.loc["steel", "simulated, training"] == 0
    assert errors.loc["all", "shuffled, held out"] > errors.loc["all", "simulated, held out"]
    assert Path("results/impacts/tree.png").exists() and Path("results/impacts/features.png").exists()
