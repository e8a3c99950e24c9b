"""The code that a result was computed with."""

import hashlib
import platform
import sys
import sysconfig
from functools import cache
from importlib.metadata import distribution, packages_distributions, version
from pathlib import Path
from types import ModuleType
from typing import Any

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


def package_versions(estimator: Any) -> dict[str, str]:
    """The versions of the other installed packages that an estimator, or any of its parts, comes from."""
    parts = [estimator, *estimator.get_params().values()]
    # A class of the user's may extend a package's.
    definitions = [*(getattr(part, "func", part) for part in parts), *(k for p in parts for k in type(p).__mro__)]
    packages = {str(getattr(definition, "__module__", "")).partition(".")[0] for definition in definitions}
    packages -= {"", "sklearn", *_LIBRARIES, *sys.stdlib_module_names}
    return {name: version(name) for package in sorted(packages) for name in _distributions().get(package, ())}


_distributions = cache(packages_distributions)  # it reads every installed package's list of files


def is_users(module: ModuleType | None) -> bool:
    """Whether a module is the user's own, and so may change without any version changing."""
    file = getattr(module, "__file__", None)
    if file is None:
        return module is None or module.__name__ == "__main__"
    assert module is not None
    if any(Path(file).is_relative_to(folder) for folder in (*_INSTALLED, PACKAGE)):
        return False
    return Path(file).resolve() not in _installed_files(module.__name__.partition(".")[0])


@cache
def _installed_files(package: str) -> set[Path]:
    """List what an installer put in place for a package, as in a folder on PYTHONPATH. An editable one has no code."""
    installed = (one for one in map(distribution, _distributions().get(package, ())) if one.read_text("RECORD"))
    return {Path(file.locate()).resolve() for one in installed for file in one.files or ()}
