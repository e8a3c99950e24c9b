"""A picture of a recording with its impacts marked."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from suffrage.plotting import new_figure
from suffrage.signal.audio import Recording

COLUMNS = 3000


def plot_waveform(recording: Recording, times_by_class: Mapping[str, Sequence[float]], path: Path) -> None:
    """Only the extremes of each column of pixels are kept, so an hour needs no more memory than a second."""
    step = -(-recording.length // COLUMNS)
    starts = np.arange(0, recording.length, step)
    stretches = (recording.read(start, start + step) for start in starts.tolist())
    lows, highs = np.array([(samples.min(), samples.max()) for samples in stretches]).T
    with new_figure(path, (12, 4.5)) as figure:
        marks, wave = figure.subplots(2, sharex=True, height_ratios=[max(1, len(times_by_class)) / 12, 1])
        wave.fill_between(starts / recording.rate, lows, highs, color="0.3", linewidth=0.4, zorder=2)
        for row, times in enumerate(times_by_class.values()):
            marks.plot(times, [row] * len(times), "v", color=f"C{row}", markersize=5)
            wave.vlines(times, lows.min(), highs.max(), color=f"C{row}", linewidth=0.7, alpha=0.6, zorder=1)
        marks.set(title=recording.path.name, ylim=(len(times_by_class) - 0.4, -0.6))
        marks.set_yticks(range(len(times_by_class)), list(times_by_class))
        wave.set(xlabel="time, s", ylabel="amplitude, full scale", xlim=(0, recording.seconds))
