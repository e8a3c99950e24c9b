"""The part of suffrage's own source that a run depends on."""

import ast
from functools import cache

from suffrage.experiments.user_modules import imported_names
from suffrage.experiments.versions import PACKAGE, digest, versions

# These only show, store or list things, or they read a table, whose content is part of a run's identity anyway.
_INERT = (
    *("errors", "files", "learners", "plotting", "processes", "progress", "svg", "tables"),
    *("data.readers.cells", "data.readers.numbers", "explaining", "review.page", "review.report", "review.guarantees"),
    *("model.drawing", "model.exports", "model.kinds"),
    *("experiments.evaluation.pictures", "experiments.pyfunc", "experiments.methods.precompilation"),
    "experiments.user_modules",
)
_LIBRARIES = {name: name for name in ("deap", "numba", "numpy", "pandas", "scipy")} | {"sklearn": "scikit-learn"}


def without_docstrings(tree: ast.Module) -> str:
    """Comments and layout are gone already."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.dump(tree)


@cache
def _module(name: str) -> tuple[str, tuple[str, ...]] | None:
    """A digest of one of our modules, and what it imports."""
    package, *parts = name.split(".")
    place = PACKAGE.joinpath(*parts)
    file = place / "__init__.py" if place.is_dir() else place.with_suffix(".py")
    if package != "suffrage" or not file.is_file() or any(f"{name}.".startswith(f"suffrage.{x}.") for x in _INERT):
        return None
    tree = ast.parse(file.read_bytes())
    return digest(without_docstrings(tree)), tuple(imported_names(tree))


@cache
def own_code(modules: frozenset[str]) -> tuple[str, dict[str, str]]:
    """A digest of these modules and of all that they import, and the versions of the libraries that they use."""
    digests, seen, waiting = {}, set(), ["suffrage.experiments.evaluation.runs", *modules]
    while waiting:
        if (name := waiting.pop()) not in seen and (module := _module(name)):
            digests[name] = module[0]
            waiting += module[1]
        seen.add(name)
    used = {library for name in seen if (library := _LIBRARIES.get(name.partition(".")[0]))}
    return digest(sorted(digests.items())), {name: versions()[name] for name in sorted({"python", *used})}
