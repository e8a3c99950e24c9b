"""Which class a label is. Scores, reports, test sets and label files all ask here."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import Column, as_text, category_positions, category_text
from suffrage.data.readers.numbers import as_fraction
from suffrage.data.readers.spelling import GAP_MARKS, one_width
from suffrage.errors import UserError, listed, unknown

LabelMap = Mapping[Any, Any]  # from a label as it is written to the class that it means
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d*|,00?)?(?:[eE][-+]?\d{1,3})?")


def _number_of(text: str) -> Decimal | None:
    """Read a label as the number that it is, if any. As in Python, True is 1."""
    text = {"True": "1", "False": "0"}.get(text, text.strip())
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _class_of(text: str, names: tuple[str, ...]) -> str | None:
    """Match a label as `predict` matches a category, or else by its number. Return None if no one class fits."""
    if text in names:
        return text
    if as_fraction(text) in names:  # release 0.2 knew a workbook's class 10% as 0.1
        return as_fraction(text)
    text = one_width(pd.Series([text], dtype="str"), names)[0]
    (position,) = category_positions([text], Column("class", "nominal", names))
    if position >= 0:
        return names[int(position)]
    number = _number_of(text)
    equal = [name for name in names if number is not None and _number_of(name) == number]
    return equal[0] if len(equal) == 1 else None


def _stated(label_map: LabelMap, names: tuple[str, ...]) -> dict[str, str]:
    stated = {}
    for label, meant in label_map.items():
        if (name := _class_of(category_text(meant), names)) is None:
            raise unknown("class", meant, names)
        stated[category_text(label)] = name
    return stated


def match_labels(labels: Any, classes: Iterable[Any], label_map: LabelMap | None = None, *, strict: bool) -> pd.Series:
    """Give each label as the text of its class, or as a gap if the row has no label.

    `label_map` overrules the matching. A label that matches no class is refused if `strict`, and else stays as it is.

    >>> match_labels(["1.00", "0", "none"], [0, 1], {"none": 0}, strict=True).tolist()
    ['1', '0', '0']
    """
    names = tuple(dict.fromkeys(map(category_text, classes)))
    texts = as_text(labels if isinstance(labels, pd.Series) else pd.Series(np.asarray(labels, dtype=object).ravel()))
    stated, found, unmatched = _stated(label_map or {}, names), {}, []
    for text in texts.dropna().unique():
        if (key := _class_of(text, tuple(stated)) if stated else None) and (key == text or text not in names):
            found[text] = stated[key]
        elif (name := _class_of(text, names)) is not None:
            found[text] = name
        elif (excluded := excluded_by(text, names)) and len(rest := set(names) - excluded) == 1:
            (found[text],) = rest
        elif text.strip() and text.strip() not in GAP_MARKS:
            found[text] = text
            unmatched.append(text)
    if strict and unmatched:
        raise _unmatched_error(unmatched, names)
    return texts.map(found).astype("str")


def joined_in(label: str, names: Sequence[str]) -> set[str]:
    """Give the classes that an alarm's label names, as in `screws`, `nuts or screws` or `(nuts or screws)`."""
    joined = {label} if label in names else set(label.removeprefix("(").removesuffix(")").split(" or "))
    return joined if joined <= set(names) else set()


def excluded_by(label: str, names: Sequence[str]) -> set[str]:
    """Give the classes that an alarm's label for the rest rules out, as in `not screws` or `not (nuts or screws)`."""
    return joined_in(label.removeprefix("not "), names) if label.startswith("not ") else set()


def without_labels_for_the_rest(names: Sequence[str]) -> list[str]:
    """Leave out a label such as `not screws`, which mixes several classes, unless it is one of only two."""
    return [name for name in names if len(names) == 2 or not excluded_by(name, names)]


def check_labels_for_the_rest(classes: Iterable[Any], positive: Sequence[str]) -> None:
    """Refuse to learn a label such as `not screws` as a class beside those that it covers."""
    names = list(map(category_text, classes))
    for name in names:
        excluded = excluded_by(name, names)
        if excluded and len(names) > len(excluded) + 1 and not (positive and set(positive) <= excluded):
            options = " ".join(f"--positive {shlex.quote(label)}" for label in sorted(excluded))
            raise UserError(
                f"the label {name!r} means any class but {listed(sorted(excluded))}, so only an alarm can learn "
                f"from it; use {options} (in Python, positive_class), or give those impacts their own classes"
            )


def _unmatched_error(unmatched: Sequence[str], names: Sequence[str]) -> UserError:
    what = f"label {unmatched[0]!r} is" if len(unmatched) == 1 else f"labels {listed(map(repr, unmatched), 5)} are"
    return UserError(
        f"the {what} none of the classes {listed(names)}; correct the data, or say which class is meant, "
        f'with `score --label "{unmatched[0]}=CLASS"` or label_map={{{unmatched[0]!r}: CLASS}}'
    )


def parse_label_map(entries: Iterable[str], classes: Iterable[Any]) -> dict[str, str]:
    """Read entries such as `Bad loan=bad`. Either side may hold an equals sign, as the class <=50K does."""
    names, label_map = tuple(map(category_text, classes)), dict[str, str]()
    for entry in entries:
        cuts = [(entry[:at].strip(), entry[at + 1 :].strip()) for at, sign in enumerate(entry) if sign == "="]
        fitting = [(label, meant) for label, meant in cuts if label and _class_of(meant, names) is not None]
        if not fitting:
            raise UserError(f"--label takes LABEL=CLASS, with one of the classes {listed(names)}, and not {entry!r}")
        label_map.update(fitting[:1])
    return label_map
