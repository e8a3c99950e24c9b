"""The models that a search would have ended with, had it stopped earlier. They give held-out accuracy by generation."""

from collections.abc import Callable

from suffrage.model.kinds import Structure

# By generation. Each is finished only when it is called, so that it costs the fit no time.
Stages = dict[int, Callable[[], Structure]]


def is_staged(generation: int) -> bool:
    """0, 1, 2, 3, 5, 7, 10, 20, 30, 50, 70, 100 and so on."""
    return str(generation).rstrip("0") in ("", "1", "2", "3", "5", "7")
