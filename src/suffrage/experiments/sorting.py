"""The order in which labels are listed."""

import re

NUMBER = r"(?:(?<==)-)?\d+(?:\.\d+)?(?:e[+-]?\d+)?"


def natural(label: str) -> list[str | float]:
    """Give a key by which 2 comes before 16."""
    return [float(part) if at % 2 else part for at, part in enumerate(re.split(f"({NUMBER})", label))]
