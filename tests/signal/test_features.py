import numpy as np
import pytest
import soundfile
from pytest import approx
from scipy.signal.windows import tukey

from helpers import SHARED, needs_shared
from suffrage import UserError
from suffrage.signal import Recipe, extract_features
from suffrage.signal.audio import Recording
from suffrage.signal.folders import measure_files

RATE, N = 48_000, 9600
TIME = np.arange(N) / RATE


def tone(hertz, amplitude=0.5):
    return amplitude * np.sin(2 * np.pi * hertz * TIME + 1e-3)


def test_a_sine():
    found = extract_features(tone(1000), RATE)
    level = 10 * np.log10(0.5**2 / 2)
    assert found["peak_fs"] == approx(0.5, rel=1e-4) and found["energy_fs2s"] == approx(0.5**2 / 2 * N / RATE)
    assert found["rms_db"] == approx(level) and found["band_1000hz_db"] == approx(level, abs=0.3)
    for prefix in ("", "slope_"):
        assert (found[f"{prefix}crest_factor"], found[f"{prefix}kurtosis"]) == approx((2**0.5, 1.5), rel=0.01)
    assert found["zero_crossings_hz"] == approx(2000, rel=0.01)
    assert [found["peak_frequency_hz"], found["centroid_hz"], found["rolloff_50_hz"]] == approx([1000] * 3, abs=1)
    assert found["share_1000hz_db"] == approx(0, abs=0.01) and found["share_4000hz_db"] < -80
    assert found["flatness_db"] < -60 and found["octave_1000_flatness_db"] < -30
    assert found["octave_1000_centroid_hz"] == approx(1000, abs=1)


def test_two_tones():
    found = extract_features(tone(1000, 0.2) + tone(1250, 0.4), RATE)
    assert found["centroid_hz"] == approx(1200, abs=1) and found["spread_hz"] == approx(100, abs=1)
    assert (found["rolloff_15_hz"], found["rolloff_85_hz"]) == (1000, 1250)
    assert found["step_1250hz_db"] == approx(10 * np.log10(4), abs=0.05)


def test_a_damped_mode():
    assert extract_features(tone(4000) * np.exp(-TIME / 0.01), RATE)["decay_time_ms"] == approx(10, rel=0.02)


def test_the_attack_is_the_three_milliseconds_round_the_peak():
    found = extract_features(tone(8000) * np.exp(-(((TIME - 0.1) / 0.0003) ** 2)), RATE)
    assert found["attack_centroid_hz"] == approx(8000, rel=0.01)
    assert (found["attack_share_db"], found["attack_8000hz_db"]) == approx((0, 0), abs=0.01)
    assert extract_features(tone(8000), RATE)["attack_share_db"] == approx(10 * np.log10(0.003 / 0.2), abs=1.5)


def test_wavelet_levels_of_the_highest_tone():
    tone = 0.5 * (-1.0) ** np.arange(N)
    undecimated = extract_features(tone, RATE)
    assert undecimated["wavelet_1_peak_fs"] == approx(0.5, abs=1e-4)  # it keeps the energy, and so the amplitude
    assert undecimated["wavelet_2_share_db"] < -60
    found = extract_features(tone, RATE, version=1)
    assert (found["wavelet_1_peak_fs"], found["wavelet_1_kurtosis"]) == approx((0.5 * 2**0.5, 1))
    assert found["wavelet_2_peak_fs"] == approx(0, abs=1e-9)


def test_a_click_and_a_ramp_in_the_wavelet_detail():
    click = np.zeros(N)
    click[[1000, 5001]] = 1  # one on each phase of the filter
    found = extract_features(click, RATE, "basic")
    assert list(found) == ["peak_fs", "energy_fs2s", "wavelet_peak_fs"]
    assert found["wavelet_peak_fs"] == approx((3 + 3**0.5) / 32**0.5)
    assert extract_features(TIME, RATE, "basic")["wavelet_peak_fs"] < 1e-4  # db2 has two vanishing moments


def test_white_noise(rng):
    found = extract_features(rng.normal(0, 0.1, 200_000), RATE)
    assert found["kurtosis"] == approx(3, abs=0.05) and found["centroid_hz"] == approx(RATE / 4, rel=0.01)
    assert found["flatness_db"] == approx(-10 * np.euler_gamma / np.log(10), abs=0.1)
    assert found["octave_8000_flatness_db"] == approx(-2.51, abs=0.1)
    taper = tukey(200_000, 0.05)  # the quiet ends raise the kurtosis a little
    assert found["wavelet_3_kurtosis"] == approx(3 * np.mean(taper**4) / np.mean(taper**2) ** 2, abs=0.1)
    assert [found[f"wavelet_{k}_share_db"] for k in range(1, 7)] == approx(-3.01 * np.arange(1, 7), abs=0.3)


@pytest.mark.parametrize("clip", [np.zeros(2048), np.ones(2048), np.sign(tone(300)), np.ones(1), np.array([1, -1.0])])
def test_silent_clipped_and_tiny_clips_give_finite_features(clip):
    assert np.isfinite(list(extract_features(clip, RATE).values())).all()


def sound(rate):
    time = np.arange(rate // 10) / rate
    ringing = np.exp(-(((time - 0.02) / 0.005) ** 2)) * np.cos(2 * np.pi * 2000 * (time - 0.02))
    return 0.6 * ringing


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [("a.WAV", "PCM_24", RATE), ("a.wav", "FLOAT", RATE), ("a.flac", "PCM_16", RATE), ("a.wav", "PCM_32", 88_200)],
)
def test_other_encodings_give_the_same_features(name, subtype, rate, tmp_path):
    soundfile.write(tmp_path / "plain.wav", sound(RATE), RATE, "DOUBLE")
    soundfile.write(tmp_path / name, np.column_stack([sound(rate), np.ones(rate // 10)]), rate, subtype)
    X, _ = measure_files(tmp_path, Recipe("full", RATE, 2400, 960))
    X = X.set_index("file").drop(columns="time").loc[["plain.wav", name]]
    above_the_noise = [*X.columns[:6], "centroid_hz", "decay_time_ms", "band_2000hz_db", "wavelet_4_share_db"]
    assert list(X[above_the_noise].iloc[1]) == approx(list(X[above_the_noise].iloc[0]), rel=0.005)


def test_a_lower_rate_is_refused(tmp_path):
    soundfile.write(tmp_path / "low.wav", sound(16_000), 16_000)
    with pytest.raises(UserError, match=r"low\.wav is sampled at 16000 Hz"):
        Recording.open(tmp_path / "low.wav", RATE)


@needs_shared
def test_every_kind_of_wav_reads():
    X, _ = measure_files(SHARED / "formats" / "wav", Recipe("full", 8000, 400, 40))
    assert X["file"].nunique() == 12
    assert np.isfinite(X.drop(columns="file").to_numpy()).all()
