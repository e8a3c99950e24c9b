"""What makes two runs the same run: data, method, effective parameters, protocol, seed and code."""

import dis
import hashlib
import importlib
import inspect
import platform
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib

from suffrage.experiments.runs import Run

PACKAGE = Path(__file__).parents[2]
_LIBRARIES = ("suffrage", "deap", "numpy", "numba", "pandas", "scipy", "scikit-learn")
_INSTALLED = tuple(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib"))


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


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def fingerprint(value: Any, seen: tuple[int, ...] = ()) -> Any:
    """Plain data that changes whenever `value`, or any of the user's code that it reaches, does."""
    if value is None or isinstance(value, str | bytes | int | float):
        return value
    if id(value) in seen:
        return "cycle"
    inner = partial(fingerprint, seen=(*seen, id(value)))
    if isinstance(value, Mapping):
        return sorted((repr(key), inner(item)) for key, item in value.items())
    if isinstance(value, set | frozenset):
        return sorted(repr(inner(item)) for item in value)
    if isinstance(value, list | tuple):
        return [inner(item) for item in value]
    if isinstance(value, partial):
        return inner((value.func, value.args, value.keywords))
    if inspect.ismethod(value):
        return inner((value.__func__, value.__self__))
    if isinstance(value, property):
        return inner(value.fget)
    if isinstance(value, ModuleType):
        return inner(_members(value)) if is_users(value) else (value.__name__, getattr(value, "__version__", ""))
    if isinstance(value, type | FunctionType):
        return _definition(value, inner)
    if hasattr(value, "__wrapped__"):
        return inner(value.__wrapped__)
    if hasattr(value, "get_params"):
        return inner((type(value), value.get_params(deep=False)))
    if is_users(sys.modules.get(type(value).__module__)) and hasattr(value, "__dict__"):
        return inner((type(value), vars(value)))
    try:
        return joblib.hash(value)
    except Exception:  # a lock, an open file: such things hold no setting
        return type(value).__qualname__


def _members(owner: Any) -> dict[str, Any]:
    return {k: v for k, v in vars(owner).items() if not k.startswith("__") or isinstance(v, FunctionType)}


def _imported(name: str) -> ModuleType | None:
    """The module that a function imports when it runs."""
    try:
        return importlib.import_module(name)
    except (ImportError, ValueError):  # relative, or one that the function can do without
        return None


def _definition(value: type | FunctionType, inner: Any) -> Any:
    closure = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
    if not is_users(sys.modules.get(value.__module__)):
        package = sys.modules.get(value.__module__.partition(".")[0])
        made_from = inner(closure) if isinstance(value, FunctionType) else None
        return value.__module__, value.__qualname__, getattr(package, "__version__", ""), made_from
    if isinstance(value, type):
        return inner((value.__qualname__, value.__bases__, _members(value)))
    codes = list(_codes(value.__code__))
    bodies = [(c.co_code, c.co_names, [k for k in c.co_consts if not isinstance(k, CodeType)]) for c in codes]
    names = {name for code in codes for name in code.co_names}
    used = {name: value.__globals__[name] for name in names if name in value.__globals__}
    steps = (step for code in codes for step in dis.get_instructions(code))
    own_imports = [_imported(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
    return inner((bodies, value.__defaults__, value.__kwdefaults__, closure, used, own_imports))


def learner_digest(run: Run) -> str:
    """The method, its effective parameters and all code behind them, whatever the seed."""
    return digest([fingerprint(run.competitor.build(0, run.positive)), fingerprint(run.positive), versions()])


def run_key(run: Run, learner: str) -> str:
    return digest([run.rows.digest, run.data.digest, run.data.name, learner, run.protocol, run.seed])
