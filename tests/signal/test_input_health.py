import numpy as np
import pytest
from noises import RATE, background, thud

from suffrage.signal import Recipe
from suffrage.signal.heard import Heard
from suffrage.signal.input_health import Listener
from suffrage.signal.simulation import MATERIALS, strike
from suffrage.signal.windows import Detector, detect

HEARD = Heard(-25, -3, -45, -15, 0)
RECIPE = Recipe("basic", RATE, 2048, 256)
KINDS = ["hum50", "hum60", "rumble", "pink"]


def changes(samples, heard=HEARD):
    detector, listener, found = Detector(RECIPE), Listener(heard, RATE), []
    for block in np.split(samples, range(detector.block, len(samples), detector.block)):
        found += listener.block(block)
        for impact in detector.push(block):
            found += listener.impact(impact.peak / RATE, impact.window)
    return found + listener.end()


def causes(samples, heard=HEARD):
    return [change.cause for change in changes(samples, heard)]


def times(samples):
    return [impact.peak / RATE for impact in detect([samples], RECIPE)]


def rattle(rng, a_second, material="steel"):
    samples = rng.normal(0, 0.003, 8 * RATE)
    strikes = [0.1 * strike(MATERIALS[material], 4000, rng) for _ in range(50)]
    for number, at in enumerate(rng.integers(RATE, 5 * RATE, 4 * a_second)):
        samples[at : at + 4000] += strikes[number % 50]
    return samples


@pytest.mark.parametrize("a_second", [1000, 2000])
def test_a_dense_rattle_is_reported_until_it_ends(rng, a_second):
    assert causes(rattle(rng, a_second)) == ["rattle", ""]


@pytest.mark.parametrize("a_second", [10, 50])
def test_impacts_that_are_told_apart_are_no_rattle(rng, a_second):
    assert causes(rattle(rng, a_second)[: 3 * RATE]) == []


def test_a_whine_is_no_rattle(rng):
    assert causes(0.1 * np.sin(0.4 * np.arange(4 * RATE)) + rng.normal(0, 0.003, 4 * RATE)) == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_background_is_no_fault(kind, rng):
    assert causes(0.05 * background(kind, 10 * RATE, rng)) == []


def test_a_ringing_thud_is_no_fault(rng):
    assert causes(np.r_[np.zeros(RATE // 2), thud(rng)] + rng.normal(0, 1e-5, 5 * RATE // 2), None) == []


@pytest.mark.parametrize(("seconds", "every"), [(0.02, 0.2), (0.05, 2), (0.5, 1)])
def test_dropouts_are_reported_once_and_are_no_impacts(rng, seconds, every):
    samples = rng.normal(0, 0.02, 8 * RATE)
    for at in np.arange(1, 8, every):
        samples[int(at * RATE) : int((at + seconds) * RATE)] = 0
    assert causes(samples) == ["dead input"]
    assert times(samples) == []


def test_faults_that_alternate_are_reported(rng):
    samples = rng.normal(0, 1, 6 * RATE).clip(-1, 1) * (np.arange(6 * RATE) // 22_000 % 2)
    assert changes(samples)[0].detail.startswith("on and off")


def test_a_steady_offset_is_no_clipping_and_hides_none(rng):
    assert causes(0.5 + rng.normal(0, 0.6, 3 * RATE).round().clip(-1, 1) / 2**11) == []
    assert causes(0.5 + rng.normal(0, 0.1, 3 * RATE).clip(-1, 0.1)) == ["clipping"]


@pytest.mark.parametrize("offset", [0, 0.3])
@pytest.mark.parametrize("kind", KINDS)
def test_the_edges_of_digital_silence_are_no_impacts(kind, offset, rng):
    assert times(np.pad(offset + 0.03 * background(kind, 2 * RATE, rng), RATE)) == []


def test_an_impact_out_of_digital_silence_is_found(rng):
    for sound in (thud(rng), *(0.3 * strike(material, 4000, rng) for material in MATERIALS.values())):
        assert times(np.pad(sound, RATE)) == pytest.approx([1], abs=0.03)


@pytest.mark.parametrize("dead", [lambda rng, n: np.full(n, -1), lambda rng, n: rng.integers(-1, 2, n)])
def test_the_end_of_a_dead_input_is_no_impact_whatever_value_it_held(rng, dead):
    samples = rng.normal(0, 0.003, 6 * RATE)
    samples[2 * RATE : 4 * RATE] = dead(rng, 2 * RATE) / 2**15
    assert times(samples) == []


def test_steady_noise_at_a_low_sample_rate_has_no_impacts(rng):
    assert list(detect([rng.normal(0, 0.001, 30 * 8000)], Recipe("basic", 8000, 400, 50))) == []
