"""A row's own values as text in SQL, by the steps of `phrases.py`."""

from dataclasses import dataclass

from suffrage.data.columns import Column
from suffrage.explaining.phrases import NUDGE, PLAIN_EXPONENTS, TINY, is_duration
from suffrage.model.exports.dialects import Dialect
from suffrage.model.fuzzy_rules import GRAIN


def in_grains(points: str) -> str:
    return f"FLOOR(({points}) * {GRAIN:.0e} + 0.5)"


def in_tenths(grains: str) -> str:
    return f"FLOOR(({grains} + {GRAIN / 20:.0e}) / {GRAIN / 10:.0e})"


def exponent_of(value: str) -> str:
    return f"FLOOR(LOG10(CASE WHEN ABS({value}) > {TINY} THEN ABS({value}) ELSE {TINY} END) + {NUDGE})"


def shift_of(exponent: str) -> str:
    return f"CASE WHEN {exponent} BETWEEN {PLAIN_EXPONENTS[0]} AND {PLAIN_EXPONENTS[1]} THEN 0 ELSE {exponent} END"


def _only_if(test: str, text: str) -> str:
    return f"CASE WHEN {test} THEN {text} ELSE '' END"


@dataclass(frozen=True)
class SqlPhrases:
    """Each method takes expressions, and gives one whose value is text. None of the values may be a gap."""

    dialect: Dialect

    def joined(self, *texts: str) -> str:
        return f"CONCAT({', '.join(texts)})" if self.dialect.has_only_concat else " || ".join(texts)

    def plain(self, number: str) -> str:
        """Write a number that is rounded already, with no exponent and no final zeros."""
        return self.dialect.writes["number"].format(number)

    def number(self, value: str, exponent: str, shift: str, digits: int) -> str:
        decimals = f"{digits - 1} - {exponent} + {shift}"
        scale = f"POWER(10, CASE WHEN {decimals} > 0 THEN {decimals} ELSE 0 END)"
        rounded = self.plain(f"FLOOR(ABS({value}) / POWER(10, {shift}) * {scale} + 0.5) / {scale}")
        power = _only_if(f"{shift} <> 0", self.joined("'e'", self.plain(shift)))
        text = self.joined(_only_if(f"{value} < 0", "'-'"), rounded, power)
        return f"CASE WHEN {value} = 0 THEN '0' ELSE {text} END"

    def date(self, seconds: str) -> str:
        return f"REPLACE({self.dialect.writes['date'].format(f'FLOOR({seconds})')}, ' 00:00:00', '')"

    def time(self, seconds: str, column: Column) -> str:
        millis = f"FLOOR(ABS({seconds}) * 1000 + 0.5)"

        def part(unit: int, within: int = 0) -> str:
            rest = f"({millis} - {within} * FLOOR({millis} / {within}e0))" if within else millis
            return f"FLOOR({rest} / {unit}e0)" if unit > 1000 else f"{rest} / 1e3"

        sign, last = _only_if(f"{seconds} < 0 AND {millis} > 0", "'-'"), [part(60000, 3600000), part(1000, 60000)]
        if is_duration(column):
            units = zip([part(86400000), part(3600000, 86400000), *last], "dhms", strict=True)
            texts = (_only_if(f"{size} > 0", self.joined(self.plain(size), f"'{unit} '")) for size, unit in units)
            return f"CASE WHEN {millis} = 0 THEN '0s' ELSE RTRIM({self.joined(sign, *texts)}) END"
        hours, minutes, rest = ((_only_if(f"{size} < 10", "'0'"), self.plain(size)) for size in (part(3600000), *last))
        return self.joined(sign, *hours, "':'", *minutes, "':'", *rest)

    def points(self, grains: str) -> str:
        """Write points above zero with one decimal."""
        tenths = in_tenths(grains)
        whole = f"FLOOR({tenths} / 1e1)"
        return self.joined(self.plain(whole), "'.'", self.plain(f"{tenths} - 10 * {whole}"))
