"""Recognising a recording that a model was trained on, whatever it is now called."""

import hashlib
from pathlib import Path

from suffrage.signal.audio import Recording


def audio_digest(path: Path, channel: int) -> str:
    """A short hash of a channel's samples, so that new tags or a lossless conversion do not change it."""
    digest = hashlib.sha256()
    for samples in Recording.open(path, None, channel).blocks(1 << 18):
        digest.update(samples.tobytes())
    return digest.hexdigest()[:12]
