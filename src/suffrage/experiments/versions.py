"""The code that a result was computed with."""

import hashlib
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
_LIBRARIES = ("suffrage", "deap", "numpy", "numba", "pandas", "scipy", "scikit-learn")


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:20]


@cache
def versions() -> dict[str, str]:
    """The libraries that can change a result, and a digest of our own source, which changes more often."""
    sources = [path for path in sorted(PACKAGE.rglob("*.py")) if path.parent.name != "cli"]
    source = digest([path.read_text(encoding="utf-8") for path in sources])
    return {"python": platform.python_version(), "source": source} | {name: version(name) for name in _LIBRARIES}
