"""The method that `fit` uses if none is named."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from suffrage.errors import UserError, listed, naming

if TYPE_CHECKING:
    from suffrage.data.dataset import Dataset

FUZZY, LIST = "fuzzy-rules", "rule-list"


def _only_for(method: str, other: str, params: Mapping[str, Any]) -> list[str]:
    """List the settings that `method` takes and `other` does not."""
    from suffrage.experiments.methods.competitors import Competitor

    if not params:  # which spares loading the other method
        return []
    own, others = (Competitor(name).new_estimator().get_params() for name in (method, other))
    return [key for key in params if key.startswith(f"{method}.") or (key in own and key not in others)]


def default_method(params: Mapping[str, Any], read: Callable[[], "Dataset"], *, wants_scores: bool) -> str:
    """Choose a scorecard for two classes and a rule list for more, unless settings or required rules ask otherwise."""
    from suffrage.progress import say_notes
    from suffrage.syntax.rules import has_fuzzy_rules

    for_list, needs_fuzzy = _only_for(LIST, FUZZY, params), wants_scores or bool(_only_for(FUZZY, LIST, params))
    if not needs_fuzzy and isinstance(required := params.get("require"), str):
        classes = read().classes.tolist()
        with naming("the required rules"):
            if not (needs_fuzzy := has_fuzzy_rules(required, classes)):
                return LIST
    if needs_fuzzy and for_list:
        raise UserError(
            f"only {LIST} takes {listed(for_list)}, and the default here is {FUZZY}; "
            f"add --method {LIST}, or leave it out"
        )
    if needs_fuzzy:
        return FUZZY
    if len(read().classes) != 2:
        return LIST
    if for_list:
        say_notes([f"the method is {LIST}, since {FUZZY}, the default for two classes, takes no {listed(for_list)}"])
    return LIST if for_list else FUZZY
