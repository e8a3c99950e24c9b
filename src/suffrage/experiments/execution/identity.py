"""What makes two runs the same run: data, method, effective parameters, protocol, seed and code."""

import ast
import importlib
import inspect
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from functools import partial
from numbers import Integral
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib
from deap import base, creator, gp

from suffrage.estimator.base import TableClassifier
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.execution.own_code import own_code, without_docstrings
from suffrage.experiments.user_modules import imported_names, script_classes
from suffrage.experiments.versions import digest, is_users

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_ANY_SEED = 2_718_281_828  # stands for the run's seed; 0 would pass for a `random_state=0` of the user's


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
    found[getattr(module, "__name__", "")] = digest(without_docstrings(tree))
    for name in imported_names(tree):
        with suppress(ImportError, ValueError, TypeError):  # it is no module, or one that the code can do without
            imported = importlib.import_module(name, getattr(module, "__package__", None))
            if is_users(imported) and imported.__name__ not in found:
                _user_sources(imported, found)
            elif name.startswith("suffrage.") and module is not sys.modules["__main__"]:
                found[name] = name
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
        return inner((type(value), vars(value) | (_settings_of(value) if hasattr(value, "get_params") else {})))
    if isinstance(value, ModuleType):
        return _user_sources(value, {}) if is_users(value) else (value.__name__, getattr(value, "__version__", ""))
    if isinstance(value, creator.MetaCreator):
        return inner(value.reduce_args)
    if isinstance(value, gp.MetaEphemeral):  # whose pickle holds its address
        return inner((value.name, value.func, value.ret))
    if isinstance(value, base.Toolbox | gp.PrimitiveSetTyped):
        return inner(vars(value))
    if isinstance(value, type | FunctionType):
        return _definition(value, inner)
    if hasattr(value, "__wrapped__"):
        return inner(value.__wrapped__)
    if hasattr(value, "get_params"):
        return inner((type(value), _settings_of(value)))
    if is_users(sys.modules.get(type(value).__module__)) and hasattr(value, "__dict__"):
        return inner((type(value), vars(value)))
    try:
        return joblib.hash(value)
    except Exception:  # a lock, an open file: such things hold no setting
        return type(value).__qualname__


def _settings_of(estimator: Any) -> dict[str, Any]:
    """Give an estimator's parameters, with 1.0 written as 1 wherever the two mean the same."""
    params = estimator.get_params(deep=False)
    return {name: value if _type_matters(estimator, name) else _as_whole(value) for name, value in params.items()}


def _type_matters(estimator: Any, name: str) -> bool:
    """Say whether a parameter may take 1 as a count and 1.0 as a share, as scikit-learn's `max_features` does."""
    if isinstance(estimator, TableClassifier):
        return False
    if constraints := getattr(estimator, "_parameter_constraints", {}).get(name):
        return any(getattr(constraint, "type", constraint) is Integral for constraint in constraints)
    return name.startswith(("max_", "min_", "n_"))


def _as_whole(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if type(value) is partial:
        return partial(value.func, *value.args, **_as_whole(value.keywords))
    if type(value) is dict:
        return {key: _as_whole(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return [_as_whole(item) for item in value]
    return value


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
        if module is None or module.__name__ == "__main__":  # A script's calls of `creator.create` are not read.
            used |= {f"creator.{name}": made for name, made in script_classes().items() if name in names}
        own = [body, closure, value.__defaults__, value.__kwdefaults__, used]
    return value.__qualname__, _user_sources(module, {}), inner(own)


def _code_of(code: CodeType) -> tuple[list[Any], set[str]]:
    parts = [_code_of(k) if isinstance(k, CodeType) else ([k], set()) for k in code.co_consts]
    return [code.co_code, code.co_names, *(body for body, _ in parts)], set(code.co_names).union(*(n for _, n in parts))


def _our_modules(part: Any) -> Iterator[str]:
    """Those that a fingerprint names."""
    if isinstance(part, list | tuple | dict):
        for item in part:
            yield from _our_modules(item)
    elif isinstance(part, str) and part.startswith("suffrage."):
        yield part


@dataclass(frozen=True)
class Learner:
    """Digests of the `whole` learner, whatever the seed, and of our `code` for it alone."""

    whole: str
    code: str


def learner_of(run: Run) -> Learner:
    competitor = run.competitor
    estimators = [candidate.build(_ANY_SEED, run.positive) for candidate in competitor.candidates()]
    settings = fingerprint((estimators, list(competitor.tune), competitor.tune_metric, run.positive))
    if competitor.size:
        settings.append(fingerprint(competitor.size))
    code, libraries = own_code(frozenset(_our_modules([settings, fingerprint(type(run.protocol))])))
    return Learner(digest([settings, code, libraries]), code)


def run_key(run: Run, learner: Learner) -> str:
    return digest([run.rows.digest, run.data.digest, run.data.name, learner.whole, fingerprint(run.protocol), run.seed])
