"""What a model got wrong, as clips to listen to."""

import re
from pathlib import Path

import soundfile

from suffrage.applying.events import EventTally, Place
from suffrage.data.columns import category_text
from suffrage.data.dataset import Dataset
from suffrage.errors import UserError
from suffrage.public_model import Model
from suffrage.review.judging import labelled_by
from suffrage.signal.audio import Recording
from suffrage.signal.labels import NEAR

BEFORE, AFTER = 0.25, 0.5  # seconds round an impact


def check_misses_folder(folder: Path, source: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"--misses needs a new or empty folder, and {folder} is neither")
    if folder.resolve().is_relative_to(source.resolve()):
        raise UserError(f"--misses {folder} lies inside {source}, where it would be read as a class; name another")


def find_misses(model: Model, data: Dataset | None, tally: EventTally) -> dict[Place, str]:
    """What went wrong at each place: rows with a wrong class, and then other missed events and false alarms."""
    misses = {}
    if data is not None:
        answers = labelled_by(model, data.X, data.y).as_scanned(data.undetected, model.positive)
        predicted = [answers.classes[at] for at in answers.predicted]
        rows = zip(data.X.index, map(category_text, model.as_predicted(data.y)), predicted, strict=True)
        misses = {place: f"{actual} as {name}" for place, actual, name in rows if actual != name}
    for mistake, places in (("missed", tally.missed), ("false alarm", tally.false_alarms)):
        for file, time in places:
            if not any(file == other and abs(time - moment) <= NEAR for other, moment in misses):
                misses[file, time] = mistake
    return misses


def write_misses(misses: dict[Place, str], source: Path, channel: int, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, ((file, time), mistake) in enumerate(sorted(misses.items()), 1):
        recording = Recording.open(source / file if source.is_dir() else source, None, channel)
        start, stop = (round(moment * recording.rate) for moment in (time - BEFORE, time + AFTER))
        samples = recording.read(max(0, start), min(stop, recording.length))
        words = (re.sub(r"\W+", "-", text)[:50] for text in (mistake, str(Path(file).with_suffix(""))))
        name = f"{number:03}_{'_'.join(words)}_{time:.3f}s.wav"
        soundfile.write(folder / name, samples.clip(-1, 1), recording.rate, "PCM_24")
