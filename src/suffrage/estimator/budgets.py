"""How much work a search does on a table of some length, if its user sets no budget."""

from suffrage.fitness.tuning import SHARED


def step_share(n_words: int) -> float:
    """The share of its steps that a local search takes. On a long table each costs more, and fewer are needed."""
    return float(min(1.0, (SHARED.full_effort_words / n_words) ** SHARED.effort_power))


def evaluation_budget(n_words: int) -> float:
    """How many models to score at most, on bitsets of this length. Past 100,000 rows the work stays level."""
    return float(min(SHARED.evaluations / n_words**0.5, SHARED.most_work / n_words))
