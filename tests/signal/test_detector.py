import numpy as np
import pytest
from noises import RATE, background, thud

from suffrage.signal import Recipe
from suffrage.signal.simulation import MATERIALS, strike
from suffrage.signal.windows import detect

RECIPE = Recipe("basic", RATE, 2048, 256)


def times(samples):
    return [impact.peak / RATE for impact in detect([samples], RECIPE)]


@pytest.mark.parametrize("seed", range(20))
def test_a_ringing_thud_is_one_impact_and_a_quieter_one_after_it_is_another(seed):
    rng = np.random.default_rng(seed)
    samples = rng.normal(0, 1e-5, 3 * RATE)
    samples[RATE // 2 : -RATE // 2] += thud(rng)
    assert times(samples[: -RATE // 2]) == pytest.approx([0.5], abs=0.03)
    samples[RATE:] += thud(rng) / 4
    assert times(samples[: -RATE // 2]) == pytest.approx([0.5, 1.0], abs=0.03)


def test_a_thud_with_no_click_is_found(rng):
    time = np.arange(RATE) / RATE
    soft = 0.3 * np.sin(2 * np.pi * 60 * time) * np.exp(-time / 0.1) * (1 - np.exp(-time / 0.01))
    assert times(np.r_[np.zeros(RATE), soft] + rng.normal(0, 0.01, 2 * RATE)) == pytest.approx([1.02], abs=0.03)


@pytest.mark.parametrize("kind", ["hum50", "hum60", "rumble", "pink"])
def test_a_background_gives_nothing_and_hides_nothing(kind, rng):
    samples = 0.03 * background(kind, 30 * RATE, rng) + 0.2
    assert times(samples) == []
    samples[7 * RATE : 7 * RATE + 4000] += 0.3 * strike(MATERIALS["steel"], 4000, rng)
    assert times(samples) == pytest.approx([7], abs=0.01)


def test_an_impact_at_the_end_rings_on_as_it_would_have(rng):
    samples = rng.normal(0, 1e-3, 2 * RATE)
    samples[RATE : RATE + 4000] += 0.5 * strike(MATERIALS["steel"], 4000, rng)
    (whole,), (cut,) = detect([samples], RECIPE), detect([samples[: RATE + 600]], RECIPE)
    assert cut.missing > 0.6 and np.std(cut.window - whole.window) < 0.1 * whole.window.std()
