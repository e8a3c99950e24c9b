"""Extend mkdocstrings with the entries that `with_parameters` adds, and with links to the pages that are named."""

import re
from inspect import cleandoc
from pathlib import Path
from pkgutil import resolve_name

import griffe

from suffrage.model.data import ModelData

PAGE = re.compile(r"\bdocs/([\w/-]+\.md)")
DOCS = Path(__file__).resolve().parent.parent / "docs"


def link_to(mention: re.Match[str]) -> str:
    """Turn a mention such as docs/grids.md into a link from reference/python.md, under the page's title."""
    title = (DOCS / mention[1]).read_text(encoding="utf-8").splitlines()[0].removeprefix("# ")
    return f"[{title}](../{mention[1]})"


class ParametersInDocstrings(griffe.Extension):
    def on_class_members(self, *, cls, **_):
        if any(decorator.callable_path.endswith(".with_parameters") for decorator in cls.decorators):
            classifier = resolve_name(cls.path)
            cls.docstring.value = cleandoc(classifier.__doc__)
            for name in cls.members.keys() & classifier.__dataclass_fields__.keys():
                cls.del_member(name)  # or each parameter would be listed again, as an attribute
        elif cls.path == "suffrage.public_model.Model":  # its fields are documented where they are declared
            fields = cleandoc(ModelData.__doc__).partition("\n\n")[2]
            cls.docstring.value = f"{cls.docstring.value}\n\n{fields}"


class LinksInDocstrings(griffe.Extension):
    def on_object(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = PAGE.sub(link_to, obj.docstring.value)
