"""The method that `fit` uses if none is named."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from suffrage.errors import UserError, listed, naming
from suffrage.learners import find_learner

if TYPE_CHECKING:
    from suffrage.data.dataset import Dataset

SCORECARD, FUZZY, LIST = "scorecard", "fuzzy-rules", "rule-list"


def _only_for(method: str, other: str, params: Mapping[str, Any]) -> list[str]:
    """List the settings that `method` takes and `other` does not."""
    from suffrage.experiments.methods.competitors import Competitor

    if not params:  # which spares loading the other method
        return []
    own, others = (Competitor(name).new_estimator().get_params() for name in (method, other))
    return [key for key in params if key.startswith(f"{method}.") or (key in own and key not in others)]


def _suit_a_scorecard(params: Mapping[str, Any]) -> bool:
    """Say whether it takes every setting. A misspelt one goes to `fuzzy-rules`, which has more names to suggest."""
    own = find_learner(SCORECARD)().get_params()
    return all(key in own or key.startswith(f"{SCORECARD}.") for key in params)


def default_method(
    params: Mapping[str, Any], read: Callable[[], "Dataset"], *, wants_scores: bool, is_alarm: bool = False
) -> str:
    """Choose a scorecard for two classes and a rule list for more, unless settings or required rules ask otherwise."""
    from suffrage.progress import say_notes
    from suffrage.syntax.rules import has_fuzzy_rules

    def method_with_points() -> str:
        has_two_sides = is_alarm or params.get("positive_class") is not None or len(read().classes) == 2
        return SCORECARD if has_two_sides and _suit_a_scorecard(params) else FUZZY

    for_list = _only_for(LIST, FUZZY, params)
    needs_points = wants_scores or is_alarm or any(_only_for(one, LIST, params) for one in (SCORECARD, FUZZY))
    if not needs_points and isinstance(required := params.get("require"), str):
        classes = read().classes.tolist()
        with naming("the required rules"):
            if not (needs_points := has_fuzzy_rules(required, classes)):
                return LIST
    if needs_points and for_list:
        raise UserError(
            f"only {LIST} takes {listed(for_list)}, and the default here is {method_with_points()}; "
            f"add --method {LIST}, or leave it out"
        )
    if not needs_points and len(read().classes) != 2:
        return LIST
    if for_list:
        say_notes(
            [f"the method is {LIST}, since {SCORECARD}, the default for two classes, takes no {listed(for_list)}"]
        )
    return LIST if for_list else method_with_points()
