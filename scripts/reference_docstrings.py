"""An extension for mkdocstrings, which reads the source and so would miss the entries that `with_parameters` adds."""

from inspect import cleandoc
from pkgutil import resolve_name

import griffe

from suffrage.model.data import ModelData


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
