"""Reading the rules that a person requires of a learner."""

from suffrage.constraints import Limit
from suffrage.errors import UserError, naming
from suffrage.estimator.training import Training
from suffrage.model.parsing import WrittenRule, written_rules
from suffrage.model.renumbering import renumbered

REQUIRE = Limit(lambda text: isinstance(text, str), 'the text of rules, such as "IF wear > 240 THEN failure"')


def required_rules(text: str | None, training: Training, target: str) -> list[WrittenRule]:
    """The rules, with each formula at its position among the training's columns."""
    if text is None:
        return []
    n, names = training.n_inputs, [column.name for column in training.columns]
    with naming("the required rules"):
        formulas, rules = written_rules(
            text, training.columns[:n], training.classes.tolist(), training.matrix[:, :n], target
        )
        for rule in (rule for rule in rules if not rule.conditions):
            raise UserError(f"line {rule.line} has no condition; leave it out, since the default is learnt")
    positions = {at: at for at in range(n)} | {at: names.index(one.name) for at, one in enumerate(formulas, n)}
    return [renumbered(rule, positions) for rule in rules]
