"""Agreement, events, and the Monitor."""

import io
import json
import lzma
import os
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import soundfile

from helpers import write_long, write_sounds
from suffrage import FuzzyRulesClassifier, Monitor, UserError, load_model
from suffrage.applying.agreement import Agreement
from suffrage.applying.events import EventTally, poisson_interval
from suffrage.signal import Recipe, find_impacts, read_recordings
from suffrage.signal.labels import Label
from suffrage.signal.simulation import MATERIALS, RATE, strike

STORED = Path(__file__).parents[1] / "stored" / "sounds" / "alarm.json"  # saved by release 0.5.0, with --agree 2/3


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    """A model, and a take with steel at 1, 2 and 3 s that goes dead at 4 s."""
    folder, rng = tmp_path_factory.mktemp("alarms"), np.random.default_rng(0)
    data = read_recordings(write_sounds(folder / "sounds", 30))
    learner = FuzzyRulesClassifier(positive_class="steel", generations=0, random_state=0)
    learner.fit(data.X, data.y, **data.fit_params()).save(folder / "m.json", replace(data.recipe, agree=(2, 3)))
    samples, steel = np.r_[rng.normal(0, 0.02, 4 * RATE), np.zeros(2 * RATE - 77)], MATERIALS["steel"]
    for second in (1, 2, 3):
        samples[second * RATE : second * RATE + 4000] += steel.force * strike(steel, 4000, rng)
    soundfile.write(folder / "take.wav", samples.clip(-1, 1), RATE)
    return folder, learner, data.recipe


def table(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False, dtype=str)


@pytest.mark.parametrize(("size", "dtype"), [(1, "float64"), (999, "int16"), (100_000, "float32")])
def test_a_monitor_equals_scan(cli, plant, size, dtype):
    folder = plant[0]
    samples = soundfile.read(folder / "take.wav", dtype=dtype)[0]
    rows = Monitor(load_model(folder / "m.json")).scan(samples[at : at + size] for at in range(0, len(samples), size))
    found = [[str(row.time), row.prediction, str(row.probability or ""), row.rule] for row in rows]
    assert found == table(cli("scan", folder / "m.json", folder / "take.wav").out).to_numpy()[:, :4].tolist()
    assert "cannot hear: dead input" in [row[1] for row in found]


def test_a_monitor_takes_a_classifier_with_its_recipe(plant):
    folder, learner, recipe = plant
    monitor = Monitor(learner, recipe)
    rows = monitor.feed(soundfile.read(folder / "take.wav", always_2d=True)[0]) + monitor.finish()
    assert [row.prediction for row in rows if row.is_impact] == ["steel"] * 3
    with pytest.raises(UserError, match="has finished"):
        monitor.feed(np.zeros(1))
    with pytest.raises(UserError, match="without its recipe"):
        Monitor(learner)


@pytest.mark.parametrize("block", [np.array([np.nan]), np.zeros((2, 500)), np.zeros(3, "uint8"), 0.5])
def test_a_monitor_refuses_what_is_not_sound(plant, block):
    with pytest.raises(UserError):
        Monitor(*plant[1:]).feed(block)


@pytest.mark.parametrize("cause", ["cut short", "stalled"])
def test_a_broken_stream_is_no_all_clear(cli, plant, monkeypatch, cause):
    monkeypatch.setattr("suffrage.signal.stream.STALL", 0.2)
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as source, os.fdopen(writing, "wb", buffering=0) as recorder:
        recorder.write((plant[0] / "take.wav").read_bytes()[:4044])
        if cause == "cut short":
            recorder.close()
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=source))
        done = cli("scan", plant[0] / "m.json", "-")
    assert done.status == 3
    assert table(done.out).prediction.iloc[-1] == f"cannot hear: stream {cause}"


def test_scan_prints_events_unless_overridden(cli, plant):
    arguments = ("scan", plant[0] / "m.json", plant[0] / "take.wav")
    rows = table(cli(*arguments, "--labels", "take.txt").out).set_index("prediction")
    assert float(rows.time["event starts: steel"]) == pytest.approx(2, abs=0.02)
    assert float(rows.time["event ends: steel"]) == pytest.approx(6, abs=0.02)
    reasons = rows.rule["steel"].str.extract(r"^(.+) is \S+ \(\+\S+\)$", expand=False)
    assert all(f"\n{reason} " in plant[1].describe() for reason in reasons)
    assert "event" not in Path("take.txt").read_text()
    assert "event" not in cli(*arguments, "--agree", "1/1").out
    assert "agree must be K/N" in cli(*arguments, "--agree", "4/3").err


@pytest.mark.parametrize(("positive", "expected"), [(["a"], "--aaa--"), ([], "--aaabb"), (["a", "b"], "--xxxxx")])
def test_two_of_three_agree(positive, expected):
    agreement, states = Agreement((2, 3), positive, 5), ""
    for time, name in enumerate("acaabbb"):
        agreement.push(time, name)
        states += {None: "-", "a": "a", "b": "b"}.get(agreement.current, "x")
    assert states == expected


def scan_of_steel(plant, times, seconds, **settings):
    """The rows that a stream gives before anyone says that it has ended."""
    rng, steel = np.random.default_rng(0), MATERIALS["steel"]
    samples, sound = rng.normal(0, 0.02, seconds * RATE), steel.force * strike(steel, 4000, rng)
    for start in (round(time * RATE) for time in times):
        samples[start : start + 4000] += sound
    return Monitor(*plant[1:], agree="2/3", **settings).feed(samples.clip(-1, 1))


@pytest.mark.parametrize(
    ("times", "starts", "ends"),
    [([1, 4, 7], [], []), ([1, 2, 6, 7], [2, 7], [4, 9]), ([1, 2.95, 4.9, 6.85], [2.95], [8.85])],
)
def test_a_quiet_spell_ends_an_event_without_waiting_for_an_impact(plant, times, starts, ends):
    rows = scan_of_steel(plant, times, 10, quiet_time=2)
    assert [row.prediction for row in rows if row.is_impact] == ["steel"] * len(times)
    assert [row.time for row in rows if row.kind == "start"] == pytest.approx(starts, abs=0.02)
    assert [row.time for row in rows if row.kind == "end"] == pytest.approx(ends, abs=0.02)


@pytest.mark.parametrize(("quiet_time", "delays", "missed", "false"), [(5, [1, 1], [120], [181]), (99, [1], [], [])])
def test_events_are_counted_by_the_same_clock(quiet_time, delays, missed, false):
    faults, tally = [0, 1, 60, 61, 120], EventTally(["a"], (2, 3), quiet_time)
    tally.add("f", [(time, "a") for time in [*faults, 180, 181]], [Label(at, at, "a") for at in faults], 200)
    assert tally.delays == delays
    assert [time for _, time in tally.missed] == missed
    assert [time for _, time in tally.false_alarms] == false


@pytest.mark.parametrize(
    ("peaks", "seconds"), [([(0, 0), (0, 40), (0, 80), (1, 900)], 12), ([(0, 0), (0, 1)], 2), ([(0, 1), (1, 500)], 5)]
)
def test_the_quiet_time_follows_the_pace_of_training(peaks, seconds):
    assert Recipe("basic", 10, 4, 1).with_pace_of(peaks).quiet_time == seconds


def test_the_commands_take_a_quiet_time(cli, plant):
    model = plant[0] / "m.json"
    shutil.copy(plant[0] / "take.wav", "take.wav")
    Path("take.txt").write_text("1\t3\tsteel")
    assert "event" not in cli("scan", model, "take.wav", "--quiet-time", "0.5").out
    assert "(0 of 1) of events" in cli("score", model, "take.wav", "--quiet-time", "0.5").out
    assert "(1 of 1) of events" in cli("score", model, "take.wav").out
    assert "quiet time must be above 0" in cli("scan", model, "take.wav", "--quiet-time", "nan").err
    assert "--quiet-time does not apply to a table" in cli("fit", "iris", "--quiet-time", "3").err


def test_a_sound_model_of_an_earlier_release_scans(cli):
    write_long(Path("take.wav"), [1, 2, 9], 10, "steel")
    rows = table(cli("scan", STORED, "take.wav").out)
    assert list(rows.prediction) == ["steel", "steel", "event starts: steel", "event ends: steel", "steel"]
    assert float(rows.time[3]) == pytest.approx(7, abs=0.02)


def test_an_alarms_scan_gives_the_positive_probability_last(cli, plant):
    write_long(Path("take.wav"), [1], 2, "pebble", peak=0.2)
    scans = [table(cli("scan", plant[0] / "m.json", path).out) for path in ("take.wav", plant[0] / "take.wav")]
    assert list(scans[0]) == ["time", "prediction", "probability", "rule", "positive_probability"]
    harmless, steel = scans[0].iloc[0], scans[1].query("prediction == 'steel'").iloc[0]
    assert float(harmless.positive_probability) == pytest.approx(1 - float(harmless.probability), abs=0.002)
    assert steel.positive_probability == steel.probability


def test_an_alarm_under_even_odds_gives_its_own_probability(cli):
    cli("simulate", "sounds")
    steel = table(cli("scan", STORED, "sounds/monday.wav").out).query("prediction == 'steel'")
    assert steel.probability.astype(float).min() < 0.5
    assert list(steel.probability) == list(steel.positive_probability)


def test_events_delays_and_false_alarms():
    actual, predicted = "aaa....a.......", ".aa....a...aaa."
    tally = EventTally(["a"], (2, 3))
    tally.add("f", list(enumerate(predicted)), [Label(at, at, name) for at, name in enumerate(actual)], 15)
    assert tally.delays == [2]
    assert tally.missed == [("f", 7)]
    assert tally.false_alarms == [("f", 12)]
    assert (tally.under_alarm, tally.harmless) == (4, 11)


@pytest.mark.parametrize(("count", "interval"), [(0, (0, 3.689)), (1, (0.025, 5.572)), (10, (4.795, 18.390))])
def test_the_poisson_interval_is_exact(count, interval):
    assert poisson_interval(count) == pytest.approx(interval, abs=0.001)


def test_an_older_recipe_means_one_strike():
    assert Recipe.of_model({"features": "basic", "rate": 8000, "window": 400, "pre_roll": 40}).agree == (1, 1)


def test_a_signature_that_release_0_5_saved_scans_as_it_did(cli):
    cli("simulate", "sounds")
    Path("m.json").write_bytes(lzma.decompress(STORED.with_name("signature.json.xz").read_bytes()))
    assert cli("scan", "m.json", "sounds/monday.wav").out == STORED.with_name("signature-scan.csv").read_text()


def test_features_of_a_later_release_are_refused():
    with pytest.raises(UserError, match="upgrade suffrage"):
        Recipe.of_model({"features": "full", "rate": 8000, "window": 400, "pre_roll": 40, "version": 99})


def test_fit_counts_events_and_score_knows_its_training_audio(cli):
    for take in range(3):
        for name in ("steel", "pebble"):
            write_long(Path("takes", name, f"{take}.wav"), [0.5, 1, 1.5, 2], 3, name, peak=0.5 + take / 10)
    fitted = cli("fit", "takes", "--positive", "steel", "--agree", "2/3", "--set", "generations=0", "--out", "m.json")
    assert "(3 of 3) of events caught" in fitted.out
    assert "median 0.50 s" in fitted.out
    assert " in 9 s); 95% interval" in fitted.out
    assert json.loads(Path("m.json").read_text())["model"]["recipe"]["agree"] == [2, 3]
    assert load_model("m.json").recipe["quiet_time"] == 2
    shutil.copy("takes/steel/0.wav", "renamed.wav")
    Path("renamed.txt").write_text("0.5\t2.1\tsteel")
    assert "trained on renamed.wav" in cli("score", "m.json", "renamed.wav", "--page", "m.html").out
    assert "so the figures flatter it" in Path("m.html").read_text()
    write_long(Path("renamed.wav"), [0.5, 1], 3)
    assert "trained on" not in cli("score", "m.json", "renamed.wav", "--page", "m.html").out
    assert "flatter" not in Path("m.html").read_text()
    assert "does not apply to a table" in cli("fit", "iris", "--agree", "2/3").err


def test_score_gives_one_interval_for_one_recall(cli):
    cli("simulate", "sounds")
    out = cli("score", STORED, "sounds/monday.wav", "--agree", "1/1").out
    end_to_end, by_row = re.findall(r"ecall of steel.*interval (\S+ to \S+%)", out)
    assert "resting on 4 independent rows" in out
    assert end_to_end == by_row


def test_changed_impacts_are_named_by_file_and_time(cli):
    cli("simulate", "sounds")
    Path("new.json").write_text(STORED.read_text().replace('"probability": 0.148', '"probability": 0.6'))
    out = cli("score", "new.json", "sounds/monday.wav", "--against", STORED).out
    assert re.search(r"^monday.wav at \d+\.\d{3} s ", out, re.MULTILINE)
    assert "np." not in out


@pytest.mark.parametrize("form", ["python", "c", "javascript", "sql"])
def test_an_export_says_that_it_cannot_listen(plant, form):
    assert "cannot listen" in load_model(plant[0] / "m.json").export(form).splitlines()[0]
    assert "cannot listen" not in plant[1].model_.export(form)


def test_an_export_takes_the_features_that_its_note_points_to(plant):
    model, module = load_model(plant[0] / "m.json"), {}
    exec(model.export("python"), module)
    impacts = find_impacts(plant[0] / "take.wav", model.recipe)
    assert [module["predict"](features) for _, features in impacts] == ["steel"] * 3


def test_score_writes_the_wrong_clips(cli, plant):
    shutil.copy(plant[0] / "take.wav", "take.wav")
    Path("take.txt").write_text("1\t1\tsteel\n2\t2\tpebble")
    arguments = ("score", plant[0] / "m.json", "take.wav", "--agree", "1/1", "--misses", "wrong")
    assert "(2 in 6 s)" in cli(*arguments).out
    clips = sorted(Path("wrong").iterdir())
    assert [clip.name.split("_")[1] for clip in clips] == ["pebble-as-steel", "false-alarm"]
    assert soundfile.info(clips[0]).duration == pytest.approx(0.75, abs=0.001)
    assert "new or empty folder" in cli(*arguments).err
