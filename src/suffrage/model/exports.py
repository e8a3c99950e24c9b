"""The text formats that a model can be written in."""

from collections.abc import Callable

# Each takes a Model, and any options of its own.
EXPORTS: dict[str, Callable[..., str]] = {
    "text": lambda model: model.describe(),
    "sql": lambda model, **options: model.to_sql(**options),
}
