"""A selection of the user's own, for selections.toml."""


def best_of_each_class(population, k, rng):
    """Draw a class, and then take the fitter of two of its rules."""
    by_class = {}
    for rule in population:
        by_class.setdefault(rule.label, []).append(rule)
    niches = list(by_class.values())
    parents = []
    for _ in range(k):
        niche = niches[rng.integers(len(niches))]
        rivals = [niche[position] for position in rng.integers(len(niche), size=2)]
        parents.append(max(rivals, key=lambda rule: rule.fitness))
    return parents
