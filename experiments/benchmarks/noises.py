"""Made-up backgrounds and thuds for the detector's benchmarks and tests."""

import numpy as np
from scipy.signal import butter, sosfilt

RATE = 44_100


def background(kind, length, rng):
    """`hum50`, `hum60`, `rumble` or `pink` at a level of 1, with a hiss 40 dB below it."""
    if kind.startswith("hum"):
        turns = int(kind[3:]) * np.arange(length) / RATE
        samples = sum(np.sin(2 * np.pi * (n * turns + rng.random())) / n**2 for n in range(1, 8))
    elif kind == "rumble":
        samples = sosfilt(butter(2, [20, 150], "bandpass", fs=RATE, output="sos"), rng.normal(size=length))
    else:
        hertz = np.fft.rfftfreq(length, 1 / RATE)
        gains = np.where(hertz >= 20, hertz.clip(20) ** -0.5, 0)
        samples = np.fft.irfft(gains * np.fft.rfft(rng.normal(size=length)), length)
    return samples / samples.std() + rng.normal(0, 0.01, length)


def thud(rng, click=0.3):
    """Two seconds of four low modes, which beat against each other as they ring, after a short click."""
    time = np.arange(2 * RATE) / RATE
    modes = [
        np.exp(-time / rng.uniform(0.15, 0.4)) * np.sin(2 * np.pi * hertz * time) for hertz in rng.uniform(45, 130, 4)
    ]
    return 0.15 * sum(modes) + click * np.exp(-time / 0.004) * rng.normal(size=len(time))
