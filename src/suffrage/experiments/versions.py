"""The code that a result was computed with."""

import hashlib
import platform
import sysconfig
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

PACKAGE = Path(__file__).parent.parent
_INSTALLED = tuple(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib"))
_LIBRARIES = ("suffrage", "deap", "numpy", "numba", "pandas", "scipy", "scikit-learn")


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:20]


@cache
def versions() -> dict[str, str]:
    """The libraries that can change a result, and a digest of our own source, which changes more often."""
    sources = [path for path in sorted(PACKAGE.rglob("*.py")) if path.parent.name != "cli"]
    source = digest([path.read_text(encoding="utf-8") for path in sources])
    return {"python": platform.python_version(), "source": source} | {name: version(name) for name in _LIBRARIES}


def is_users(module: ModuleType | None) -> bool:
    """Whether a module is the user's own, and so may change without any version changing."""
    file = getattr(module, "__file__", None)
    if file is None:
        return module is None or module.__name__ == "__main__"
    return not any(Path(file).is_relative_to(folder) for folder in (*_INSTALLED, PACKAGE))
