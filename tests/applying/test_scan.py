"""Scanning and scoring as a plant engineer would."""

import io
import sys
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import soundfile

from helpers import write_long, write_sounds
from suffrage import FuzzyRulesClassifier
from suffrage.signal import read_recordings
from suffrage.signal.simulation import MATERIALS, RATE, strike
from suffrage.signal.stream import Stream


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plant")
    data = read_recordings(write_sounds(folder / "sounds", 30))
    learner = FuzzyRulesClassifier(positive_class="steel", generations=0, random_state=0)
    learner.fit(data.X, data.y, **data.fit_params()).save(folder / "m.json", recipe=data.recipe)
    return folder / "m.json"


def shift(rng, seconds=8, kinds=("steel", "pebble") * 3):
    samples = rng.normal(0, 0.02, seconds * RATE)
    for second, kind in enumerate(kinds, start=1):
        samples[second * RATE : second * RATE + 4000] += MATERIALS[kind].force * strike(MATERIALS[kind], 4000, rng)
    return samples


def scan(cli, model, samples, *options):
    soundfile.write("take.wav", samples.clip(-1, 1), RATE)
    done = cli("scan", model, "take.wav", *options)
    return done.status, pd.read_csv(io.StringIO(done.out))


def test_a_label_file_is_matched_to_the_classes_or_refused(cli, model, rng):
    soundfile.write("take.wav", shift(rng, 3, ("steel", "pebble")).clip(-1, 1), RATE)
    Path("take.txt").write_text("1\t1.1\tsteel\n2\t2.1\tpebble\n")
    expected = cli("score", model, "take.wav").out
    assert "caught 1 of 1" in expected
    Path("take.txt").write_text("1\t1.1\tiron\n2\t2.1\tPebble\n")
    assert "'iron' is none of the classes" in cli("score", model, "take.wav").err
    assert cli("score", model, "take.wav", "--label", "iron=steel").out == expected


@pytest.mark.parametrize("gain", [0.5, 1, 1.4])
def test_another_gain_is_no_fault_and_loses_no_steel(cli, model, rng, gain):
    status, rows = scan(cli, model, gain * shift(rng))
    assert status == 0 and list(rows.prediction[::2]) == ["steel"] * 3 and len(rows) == 6


@pytest.mark.parametrize(
    ("spoil", "cause", "time"),
    [
        (lambda x: np.r_[x[: 2 * RATE], np.zeros(6 * RATE)], "dead input", 2),
        (lambda x: np.r_[x[: 2 * RATE], 0.1 + x[2 * RATE :] / 300], "dead input", 2),
        (lambda x: 0 * x[: RATE // 2], "dead input", 0),
        (lambda x: 40 * x, "clipping", 0),
        (lambda x: (8 * x).clip(-0.25, 0.25), "clipping", 0),
        (lambda x: x / 50, "faint impacts", 1),
    ],
)
def test_scan_says_when_it_cannot_hear(cli, model, rng, spoil, cause, time):
    status, rows = scan(cli, model, spoil(shift(rng)))
    assert status == 3 and rows.time[rows.prediction == f"cannot hear: {cause}"].min() == pytest.approx(time, abs=0.3)


def test_scan_says_when_it_hears_again(cli, model, rng):
    samples = shift(rng)
    samples[int(1.5 * RATE) : int(4.5 * RATE)] = 0
    rows = scan(cli, model, samples)[1].set_index("prediction")
    assert rows.time["can hear again"] == pytest.approx(4.5, abs=0.3)


@pytest.mark.parametrize(
    ("rate", "subtype", "size"), [(RATE, "PCM_16", None), (48_000, "PCM_24", b"\xff" * 4), (RATE, "FLOAT", bytes(4))]
)
def test_a_stream_agrees_with_its_file(cli, model, rng, monkeypatch, rate, subtype, size):
    soundfile.write("take.wav", np.column_stack([shift(rng)[:-777]] * 2).clip(-1, 1), rate, subtype)
    content = Path("take.wav").read_bytes()
    at = content.index(b"data") + 4
    piped = content[:at] + (size or content[at : at + 4]) + content[at + 4 :]
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(piped)))
    streamed = cli("scan", model, "-").out
    assert streamed == cli("scan", model, "take.wav").out and streamed.count("\n") == 7
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(b"time,x\n1,2\n3,4")))
    assert "not a WAV stream" in cli("scan", model, "-").err


def test_a_stream_is_read_as_it_comes_in_constant_memory(tmp_path):
    source = write_long(tmp_path / "a.wav", [1], 60).open("rb")
    with source:
        blocks = Stream(source, RATE, 0).blocks(RATE // 4)
        assert len(next(blocks)) == RATE // 4 and source.tell() < RATE
        tracemalloc.start()
        assert sum(map(len, blocks)) == 60 * RATE - RATE // 4 and tracemalloc.get_traced_memory()[1] < 2e6
        tracemalloc.stop()


def test_listen_correct_score_and_retrain(cli, model, rng):
    samples = shift(rng, 22, ("steel", "pebble") * 10)
    _, rows = scan(cli, model, samples, "--labels", "take.txt")
    assert Path("take.txt").read_text().splitlines()[0] == f"{rows.time[0]:.6f}\t{rows.time[0]:.6f}\tsteel"
    assert "may hold a person's corrections" in cli("scan", model, "take.wav", "--labels", "take.txt").err
    # By hand: the first is called harmless, and a steel impact that nobody heard is added.
    kinds = ["pebble", *(["pebble", "steel"] * 10)[:19]]
    lines = [
        f"{second - 0.02:.2f}\t{second + 0.1:.2f}\t{kind}".replace(".", ",") for second, kind in enumerate(kinds, 1)
    ]
    Path("take.txt").write_text("\r\n".join([*lines, "\\\t100\t900", "21.5\t21.5\tsteel"]))
    scored, alarms = cli("score", model, "take.wav").out, int((rows.prediction[1::2] == "steel").sum()) + 1
    assert scored.startswith("End-to-end recall of steel: 90.0% (9 of 10)") and "take.wav at 21.500 s" in scored
    assert f"False alarms an hour: {alarms * 3600 / 22:.1f}" in scored and "on 21 new rows" in scored
    assert "each group kept together" in cli("fit", "take.wav", "--method", "cart").out
    Path("take.txt").write_text("")
    assert cli("score", model, "take.wav").out.startswith("False alarms an hour")
    Path("take.txt").write_text("1\t1\tsteel\nsoon\tpebble")
    assert "take.txt: line 2" in cli("score", model, "take.wav").err
