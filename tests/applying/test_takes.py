"""What `fit` and `score` say of recordings is what `scan` does with them."""

import io
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from helpers import write_long, write_sounds
from suffrage import Monitor, ScorecardClassifier, UserError, load_model
from suffrage.applying.score import labelled_sounds, scan_against_labels
from suffrage.data.labels import match_labels
from suffrage.review.judging import labelled_by
from suffrage.signal import Recipe, find_impacts, read_recordings
from suffrage.signal.labels import labels_beside
from suffrage.signal.simulation import MATERIALS, RATE, Material, simulate_clip, strike

QUICK = ("--set", "generations=0", "--copies", 0, "--jobs", 1)


def write_take(path, materials, rng, gains=1.0):
    """Lay clips half a second apart over faint noise."""
    samples = rng.normal(0, 0.02, (len(materials) + 2) * RATE // 2)
    for at, (name, gain) in enumerate(zip(materials, np.broadcast_to(gains, len(materials)), strict=True), 1):
        clip = simulate_clip(MATERIALS[name], rng)
        stretch = samples[at * RATE // 2 :][: len(clip)]
        stretch[:] = gain * clip + np.sqrt(1 - gain**2) * stretch
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples.clip(-1, 1), RATE)
    return path


def write_hiss(path, seed=0):
    """A steady sound with the spectrum of steel, in which no impact begins."""
    rng = np.random.default_rng(seed)
    spectra = np.fft.rfft([simulate_clip(MATERIALS["steel"], rng) for _ in range(100)])
    gain = np.interp(np.linspace(0, 1, RATE // 2 + 1), np.linspace(0, 1, spectra.shape[1]), np.abs(spectra).mean(0))
    hiss = np.fft.irfft(np.fft.rfft(rng.normal(size=RATE)) * gain)
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, 0.1 * hiss / hiss.std(), RATE)


@pytest.fixture(scope="module")
def alarm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    data = read_recordings(write_sounds(folder / "sounds", 20), copies=0)
    ScorecardClassifier(positive_class="steel", random_state=0).fit(data.X, data.y).save(folder / "m.json", data.recipe)
    return folder / "m.json"


def test_a_fault_that_is_not_detected_is_a_miss(cli, alarm):
    for seed in range(3):
        write_hiss(Path(f"new/steel/{seed}.wav"), seed)
    write_sounds(Path("new"), 2, seed=1, materials=["pebble"])
    model, data = load_model(alarm), read_recordings("new", recipe=load_model(alarm).recipe)
    assert list(model.predict(data.X)[-3:]) == ["steel"] * 3  # the loudest moment would pass for a catch
    assert list(data.undetected) == [False] * 2 + [True] * 3
    assert "caught 0 of 3" in cli("score", alarm, "new", "--misses", "wrong", "--against", alarm).out
    assert len(list(Path("wrong").glob("*steel-as-pebble*"))) == 3


@pytest.mark.parametrize("seed", range(6))
def test_score_and_scan_agree_on_every_recording_that_is_no_clip(alarm, tmp_path, seed):
    model, rng = load_model(alarm), np.random.default_rng(seed)
    for name in ("steel", "pebble"):
        write_hiss(tmp_path / name / "hiss.wav", seed)
        for take in range(3):
            materials = rng.choice(["steel", "pebble"], rng.integers(0, 5))
            write_take(tmp_path / name / f"{take}.wav", materials, rng, rng.choice([0.02, 0.3, 1], len(materials)))
    data = labelled_sounds(model, tmp_path, ["steel"])
    answers = labelled_by(model, data.X, data.y).as_scanned(data.undetected, model.positive)
    flags = pd.Series(np.isin(answers.predicted, model.positive), data.X.index)
    for file in data.X.index.unique("file"):
        rows = [row for row in Monitor(model).scan([soundfile.read(tmp_path / file)[0]]) if row.is_impact]
        scanned = {row.time: row.prediction == "steel" for row in rows}
        scored = {round(time, 4): flag for time, flag in flags[file].items()}
        if not scanned:
            assert list(scored.values()) == [False]
        elif file.startswith("pebble"):
            assert scored == scanned
        else:  # a fault's faint bounces are no further faults
            assert scored.items() <= scanned.items()
            peaks = {round(time, 4): found["peak_fs"] for time, found in find_impacts(tmp_path / file, model.recipe)}
            assert all(peaks[time] < min(map(peaks.get, scored)) for time in scanned.keys() - scored)


@pytest.mark.parametrize("positive", [("--positive", "steel"), ()])
def test_fit_says_that_it_would_be_deaf(cli, positive):
    for seed in range(3):
        write_hiss(Path(f"sounds/steel/{seed}.wav"), seed)
        write_take(Path(f"sounds/pebble/{seed}.wav"), ["pebble"] * 4, np.random.default_rng(seed))
    done = cli("fit", "sounds", *positive, *QUICK)
    assert "would be deaf to steel" in done.out
    assert "was met" not in done.out
    assert ("caught 0 of 3" if positive else "(no impact)") in done.out


@pytest.mark.parametrize(("echo_in", "n_false"), [("pebble", 3), ("steel", 0)])
def test_fit_counts_the_faint_noises_that_would_raise_an_alarm(cli, monkeypatch, rng, echo_in, n_false):
    monkeypatch.setitem(MATERIALS, "steel", Material(6000, 0.03, 0.7))
    for name in ("steel", "pebble"):
        for number in range(12):
            samples = rng.normal(0, 0.001, 2 * RATE)
            samples[RATE // 4 :][:4000] += 0.5 * strike(MATERIALS[name], 4000, rng)
            if name == echo_in and number < 3:  # too faint to become a row
                samples[RATE:][:4000] += 0.15 * strike(MATERIALS["steel"], 4000, rng)
            Path("sounds", name).mkdir(parents=True, exist_ok=True)
            soundfile.write(f"sounds/{name}/{number}.wav", samples, RATE)
    done = cli("fit", "sounds", "--positive", "steel", "--jobs", 1)
    assert "(12 of 12) of events caught" in done.out
    assert f"({n_false} in 24 s)" in done.out


def test_scan_correct_retrain_and_scan(cli, monkeypatch):
    monkeypatch.setitem(MATERIALS, "steel", Material(6000, 0.03, 0.7))  # the usual steel overlaps with the rocks
    names, rng = ["steel", "pebble", "other"], np.random.default_rng(0)
    write_sounds(Path("sounds"), 20, materials=names)
    fit = ("fit", "sounds", "--positive", "steel", *QUICK)
    cli(*fit, "--no-validate", "--out", "old.json")
    cli("scan", "old.json", write_take(Path("sounds/day.wav"), names * 6, rng), "--labels", "found.txt")
    found = pd.read_csv("found.txt", sep="\t", names=["start", "end", "text"])
    found["text"] = np.where((2 * found.start).round() % 3 == 1, "steel", "not steel")
    found.to_csv("sounds/day.txt", sep="\t", header=False, index=False)
    retrained = cli(*fit, "--out", "new.json")
    assert retrained.status == 0
    assert "only one take" not in retrained.err
    assert load_model("new.json").recipe["window"] == load_model("old.json").recipe["window"]
    rows = pd.read_csv(io.StringIO(cli("scan", "new.json", write_take(Path("next.wav"), names * 8, rng)).out))
    is_steel = (2 * rows.time).round() % 3 == 1
    assert (rows.prediction[is_steel] == "steel").sum() >= 7
    assert (rows.prediction[~is_steel] == "steel").sum() <= 2
    assert "use --positive steel" in cli("fit", "sounds", *QUICK).err
    assert "use --positive steel" in cli("fit", "sounds", "--positive", "pebble", *QUICK).err


def test_of_two_classes_a_label_for_the_rest_is_the_other():
    assert list(match_labels(["not steel", "steel"], ["pebble", "steel"], strict=True)) == ["pebble", "steel"]


@pytest.mark.parametrize(
    ("texts", "classes"),
    [
        (["1", "2", "3"], ["steel"] * 3),
        (["Label01", "Label02", "Label03"], ["steel"] * 3),
        (["Sound 1", "nut", "Sound 3"], ["steel", "nut", "steel"]),
        (["M3", "M4", "M8"], ["M3", "M4", "M8"]),
        (["1", "2", "1"], ["1", "2", "1"]),
    ],
)
def test_labels_that_only_count_keep_the_folders_class(tmp_path, texts, classes):
    path = write_long(tmp_path / "steel" / "take.wav", [1, 2, 3], 4)
    path.with_suffix(".txt").write_text("".join(f"{at}\t{at}\t{text}\n" for at, text in enumerate(texts, 1)))
    assert list(read_recordings(tmp_path, "basic", copies=0).y) == classes


def test_labels_that_only_count_need_a_folder(tmp_path):
    path = write_long(tmp_path / "take.wav", [1, 2], 3)
    path.with_suffix(".txt").write_text("1\t1\tSound 1\n2\t2\tSound 2\n")
    with pytest.raises(UserError, match="name no class"):
        read_recordings(path)


@pytest.mark.parametrize("manifest", ["", "file,group\nsteel/take.wav,a\npebble/take.wav,b\n"])
def test_one_take_for_each_class_is_validated_on_stretches(cli, manifest):
    for name in ("steel", "pebble"):
        write_take(Path(f"sounds/{name}/take.wav"), [name] * 8, np.random.default_rng(0))
    if manifest:
        Path("sounds/manifest.csv").write_text(manifest)
    done = cli("fit", "sounds", "--positive", "steel", *QUICK, "--out", "m.json")
    assert "held-out rows" in done.out
    assert "only one take of pebble, steel" in done.err
    assert len(set(labelled_sounds(load_model("m.json"), Path("sounds"), ["steel"]).groups)) == 2


def test_sizes_in_rising_order_are_classes_and_no_numbering(tmp_path):
    (tmp_path / "take.txt").write_text("1\t1\tM3\n2\t2\tM4\n3\t3\tM5\n")
    assert [label.text for label in labels_beside(tmp_path / "take.wav", 5, "nuts/take.wav")] == ["M3", "M4", "M5"]


def test_a_take_in_a_folder_is_missed_if_its_impacts_never_agree(alarm, tmp_path, rng):
    write_take(tmp_path / "takes/steel/one.wav", ["steel"], rng)
    write_take(tmp_path / "takes/steel/four.wav", ["steel"] * 4, rng)
    model = load_model(alarm)
    model = model.with_recipe(Recipe.of_model(model.recipe).with_agreement("2/3"))
    tally, _ = scan_against_labels(model, tmp_path / "takes", ["steel"])
    assert tally.missed == [("steel/one.wav", 0)]
    assert len(tally.delays) == 1


@pytest.mark.parametrize(
    ("agree", "n_strikes", "verdict"),
    [("3/3", 2, "was not met. An alarm needs 3"), ("3/3", 5, "was met. An alarm needs 3"), ("1/3", 2, "was met. It")],
)
def test_with_agreement_the_target_is_judged_on_events(cli, monkeypatch, rng, agree, n_strikes, verdict):
    monkeypatch.setitem(MATERIALS, "steel", Material(6000, 0.03, 0.7))
    for folder, name, take in product(("sounds", "new"), ("steel", "pebble"), range(10)):
        write_take(Path(folder, name, f"{take}.wav"), [name] * n_strikes, rng, 0.99)
    fit = ("fit", "sounds", "--positive", "steel", "--set", "min_recall=0.7", *QUICK, "--agree", agree)
    assert f"The target of 70% recall {verdict}" in cli(*fit, "--out", "m.json").out
    assert f"The target of 70% recall {verdict}" in cli("score", "m.json", "new").out
    assert ("target of recall is untested" in cli(*fit, "--no-validate").out) == (agree == "3/3")


def test_a_labelled_take_needs_no_row_in_the_manifest(tmp_path):
    folder = write_sounds(tmp_path / "sounds", 4)
    rows = [f"{name}/{number}.wav,{name} {number % 2}" for name in ("steel", "pebble") for number in range(4)]
    (folder / "manifest.csv").write_text("\n".join(["file,group", *rows]))
    write_long(folder / "day.wav", [1, 2], 3).with_suffix(".txt").write_text("1\t1\tsteel\n2\t2\tpebble\n")
    assert list(read_recordings(folder, "basic", copies=0).groups[:3]) == ["day.wav", "day.wav", "pebble 0"]
    with pytest.raises(UserError, match="must give one group for day"):
        read_recordings(folder, "basic", copies=0, group="group")


def test_a_quiet_time_without_agreement_is_said_to_change_nothing(cli, alarm, rng):
    take = write_take(Path("take.wav"), ["steel"] * 2, rng)
    assert "changes nothing" in cli("scan", alarm, take, "--quiet-time", 3).err
    assert "changes nothing" not in cli("scan", alarm, take, "--quiet-time", 3, "--agree", "2/3").err
