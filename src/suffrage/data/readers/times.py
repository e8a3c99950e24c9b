"""Times of day and durations: reading them, and writing one in the form that its column had.

A form is `hh:mm`, `h:mm:ss`, `m:ss` or the like, perhaps with ` AM` after it or `days ` before.
The form `units` is as in 1h 30m. A final `?` says that the hours may really be minutes.
"""

import re

import numpy as np
import pandas as pd

from suffrage.errors import UserError

DAY, MICRO = 86_400, 10**6
UNITS = "units"
_CLOCK = re.compile(
    r"(-?)(?:(\d{1,5}) days?,? \+?)?(\d{1,6}):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?(?: ?([AaPp])\.?[Mm]\.?)?"
)
# Other ways to write what _CLOCK or _PART reads. A time of day is taken as local, whatever its zone.
_RESPELT = {
    r"^(\d\d?)( ?[AaPp]\.?[Mm]\.?)$": r"\1:00\2",
    r"^(\d\d:\d\d:[\d.]+)(?:Z|[+-]\d\d(?::?\d\d)?)$": r"\1",
    r"^(\d\d?h\d\d)$": r"\1m",
}
_PART = r"(\d{1,6}(?:\.\d+)?) ?((?i:days?|d|hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s))"
_ISO = r"P(?:\d{1,6}D|(?:\d{1,6}D)?T(?:\d{1,6}(?:\.\d+)?[HMS])+)"
_SECONDS = {"d": DAY, "h": 3600, "m": 60, "s": 1}


def _respelt(cells: pd.Series) -> pd.Series:
    for pattern, usual in _RESPELT.items():
        cells = cells.str.replace(pattern, usual, regex=True)
    return cells


def is_time(cells: pd.Series, *, surely: bool = False) -> pd.Series:
    """A lone 5m or 3d could be a code, so it counts only beside 1h 30m or 2 days, or if they are `surely` times."""
    clocks = (cells := _respelt(cells)).str.fullmatch(f"{_CLOCK.pattern}|{_ISO}")
    if clocks.all():
        return clocks
    in_units = cells.str.fullmatch(f"(?:{_PART},? ?)+")
    return clocks | in_units if surely or cells[in_units].str.contains(r"[A-Za-z]{3}|[A-Za-z].*\d").any() else clocks


def _form_of(name: str, clocks: list[re.Match[str]], learnt: str) -> str:
    """What is in doubt is whether 13:08 starts with hours or with minutes."""
    if not clocks:
        return UNITS
    short, long = [c for c in clocks if not c[5]], [c for c in clocks if c[5]]
    padded, half = all(len(c[3]) > 1 for c in clocks), any(c[7] for c in clocks)
    if long and learnt.endswith("?"):
        raise UserError(
            f"column {name!r} holds {long[0][0]!r}, but training's times had two parts, which may start with hours or "
            "with minutes; write them all alike"
        )
    if learnt not in ("", UNITS):
        minutes = "h" not in learnt
    elif half or not short or any(c[6] for c in short):
        minutes = bool(short) and not half
    elif long and max(int(c[3]) for c in short) > max(24, *(int(c[3]) for c in long)):
        minutes = True
    elif long and not padded:
        raise UserError(
            f"in column {name!r}, {short[0][0]!r} beside {long[0][0]!r} may start with hours or with minutes; "
            "write the seconds in every cell"
        )
    else:
        minutes = False
    if minutes:
        return "mm:ss" if padded else "m:ss"
    doubt = "?" * (not long and not half and max(int(c[3]) for c in clocks) > 24)
    return "days " * any(c[2] for c in clocks) + "h" * padded + "h:mm" + ":ss" * bool(long) + " AM" * half + doubt


def _seconds(text: str, form: str) -> float:
    if not (clock := _CLOCK.fullmatch(text)):
        return sum(float(count) * _SECONDS[unit[0].lower()] for count, unit in re.findall(_PART, text))
    sign, days, first, second, third, fraction, half = clock.groups()
    if "h" in form or third:
        hours, minutes, seconds = int(first), int(second), int(third or 0)
    else:
        hours, minutes, seconds = 0, int(first), int(second)
    if half:
        hours = hours % 12 + (12 if half in "Pp" else 0)
    time = 3600 * hours + 60 * minutes + seconds + float(f"0.{(fraction or '')[1:]}")
    if days:  # As Python writes them, the sign belongs to the days alone.
        return int(sign + days) * DAY + time
    return -time if sign else time


def to_times(name: str, cells: pd.Series, learnt: str = "") -> tuple[pd.Series, str]:
    """The cells as timedeltas, and their form."""
    codes, texts = pd.factorize(_respelt(cells))
    form = _form_of(name, [clock for text in texts if (clock := _CLOCK.fullmatch(text))], learnt)
    times = np.array([round(MICRO * _seconds(text, form)) for text in texts], dtype="timedelta64[us]")
    return pd.Series(times[codes], cells.index), form


def refuse_two_readings(name: str, cells: pd.Series, form: str, learnt: str) -> None:
    """Refuse a new time that is read in one way by itself, and in the other in the `form` of its whole column."""
    for text in _respelt(cells).unique() if learnt in ("", UNITS) else ():
        clock = _CLOCK.fullmatch(text)
        if clock and not clock[5] and ("h" in _form_of(name, [clock], learnt)) != ("h" in form):
            raise UserError(f"in column {name!r}, {text!r} may start with hours or with minutes; write all three parts")


def is_time_of_day(times: pd.Series, form: str) -> bool:
    """Durations are seldom padded to two digits of hours, and seldom reach ten hours without passing 24."""
    within_a_day = pd.Timedelta(0) <= times.min() and times.max() <= pd.Timedelta(days=1)
    return form.startswith("h") and within_a_day and ("hh" in form or "AM" in form or times.max().seconds >= 36_000)


def time_text(seconds: float, form: str) -> str:
    """In the column's form, with seconds and their fraction wherever it takes them to be exact."""
    form, micros = form or "hh:mm:ss", round(MICRO * seconds)
    sign, (whole, rest) = "-" * (micros < 0), divmod(abs(micros), MICRO)
    fraction = f".{rest:06}".rstrip("0").rstrip(".")
    hours, minutes, last = whole // 3600, whole // 60 % 60, f"{whole % 60:02}{fraction}"
    if form == UNITS:
        parts = (f"{hours // 24}d", f"{hours % 24}h", f"{minutes}m", f"{whole % 60}{fraction}s")
        return sign + (" ".join(part for part in parts if part[:-1] != "0") or "0s")
    if "h" not in form:
        return f"{sign}{whole // 60:0{form.count('m')}}:{last}"
    days = half = ""
    if "days" in form and not sign:
        days, hours = f"{hours // 24} days ", hours % 24
    if "AM" in form and hours < 24:
        hours, half = (hours + 11) % 12 + 1, " AM" if hours < 12 else " PM"
    return f"{sign}{days}{hours:0{form.count('h')}}:{minutes:02}{f':{last}' * ('ss' in form or last != '00')}{half}"
