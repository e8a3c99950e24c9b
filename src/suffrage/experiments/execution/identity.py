"""What makes two runs the same run: data, method, effective parameters, protocol, seed and code."""

import ast
import importlib
import inspect
import sys
import sysconfig
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib

from suffrage.experiments.runs import Run
from suffrage.experiments.versions import PACKAGE, digest, versions

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_INSTALLED = tuple(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib"))


def is_users(module: ModuleType | None) -> bool:
    """Whether a module is the user's own, and so may change without any version changing."""
    file = getattr(module, "__file__", None)
    if file is None:
        return module is None or module.__name__ == "__main__"
    return not any(Path(file).is_relative_to(folder) for folder in (*_INSTALLED, PACKAGE))


def _source_of(module: ModuleType | None) -> ast.Module:
    """Parsed, so that comments and layout do not count. Of a script, only what it defines and imports counts."""
    file = Path(getattr(module, "__file__", None) or "")
    tree = ast.parse(file.read_bytes() if file.suffix == ".py" and file.is_file() else "")
    if module is None or module.__name__ == "__main__":
        tree.body = [node for node in tree.body if isinstance(node, _DEFINITIONS)]
    return tree


def _user_sources(module: ModuleType | None, found: dict[str, str]) -> dict[str, str]:
    """A digest of the module's file, and of each file of the user's that it imports, even inside a function."""
    tree = _source_of(module)
    found[getattr(module, "__name__", "")] = digest(ast.dump(tree))
    for node in ast.walk(tree):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
        if isinstance(node, ast.ImportFrom):
            base = "." * node.level + (node.module or "")
            names = [base, *(f"{base}.{name}" if node.module else base + name for name in names)]
        for name in names:
            with suppress(ImportError, ValueError, TypeError):  # it is no module, or one that the code can do without
                imported = importlib.import_module(name, getattr(module, "__package__", None))
                if is_users(imported) and imported.__name__ not in found:
                    _user_sources(imported, found)
    return found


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
    if is_dataclass(value) and not isinstance(value, type):
        return inner((type(value), vars(value)))
    if isinstance(value, ModuleType):
        return _user_sources(value, {}) if is_users(value) else (value.__name__, getattr(value, "__version__", ""))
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


def _definition(value: type | FunctionType, inner: Any) -> Any:
    """Its code's version or source, and the values that it was given at run time."""
    module = sys.modules.get(value.__module__)
    closure = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
    if not is_users(module):
        package = sys.modules.get(value.__module__.partition(".")[0])
        return value.__module__, value.__qualname__, getattr(package, "__version__", ""), inner(closure)
    if isinstance(value, type):
        own: list[Any] = [value.__bases__, {k: v for k, v in vars(value).items() if k[:2] != "__" and k != "_abc_impl"}]
    else:
        # The code itself too, since a notebook has no file and a script's lambdas are not among its definitions.
        body, names = _code_of(value.__code__)
        used = {name: value.__globals__[name] for name in names if name in value.__globals__}
        own = [body, closure, value.__defaults__, value.__kwdefaults__, used]
    return value.__qualname__, _user_sources(module, {}), inner(own)


def _code_of(code: CodeType) -> tuple[list[Any], set[str]]:
    parts = [_code_of(k) if isinstance(k, CodeType) else ([k], set()) for k in code.co_consts]
    return [code.co_code, code.co_names, *(body for body, _ in parts)], set(code.co_names).union(*(n for _, n in parts))


def learner_digest(run: Run) -> str:
    """The method, its effective parameters and all code behind them, whatever the seed."""
    return digest([fingerprint(run.competitor.build(0, run.positive)), fingerprint(run.positive), versions()])


def run_key(run: Run, learner: str) -> str:
    return digest([run.rows.digest, run.data.digest, run.data.name, learner, fingerprint(run.protocol), run.seed])
