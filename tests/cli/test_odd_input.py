import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import soundfile

from suffrage import CartClassifier, UserError
from suffrage.learners import METHODS, find_learner
from suffrage.signal.audio import Recording


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("values", [(1e308, 1.7e308), (-1.7e308, 1.7e308)])
def test_values_near_the_largest_float(method, values):
    X, y = pd.DataFrame({"x": np.repeat(values, 20) * np.linspace(0.99, 1, 40)}), np.repeat(["a", "b"], 20)
    model = find_learner(method)().fit(X, y)
    assert model.score(X, y) == 1 and (method == "forest" or not re.search("inf|nan", model.describe()))


def test_a_control_character_does_not_break_a_picture_and_a_failed_one_harms_nothing(cli, monkeypatch):
    CartClassifier().fit(pd.DataFrame({"x\x02<": [1, 2]}), ["a\x01", "b"]).save("m.json")
    cli("show", "m.json", "--plot", "m.svg")
    assert "a\N{REPLACEMENT CHARACTER}" in ElementTree.parse("m.svg").getroot().itertext()

    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    for name in ("m.svg", "m.png"):
        Path(name).write_text("the old picture")
        assert "No space" in cli("show", "m.json", "--plot", name).err and Path(name).read_text() == "the old picture"


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg"])
def test_predict_names_a_sound_format_that_is_not_read(cli, name):
    CartClassifier().fit([[1], [2]], ["a", "b"]).save("m.json")
    Path(name).write_bytes(bytes(range(256)))
    assert "not WAV or FLAC" in cli("predict", "m.json", name).err


@pytest.mark.parametrize("codec", ["GSM610", "G721_32"])
def test_a_telephone_codec_is_named(tmp_path, codec):
    soundfile.write(tmp_path / "a.wav", np.zeros(8000), 8000, codec)
    with pytest.raises(UserError, match=codec):
        Recording.open(tmp_path / "a.wav")


@pytest.mark.parametrize("form", ["RF64", "W64", "WAV"])
def test_a_cut_off_recording_does_not_pass_for_whole(tmp_path, form):
    soundfile.write(path := tmp_path / "a.wav", np.zeros(8000), 8000, format=form)
    assert Recording.open(path).length == 8000
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(UserError, match="cut short"):
        Recording.open(path)
