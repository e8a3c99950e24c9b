"""The user's own code, named as `module:function` in a grid file or a setting."""

import importlib
import inspect
import re
import sys
from collections.abc import Mapping
from functools import partial, reduce
from pathlib import Path
from typing import Any

from sklearn.base import is_classifier

from suffrage.errors import UserError, unknown
from suffrage.experiments.methods.competitors import Competitor
from suffrage.experiments.user_modules import import_users_module
from suffrage.experiments.versions import is_users

_REFERENCE = re.compile(r"[\w.]+:[\w.]+")
_SLOTS = ("init", "select", "mate", "mutate", "survive", "fitness", "niching", "stats")
# For each folder that was searched: the modules that were loaded before, and whether it was on the path.
_searched: dict[Path, tuple[set[str], bool]] = {}


def is_reference(value: Any) -> bool:
    return isinstance(value, str) and bool(_REFERENCE.fullmatch(value))


def forget_loaded_modules() -> None:
    """So that a module that was edited, or another folder's of the same name, is read afresh."""
    while _searched:
        folder, (modules, on_path) = _searched.popitem()
        for name in set(_modules_under(folder)) - modules:
            del sys.modules[name]
        if not on_path and str(folder) in sys.path:
            sys.path.remove(str(folder))


def _modules_under(folder: Path) -> list[str]:
    names = []
    for name, module in list(sys.modules.items()):
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        if file.suffix == ".py" and file.is_relative_to(folder) and is_users(module) and module.__name__ == name:
            names.append(name)
    return names


def load_reference(reference: str, folder: Path) -> Any:
    """Import `module:name`, looking in `folder` first."""
    module_name, _, name = reference.partition(":")
    folder, no_bytecode = folder.resolve(), sys.dont_write_bytecode
    _searched.setdefault(folder, (set(sys.modules), str(folder) in sys.path))
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # it stays, last, for imports inside the user's functions
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # Python takes a file for unchanged if an edit kept its size and its second
    importlib.invalidate_caches()
    try:
        module = import_users_module(module_name)
    except Exception as error:
        raise UserError(f"cannot import {reference} ({type(error).__name__}: {error}); looked in {folder}") from None
    finally:
        sys.dont_write_bytecode = no_bytecode
        sys.path.remove(str(folder))
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise unknown(f"function in {module_name}", name, (n for n in dir(module) if n[0] != "_")) from None


def _arguments(entry: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    return {name: resolve_setting(name, argument, folder) for name, argument in entry.items() if name != "call"}


def construct(entry: Mapping[str, Any], folder: Path) -> Any:
    """What {call = "module:Class", ...} makes."""
    if not is_reference(entry["call"]):
        raise UserError(f'call must be "module:Class", not {entry["call"]!r}')
    return _made(entry["call"], load_reference(entry["call"], folder), _arguments(entry, folder))


def _made(reference: str, kind: Any, arguments: Mapping[str, Any]) -> Any:
    try:
        return kind(**arguments)
    except Exception as error:
        raise UserError(f"cannot make a {reference}: {error}; give its arguments as parameters") from None


def resolve_setting(key: str, value: Any, folder: Path) -> Any:
    """A parameter's value, with `module:name` or {call = "module:name", ...} turned into a callable or an estimator."""
    if key == "formulas" and isinstance(value, Mapping):  # that search has slots of its own
        return {name: resolve_setting(name, setting, folder) for name, setting in value.items()}
    if key == "estimator" and is_reference(value):
        value = {"call": value}
    if isinstance(value, Mapping) and is_reference(value.get("call")):
        target, arguments = load_reference(value["call"], folder), _arguments(value, folder)
        return (
            _made(value["call"], target, arguments) if hasattr(target, "get_params") else partial(target, **arguments)
        )
    return load_reference(value, folder) if key in _SLOTS and is_reference(value) else value


def competitor_for(method: Any, folder: Path, settings: Mapping[str, Any] | None = None) -> Competitor:
    """From a method's name, a scikit-learn classifier, or `module:Class` with what it requires of the `settings`."""
    if is_reference(method):
        kind = load_reference(method, folder)
        parameters = inspect.signature(kind).parameters.values() if callable(kind) else ()
        required = {parameter.name for parameter in parameters if parameter.default is parameter.empty}
        method = _made(method, kind, {key: value for key, value in (settings or {}).items() if key in required})
    if isinstance(method, str):
        return Competitor(method)
    if isinstance(method, type) or not hasattr(method, "__sklearn_tags__") or not _is_classifier(method):
        raise UserError(f"{method!r} is neither a method's name nor an instance of a scikit-learn classifier")
    return Competitor(type(method).__name__, template=method)


def _is_classifier(estimator: Any) -> bool:
    try:
        return bool(is_classifier(estimator))
    except (AttributeError, TypeError, ValueError):  # a wrapper that was given something other than estimators
        return False
