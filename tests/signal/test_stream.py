import io
import os
import struct

import numpy as np
import pytest

from suffrage import UserError
from suffrage.signal import stream
from suffrage.signal.audio import Recording
from suffrage.signal.stream import Stream, StreamBroke

RATE = 8000
SAMPLES = np.arange(-4000, 4000) * 1001


def wav(stated=None, bits=32, words=SAMPLES):
    body = words.astype("<i4").tobytes()
    layout = struct.pack("<IHHIIHH", 16, 1, 1, RATE, 4 * RATE, 4, bits)
    size = struct.pack("<I", len(body) if stated is None else stated)
    return b"RIFF" + struct.pack("<I", 36 + len(body)) + b"WAVEfmt " + layout + b"data" + size + body


def heard(source):
    return np.concatenate(list(Stream(source, RATE, 0).blocks(2000)))


@pytest.mark.parametrize("content", [wav()[:-16_000], wav(1 << 31)[:-16_000], wav(0)[:-15_998]], ids=range(3))
def test_a_cut_stream_gives_its_samples_and_then_the_cause(content):
    blocks = []
    with pytest.raises(StreamBroke, match="cut short") as broke:
        blocks.extend(Stream(io.BytesIO(content), RATE, 0).blocks(1500))
    assert sum(map(len, blocks)) == 4000
    assert broke.value.time == pytest.approx(0.5, abs=0.001)


@pytest.mark.parametrize("stated", [None, 0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_whole_stream_ends_quietly(stated):
    assert len(heard(io.BytesIO(wav(stated)))) == RATE


@pytest.mark.parametrize("sent", [0, 2044, None])
def test_an_open_pipe_has_stalled_unless_all_came(monkeypatch, sent):
    monkeypatch.setattr(stream, "STALL", 0.3)
    monkeypatch.setattr(stream, "SLOW_START", 0.3)
    out, into = os.pipe()
    with os.fdopen(out, "rb") as source, os.fdopen(into, "wb", buffering=0) as sink:
        sink.write(wav(words=SAMPLES[:1000])[:sent])
        if sent is None:
            assert len(heard(source)) == 1000
        else:
            with pytest.raises(StreamBroke, match="stalled"):
                heard(source)


@pytest.mark.parametrize("words", [SAMPLES, SAMPLES & 0xFFFFFF])
def test_24_bits_in_four_bytes(tmp_path, words):
    path, content = tmp_path / "a.wav", wav(bits=24, words=words)
    path.write_bytes(content)
    assert np.array_equal(heard(io.BytesIO(content)), SAMPLES / 2**23)
    assert np.array_equal(Recording.open(path).read(5, RATE), SAMPLES[5:] / 2**23)
    path.write_bytes(content[:-400])
    with pytest.raises(UserError, match="cut short"):
        Recording.open(path)
