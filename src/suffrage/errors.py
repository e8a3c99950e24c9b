"""The error for a user's mistake, and the wording that its messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class UserError(ValueError):
    """Bad input. The message is one line that names the cause and the remedy."""


class DoubtWarning(UserWarning):
    """Some rows are unlike any in training, so their predictions are guesses. `model.doubts(X)` says which."""


class DriftWarning(DoubtWarning):
    """A batch of rows is spread otherwise than training's were. `model.drift(X)` says what moved."""


def listed(items: Iterable[object], most: int = 12) -> str:
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def unknown(kind: str, name: object, valid: Iterable[object]) -> UserError:
    """The error for a misspelt name, with the nearest valid one."""
    names = [str(item) for item in valid]
    near = get_close_matches(str(name), names, n=1, cutoff=0.5)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    return UserError(f"unknown {kind} {name!r}.{hint} Choose from: {listed(names, 24)}")


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the name of a file or an entry before any message about it."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{source}: {error}") from None
