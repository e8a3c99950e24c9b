"""Recognising a recording that a model was trained on, whatever it is now called."""

import hashlib
from pathlib import Path

import soundfile


def audio_digest(path: Path) -> str:
    """A short hash of the samples, so that new tags or a lossless conversion do not change it."""
    digest = hashlib.sha256()
    for samples in soundfile.blocks(path, 1 << 18, dtype="float32"):
        digest.update(samples.tobytes())
    return digest.hexdigest()[:12]
