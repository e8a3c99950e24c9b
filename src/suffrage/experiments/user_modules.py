"""Pickles that carry the user's modules as source, and import them where they are opened.

DEAP's `creator` is one namespace for a whole process, so each set of modules is given its own classes in it.
Stored models name `load_model_parcel`, so it may not move.
"""

import ast
import atexit
import builtins
import importlib
import pickle
import re
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import resolve_name, spec_from_file_location
from io import BytesIO
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from deap import creator, gp

from suffrage.experiments.versions import is_users

PICKLING_ERRORS = (TypeError, ValueError, pickle.PicklingError)
MOST_ITEMS = 10_000  # in a list or an array that counts as a setting
Classes = dict[str, type]
Sources = tuple[tuple[str, str, bytes], ...]  # each module's name, file and text
# The classes that each module made in `creator`, where it was suffrage that imported the module.
_made_by: dict[str, Classes] = {}


def _creator_classes() -> Classes:
    return {name: value for name, value in vars(creator).items() if isinstance(value, creator.MetaCreator)}


@contextmanager
def creator_holding(classes: Classes) -> Iterator[None]:
    """Let `creator` hold these classes and no others, and then put back what it held."""

    def hold(wanted: Classes) -> None:
        for name in _creator_classes():
            delattr(creator, name)
        vars(creator).update(wanted)

    before = _creator_classes()
    hold(classes)
    try:
        yield
    finally:
        hold(before)


def script_classes() -> Classes:
    """Give the classes in `creator` that no module of a grid's made."""
    of_modules = {made for classes in _made_by.values() for made in classes.values()}
    return {name: made for name, made in _creator_classes().items() if made not in of_modules}


def import_users_module(name: str) -> ModuleType:
    """Import a module, and note the classes that it makes in `creator`. They replace none of a script's."""
    before, scripts, is_new = _creator_classes(), script_classes(), name not in sys.modules
    read_source.cache_clear()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "A class named .* has already been created")
        module = importlib.import_module(name)
    if is_new:
        made = {key: value for key, value in _creator_classes().items() if value is not before.get(key)}
        for key, replaced in _made_by.get(name, {}).items():  # those of an earlier import of this name
            if getattr(creator, key, None) is replaced:
                delattr(creator, key)
        _made_by[name] = made
        vars(creator).update(scripts)
    return module


@cache
def read_source(file: str) -> bytes:
    """Read a file once for a study, so that an edit while the study runs reaches none of its runs."""
    return Path(file).read_bytes()


def imported_names(tree: ast.AST) -> Iterator[str]:
    """List every name that may be a module, even from inside a function."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (base := "." * node.level + (node.module or ""))
            yield from (f"{base}.{alias.name}" if node.module else base + alias.name for alias in node.names)


@lru_cache(256)
def _imports_of(text: bytes) -> tuple[str, ...]:
    return tuple(imported_names(ast.parse(text)))


@lru_cache(4096)
def _users_file(module: ModuleType | None) -> str:
    """Give the source file of a module of the user's, or an empty text."""
    file = getattr(module, "__file__", None) or ""
    return file if file.endswith(".py") and is_users(module) and Path(file).is_file() else ""


def has_users_modules() -> bool:
    """Say whether any module of the user's is loaded, apart from the script."""
    modules = (module for module in list(sys.modules.values()) if type(module) is ModuleType)
    return any(_users_file(module) for module in modules if module.__name__ != "__main__")


def _sources(names: Iterable[str]) -> Sources:
    """Collect these modules, their packages, and the user's other modules that they import."""
    found: dict[str, tuple[str, str, bytes]] = {}
    waiting = list(names)
    while waiting:
        module = sys.modules.get(name := waiting.pop())
        if name in found or name == "__main__" or module is None or not (file := _users_file(module)):
            continue
        text = module.__loader__.text if isinstance(module.__loader__, _Loader) else read_source(file)
        found[name] = (name, file, text)
        for imported in _imports_of(text):
            with suppress(ImportError):  # a relative import outside any package
                waiting.append(resolve_name(imported, module.__package__))
        waiting += [name.rsplit(".", depth)[0] for depth in range(1, name.count(".") + 1)]
    return tuple(sorted(found.values()))


def _relative_path(name: str, file: str) -> str:
    return name.replace(".", "/") + ("/__init__.py" if Path(file).name == "__init__.py" else ".py")


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names_in(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes the user's `modules` that a pickle needs, and the `names` that code from a script or notebook uses."""

    def __init__(self) -> None:
        self.content = BytesIO()
        self.modules: dict[str, None] = {}
        self.names: set[str] = set()
        super().__init__(self.content)

    def reducer_override(self, value: Any) -> Any:
        # DEAP's own way replaces the class in `creator`, and looks a constant up by its address in another process.
        if isinstance(value, creator.MetaCreator):
            return creator.MetaCreator, value.reduce_args
        if isinstance(value, gp.MetaEphemeral):
            return gp.MetaEphemeral, (value.name, value.func, value.ret)
        if isinstance(value, type | FunctionType | ModuleType):
            name = value.__name__ if isinstance(value, ModuleType) else value.__module__
            if _users_file(sys.modules.get(name)):
                self.modules[name] = None
            if isinstance(value, FunctionType) and (name == "__main__" or name not in sys.modules):
                self.names |= _names_in(value.__code__)
        return super().reducer_override(value)


def _survey(value: Any) -> _Pickler:
    pickler = _Pickler()
    with suppress(*PICKLING_ERRORS):  # what was found until then still counts
        pickler.dump(value)
    return pickler


def code_files(value: Any) -> dict[str, bytes]:
    """Give the source of the user's code that a value reaches, by path. A script counts if it defines any of it."""
    modules = _survey(value).modules
    files = {_relative_path(name, file): text for name, file, text in _sources(modules)}
    if "__main__" in modules:
        script = _users_file(sys.modules["__main__"])
        files.setdefault(Path(script).name, read_source(script))
    return files


def classes_for(value: Any) -> Classes:
    """Give what `creator` must hold while a value is used in this process, and not sent to another."""
    made = (_made_by.get(name, {}) for name, _, _ in _sources(_survey(value).modules))
    return _creator_classes() | {name: one for classes in made for name, one in classes.items()}


def within_reach(parts: Mapping[str, Any], value: Any) -> dict[str, Any]:
    """Leave out the parts from modules of the user's that a value does not import, which are another competitor's."""
    reached = {"__main__", *(name for name, _, _ in _sources(_survey(value).modules))}
    return {
        key: part
        for key, part in parts.items()
        if part.__module__ in reached or not _users_file(sys.modules.get(part.__module__))
    }


class Parcel(NamedTuple):
    """A pickle, with the `sources` that it needs. The modules in `roots` are imported before it is read."""

    sources: Sources
    roots: tuple[str, ...]
    content: bytes


def _is_plain(value: Any) -> bool:
    """Say whether a value is plain data, and too small to be a table that the module loaded."""
    if type(value) in (list, tuple, set, frozenset, dict):
        return len(value) <= MOST_ITEMS and all(map(_is_plain, value.items() if type(value) is dict else value))
    if type(value) is np.ndarray:
        return bool(value.size <= MOST_ITEMS and value.dtype != object)
    return value is None or type(value) in (bool, int, float, str, range) or isinstance(value, np.generic)


def settings_of(module: ModuleType) -> dict[str, Any]:
    """Give a module's public variables that hold plain data."""
    return {name: value for name, value in vars(module).items() if name[0] != "_" and _is_plain(value)}


def pack(value: Any) -> Parcel:
    """Pickle a value, with the classes that a script made for it in `creator`, and its modules' plain settings."""
    (pickler := _Pickler()).dump(value)
    sources = _sources(pickler.modules)
    text = b"\n".join(text for _, _, text in sources).decode(errors="replace")
    used = pickler.names | set(re.findall(r"creator\.(\w+)", text))
    made = set(re.findall(r"""create\(\s*["'](\w+)""", text)) - pickler.names
    classes = {name: one for name, one in script_classes().items() if name in used - made}
    # A script may have set a module's constant after importing it.
    settings = {name: settings_of(sys.modules[name]) for name, _, _ in sources}
    pickler.dump((classes, {name: one for name, one in classes.items() if name in pickler.names}, settings))
    roots = tuple(name for name in pickler.modules if name != "__main__")
    return Parcel(_sources(roots), roots, pickler.content.getvalue())


class _Loader(SourceFileLoader):
    """Runs the text that was sent, whatever the file holds by now."""

    def __init__(self, name: str, file: str, text: bytes, importer: Callable[..., ModuleType]) -> None:
        super().__init__(name, file)
        self.text, self._importer = text, importer

    def exec_module(self, module: ModuleType) -> None:
        # An import inside a function may run long after a stored model was loaded, and must find its sources then.
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._importer}
        super().exec_module(module)

    def get_code(self, fullname: str | None) -> CodeType:
        return compile(self.text, self.path, "exec", dont_inherit=True)


class _Finder:
    """Imports the modules that were sent, and keeps them apart from any others of their names."""

    def __init__(self, sources: Sources, roots: tuple[str, ...]) -> None:
        self.sources = {name: (file, text) for name, file, text in sources}
        self.names = {name.rsplit(".", depth)[0] for name in self.sources for depth in range(name.count(".") + 1)}
        self.folder = ""
        self.modules: dict[str, ModuleType] = {}
        self.classes: Classes = {}
        with self.installed():
            for name in roots:
                importlib.import_module(name)
            self.modules, self.classes = self._loaded(), _creator_classes()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.sources:
            return ModuleSpec(name, None, is_package=True) if name in self.names else None
        file, text = self.sources[name]
        if not Path(file).is_file():  # Tracebacks and numba's cache need a file.
            if not self.folder:
                self.folder = tempfile.mkdtemp(prefix="suffrage-code-")
                atexit.register(shutil.rmtree, self.folder, ignore_errors=True)
            copy = Path(self.folder, _relative_path(name, file))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text)
            file = str(copy)
        return spec_from_file_location(name, file, loader=_Loader(name, file, text, self._import))

    def _import(self, name: str, scope: Any = None, own: Any = None, names: Any = (), level: int = 0) -> ModuleType:
        if self in sys.meta_path or not (level or name in self.names):
            return __import__(name, scope, own, names, level)
        with self.installed():
            module = __import__(name, scope, own, names, level)
            self.modules |= self._loaded()
        return module

    def _loaded(self) -> dict[str, ModuleType]:
        return {name: sys.modules[name] for name in self.names if name in sys.modules}

    @contextmanager
    def installed(self) -> Iterator[None]:
        hidden = {name: sys.modules.pop(name) for name in self._loaded()}
        sys.modules.update(self.modules)
        sys.meta_path.insert(0, self)
        try:
            with creator_holding(self.classes):
                yield
        finally:
            sys.meta_path.remove(self)
            for name in self._loaded():
                del sys.modules[name]
            sys.modules.update(hidden)


_finder = cache(_Finder)  # so that a worker imports, and compiles, a competitor's modules once


def forget_parcels() -> bool:
    """Drop the modules that were sent, with their classes. Say whether no other module of the user's is loaded."""
    _finder.cache_clear()
    importlib.invalidate_caches()
    return not has_users_modules()


def _read(parcel: Parcel) -> tuple[Any, Classes, Classes, dict[str, dict[str, Any]]]:
    unpickler = pickle.Unpickler(BytesIO(parcel.content))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Ephemeral .* cannot be pickled")
        return unpickler.load(), *unpickler.load()


@contextmanager
def opened(parcel: Parcel) -> Iterator[Any]:
    """Give the value that was packed. Its modules, and their classes in `creator`, are in place only inside."""
    with _finder(parcel.sources, parcel.roots).installed():
        value, classes, named_by_script, settings = _read(parcel)
        vars(creator).update(classes | _creator_classes() | named_by_script)
        for name in settings.keys() & sys.modules.keys():
            vars(sys.modules[name]).update(settings[name])
        yield value


def load_model_parcel(sources: Sources, roots: tuple[str, ...], content: bytes) -> Any:
    """Load a stored model with the code that it was fitted with, and disturb no module or class that is in use."""
    parcel = Parcel(sources, roots, content)
    if _sources(roots) == sources and not any(b"creator" in text for _, _, text in sources):
        model, classes, _, _ = _read(parcel)  # The same code is loaded already.
    else:
        with opened(parcel) as model:
            # The model outlives this block, so its modules keep a `creator` of their own.
            own, classes = ModuleType(creator.__name__), _creator_classes()
            vars(own).update(vars(creator))
            vars(own)["create"] = lambda name, base, **attributes: setattr(
                own, name, creator.MetaCreator(name, creator.class_replacers.get(base, base), attributes)
            )
            for module in (sys.modules[name] for name, _, _ in sources if name in sys.modules):
                vars(module).update({key: own for key, value in vars(module).items() if value is creator})
            classes = {name: one for name, one in classes.items() if name not in _finder(sources, roots).classes}
        _finder.cache_clear()  # These modules are the model's now.
    vars(creator).update(classes | _creator_classes())  # for code from a script, which knows only the one `creator`
    return model


class _StoredModel:
    def __init__(self, parcel: Parcel) -> None:
        self.parcel = parcel

    def __reduce__(self) -> tuple[Any, ...]:
        return load_model_parcel, tuple(self.parcel)


def model_pickle(model: Any) -> bytes:
    """Pickle a model so that `pickle.loads` opens it without the user's files."""
    return pickle.dumps(_StoredModel(pack(model)))
