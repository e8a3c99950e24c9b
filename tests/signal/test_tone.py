import json
from dataclasses import asdict

import numpy as np
import pytest
from scipy.signal import lfilter

from helpers import with_treble
from suffrage.signal.augmentation import TONE_DB, augmented
from suffrage.signal.heard import Heard
from suffrage.signal.input_health import Listener, heard_in
from suffrage.signal.recipe import FEATURE_VERSION
from suffrage.signal.tone import class_tones, spectrum_db, with_known_shifts

RATE, WINDOW = 44100, 2048
# Where each part rings, and how dull it is. The dull one has about 15 dB less treble than the others.
PARTS = {"bright": ((3000, 9000, 15000), 0.0), "dull": ((2200, 6500, 12000), 0.8), "beads": ((4400, 7700, 18000), 0.0)}


def ringing(part, length, rng):
    modes, dullness = PARTS[part]
    noise = rng.normal(size=length)
    rings = sum(lfilter([0.3], [1, -1.98 * np.cos(2 * np.pi * mode / RATE), 0.98], noise) for mode in modes)
    sound = lfilter([1], [1, -dullness], rng.normal(size=length) + rings)
    return 0.05 * sound / sound.std()


def window_of(part, rng):
    """Beads rattle on, and the other parts fade."""
    return ringing(part, WINDOW, rng) * np.exp(-np.arange(WINDOW) / (np.inf if part == "beads" else 700))


@pytest.fixture(scope="module")
def heard():
    rng, labels = np.random.default_rng(0), [*PARTS] * 15
    return heard_in([window_of(part, rng) for part in labels], [-60.0], RATE, labels)


def causes(heard, windows, rng, version=FEATURE_VERSION):
    listener, found = Listener(heard, RATE, version), []
    for number, window in enumerate(windows):
        found += listener.impact(number / 4, window)
        found += listener.block(rng.normal(0, 0.001, RATE // 4))
    return [change.cause for change in found + listener.end()]


@pytest.mark.parametrize("part", ["bright", "dull"])
@pytest.mark.parametrize(("treble", "expected"), [(-11, ["changed tone"]), (0, []), (6, []), (11, ["changed tone"])])
def test_only_a_large_change_of_tone_is_reported_whatever_the_mix_of_parts(heard, rng, part, treble, expected):
    assert causes(heard, [with_treble(window_of(part, rng), treble) for _ in range(16)], rng) == expected


@pytest.mark.parametrize(("treble", "expected"), [(0, []), (4, []), (14, ["changed tone"])])
def test_a_short_scan_is_judged_too(heard, rng, treble, expected):
    assert causes(heard, [with_treble(window_of("bright", rng), treble) for _ in range(8)], rng) == expected


@pytest.mark.parametrize(("treble", "expected"), [(0, []), (11, []), (-11, ["changed tone"])])
def test_a_second_microphone_that_training_heard_is_accepted_beside_the_first(heard, rng, treble, expected):
    def take(decibels):
        return [with_treble(window_of(part, rng), decibels) for part in ["bright", "dull"] * 8]

    retrained = with_known_shifts(heard, [take(0), take(11)], RATE)
    assert len(retrained.shifts) == 1
    assert causes(retrained, take(treble), rng) == expected


def test_the_model_hears_again_when_the_tone_is_back(heard, rng):
    windows = [with_treble(window_of("bright", rng), treble) for treble in [-11] * 14 + [0] * 24]
    assert causes(heard, windows, rng) == ["changed tone", ""]


def test_a_model_without_spectra_is_not_checked_for_tone(rng):
    windows = [with_treble(window_of("bright", rng), -11) for _ in range(16)]
    assert causes(Heard(-25, -3, -60, -15, 0), windows, rng) == []


@pytest.mark.parametrize(("version", "expected"), [(2, ["changed tone"]), (3, [])])
def test_an_earlier_model_keeps_the_smaller_change_that_its_training_covered(heard, rng, version, expected):
    assert causes(heard, [with_treble(window_of("bright", rng), -9) for _ in range(16)], rng, version) == expected


@pytest.mark.parametrize(
    ("labels", "n_spectra"),
    [(["steel", "pebble", "not steel"], 2), (["steel", "not steel"], 2), (["steel", "pebble", "not seated"], 3)],
)
def test_a_label_for_the_rest_has_a_spectrum_only_if_no_class_stands_for_it(rng, labels, n_spectra):
    assert len(class_tones([window_of("bright", rng) for _ in labels], labels)[0]) == n_spectra


def test_spectra_survive_json(heard):
    assert Heard(**json.loads(json.dumps(asdict(heard)))) == heard


@pytest.mark.parametrize(
    ("part", "impact_times", "expected"),
    [("beads", [0.3], []), ("bright", [0.3], ["rattle"]), ("beads", [], ["rattle"])],
)
def test_a_rattle_is_no_fault_if_training_heard_it_and_it_is_named(heard, rng, part, impact_times, expected):
    listener, found = Listener(heard, RATE), []
    for time in impact_times:
        listener.impact(time, window_of("beads", rng))
    for _ in range(10):
        found += listener.block(ringing(part, RATE // 4, rng))
    assert [change.cause for change in found] == expected


def test_variants_differ_in_tone_within_the_range(rng):
    window = rng.normal(0, 0.05, WINDOW)
    changes = np.array([spectrum_db(augmented(window, number, 0, RATE)) - spectrum_db(window) for number in range(30)])
    tilts = changes[:, 100:].mean(axis=1) - changes[:, 6:14].mean(axis=1)
    assert tilts.std() > TONE_DB / 6
    assert np.abs(tilts).max() < TONE_DB + 1
