"""Signatures are learnt inside `fit`, on scores that are held out, and features do not depend on alignment."""

import numpy as np
import pandas as pd
import pytest
import soundfile

from exported import by_c, by_python
from helpers import SHARED, needs_shared, with_treble, write_sounds
from suffrage import CartClassifier, FuzzyRulesClassifier, ScorecardClassifier, UserError, load_model
from suffrage.model.scorecard import Scorecard
from suffrage.signal import Recipe, extract_features, read_recordings
from suffrage.signal.simulation import MATERIALS, RATE, simulate_impacts, strike


def spectra(rng, n, difference=0.6):
    """Each class is a little louder in its own eight bands, so that no single band tells it."""
    y = rng.choice(["nut", "screw", "sphere"], n)
    levels = rng.normal(size=(n, 64))
    for position, name in enumerate(("nut", "screw", "sphere")):
        levels[y == name, 20 * position : 20 * position + 8] += 2 * difference
    return pd.DataFrame(levels, columns=[f"ringing_{100 * band + 50}hz_db" for band in range(64)]), y


def test_signatures_tell_what_no_band_does_and_survive_saving_and_export(rng, tmp_path):
    (X, y), (new_X, new_y) = spectra(rng, 300), spectra(rng, 300)
    FuzzyRulesClassifier(random_state=0).fit(X, y).save(tmp_path / "m.json")
    model = load_model(tmp_path / "m.json")
    assert np.mean(model.predict(new_X) == new_y) > 0.9
    assert model.n_conditions_ < 8
    assert "ringing_" not in model.describe()
    assert by_python(model, new_X)[0] == by_c(model, new_X)[0] == list(model.predict(new_X))


def test_a_model_with_a_signature_sees_no_drift_in_its_spectrum(rng):
    model = FuzzyRulesClassifier(random_state=0).fit(*spectra(rng, 300))
    assert "SIGNATURE" in model.describe()
    assert model.drift(spectra(rng, 300)[0]) == ""


def test_the_text_names_where_a_class_rings(rng, tmp_path):
    model = FuzzyRulesClassifier(positive_class="screw", random_state=0).fit(*spectra(rng, 300))
    assert model.describe().startswith('LET "sounds like screw" = SIGNATURE (loud at 2.')
    assert '\n"sounds like screw"   ' in model.describe()
    model.model_.draw(tmp_path / "m.svg")
    assert ">sphere<" in (tmp_path / "m.svg").read_text()


def test_rules_do_not_trust_a_signature_of_noise(rng):
    X, y = spectra(rng, 90, difference=0)
    assert FuzzyRulesClassifier(random_state=0).fit(X, y).predict_proba(X).max(axis=1).mean() < 0.6


def test_other_learners_never_test_single_bands(rng):
    X, y = spectra(rng, 100)
    assert CartClassifier().fit(X.assign(peak=rng.random(100)), y).model_.used == (64,)


def test_a_table_of_the_earlier_features_still_gets_signatures(rng):
    X, y = spectra(rng, 300)
    X.columns = X.columns.str.replace("ringing", "spectrum")
    assert "SIGNATURE" in FuzzyRulesClassifier(random_state=0).fit(X, y).describe()


@pytest.mark.parametrize("is_augmented", [True, False])
def test_with_augmented_rows_a_signature_rests_on_peaks_and_not_on_tone(rng, is_augmented):
    slope = np.linspace(1, -1, 64)

    def parts(n, dullness=0):
        """Screws ring in four bands, and are duller than nuts."""
        X, y = spectra(rng, n, difference=0)
        X.iloc[y == "screw", 5::16] += 3
        return X + np.outer(2 * (y == "screw") + dullness, slope), y == "screw"

    X, y = parts(300)
    altered = [X + rng.normal(0, 0.1, X.shape)] if is_augmented else []
    model = ScorecardClassifier(random_state=0).fit(X, y, altered=altered)
    (same_X, same_y), (dull_X, dull_y) = parts(300), parts(300, dullness=3)
    assert np.mean(model.predict(same_X) == same_y) > 0.95
    assert (np.mean(model.predict(dull_X) == dull_y) > 0.9) == is_augmented


def test_a_few_impacts_give_an_alarm_on_a_plain_feature_if_no_signature_tells_them(rng):
    X, y = spectra(rng, 24, difference=0)
    X["decay_time_ms"] = rng.normal(size=24) + 10 * (y == "screw")
    assert list(ScorecardClassifier(positive_class="screw").fit(X, y).predict(X) == "screw") == list(y == "screw")


def test_levelling_steadies_the_spectrum_of_a_sound_that_fades(rng):
    sounds = rng.normal(size=(40, 2048)) * (np.exp(-np.arange(-200, 1848).clip(0) / 100) + 0.1)
    sounds[:, :200] *= 0.1
    plain, levelled = (pd.DataFrame([extract_features(s, RATE, version=v) for s in sounds]) for v in (2, 3))
    assert levelled.filter(like="ringing_").std().mean() < 0.8 * plain.filter(like="spectrum_").std().mean()
    quiet = pd.Series(extract_features(sounds[0] / 1000, RATE)).filter(like="ringing_")
    assert quiet.to_numpy() == pytest.approx(levelled.filter(like="ringing_").iloc[0].to_numpy())


def test_in_python_too_only_an_alarm_learns_from_a_label_for_the_rest():
    data = simulate_impacts()
    X, y = data.X, data.y.replace("other", "not steel")
    for positive in (None, "pebble"):
        with pytest.raises(UserError, match="means any class but steel"):
            FuzzyRulesClassifier(positive_class=positive).fit(X, y)
    assert list(ScorecardClassifier(positive_class="steel").fit(X, y).classes_) == ["not steel", "steel"]
    assert len(FuzzyRulesClassifier().fit(X.to_numpy(), y).classes_) == 4  # as in any other table


def test_wavelet_features_do_not_move_with_the_window(rng):
    sound = np.pad(strike(MATERIALS["pebble"], 1200, rng, RATE), (400, 600))
    moved, still = (pd.Series(extract_features(np.roll(sound, n), RATE)).filter(like="_share_db") for n in (57, 0))
    assert (moved - still).abs().max() < 0.05


def test_a_stored_recipe_keeps_its_features(rng):
    recipe = Recipe.of_model({"features": "full", "rate": RATE, "window": 2048, "pre_roll": 200})
    features = extract_features(np.sin(np.arange(2048) ** 1.1), RATE, recipe.features, recipe.version)
    assert not any(name.startswith(("spectrum_", "ringing_")) for name in features)
    assert features["wavelet_3_share_db"] == pytest.approx(-16.2464153)  # as release 0.2 gave


def test_recordings_default_to_fuzzy_rules(cli, tmp_path):
    cli("fit", write_sounds(tmp_path / "sounds"), "--no-validate", "--out", "m.json")
    assert isinstance(load_model("m.json").structure, Scorecard)


@needs_shared
def test_five_kinds_of_part_are_told_apart_in_a_new_take():
    data = read_recordings(SHARED / "sounds" / "ramp_impacts")
    takes, right = np.array([group[-1] for group in data.groups]), 0
    for take in "1234":
        train, test = np.flatnonzero(takes != take), takes == take
        model = FuzzyRulesClassifier(random_state=0).fit(
            data.X.iloc[train], data.y.iloc[train], **data.fit_params(train)
        )
        right += np.sum(model.predict(data.X[test]) == data.y[test])
    assert right / len(takes) >= 0.82


@needs_shared
def test_screws_are_caught_in_a_new_take_through_another_microphone():
    folder = SHARED / "sounds" / "ramp_impacts"
    data = read_recordings(folder)
    takes, is_screw = np.array([group[-1] for group in data.groups]), (data.y == "screws").to_numpy()
    clips = [soundfile.read(folder / file)[0] for file in data.X.index.get_level_values("file")]
    heard = {dB: pd.DataFrame([extract_features(with_treble(clip, dB), RATE) for clip in clips]) for dB in (-6, 6)}
    flagged = {dB: np.zeros(len(takes), bool) for dB in heard}
    for take in "1234":
        train, test = np.flatnonzero(takes != take), takes == take
        model = ScorecardClassifier(positive_class="screws", random_state=0)
        model.fit(data.X.iloc[train], data.y.iloc[train], **data.fit_params(train))
        for dB, X in heard.items():
            flagged[dB][test] = model.predict(X[test]) == "screws"
    for flags in flagged.values():
        assert flags[is_screw].mean() >= 0.92
        assert flags[~is_screw].mean() <= 0.12
