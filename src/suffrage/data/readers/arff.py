"""Weka's ARFF, and KEEL's dialect of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from suffrage.data.limits import check_size
from suffrage.data.readers.java_dates import parse_java_dates
from suffrage.data.readers.numbers import merges
from suffrage.data.readers.raw import RawTable
from suffrage.data.readers.spelling import match_names
from suffrage.errors import UserError, unknown

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"""{_QUOTED}|[{{}},]|%.*|[^\s{{}},%]+""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_NEEDS_TOKENS = re.compile(r"""['"{%]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_MISSING = ("?", "<null>", "")


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    values: tuple[str, ...] = ()
    pattern: str = ""

    @property
    def sparse_default(self) -> str | None:
        """What a sparse row means by leaving this attribute out: Weka's stored zero."""
        if self.kind == "nominal":
            return self.values[0]
        return "0" if self.kind == "numeric" else None


def parse_arff(text: str) -> RawTable:
    """The table is indexed by line number. Of several KEEL outputs the last is the target, and none is a feature."""
    numbered = enumerate((line.strip() for line in re.split(r"\r\n|\n|\r", text)), start=1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    attributes, roles = _read_header(lines)
    body = dict(lines)
    check_size(len(body), len(attributes))
    rows = [_read_row(number, line, attributes) for number, line in body.items()]
    cells = pd.DataFrame(rows, index=list(body), columns=range(len(attributes)), dtype=object)
    frame = pd.concat([_convert(cells[i], attribute) for i, attribute in enumerate(attributes)], axis=1)
    names = [attribute.name for attribute in attributes]
    inputs, outputs = (_with_role(role, roles.get(role, []), names) for role in ("@input", "@output"))
    unused = {name: "is not among the @inputs" for name in names if inputs and name not in inputs}
    unused |= dict.fromkeys(outputs, "is one of the @outputs")
    return RawTable(
        names, frame.set_axis(names, axis=1), typed=True, target=outputs[-1] if outputs else None, unused=unused
    )


def _with_role(role: str, wanted: list[str], names: list[str]) -> list[str]:
    found = match_names(wanted, names)
    if absent := [name for name in wanted if name not in found]:
        raise unknown(f"attribute in {role}s", absent[0], names)
    return list(found.values())


def _read_header(lines: Iterator[tuple[int, str]]) -> tuple[list[_Attribute], dict[str, list[str]]]:
    attributes: list[_Attribute] = []
    roles: dict[str, list[str]] = {}
    for number, line in lines:
        keyword = line.split()[0].lower()
        if keyword == "@data" and attributes:
            return attributes, roles
        if declared := _ATTRIBUTE.match(line):
            attributes.append(_read_attribute(number, _unquote(declared[1]), declared[2]))
        elif (role := keyword.removesuffix("s")) in ("@input", "@output"):
            roles.setdefault(role, []).extend(_unquote(name) for name in _fields(_tokens(line)[1:]) if name)
        elif keyword != "@relation":
            raise UserError(f"line {number}: expected @attribute, but found {line[:40]!r}")
    raise UserError("no @data line follows the attributes, so this is not a whole ARFF or KEEL file")


def _read_attribute(number: int, name: str, declaration: str) -> _Attribute:
    tokens = _tokens(declaration) or [""]
    kind = tokens[0].lower().partition("[")[0]
    if kind == "{" and tokens[-1] == "}":
        return _Attribute(name, "nominal", tuple(dict.fromkeys(map(_unquote, _fields(tokens[1:-1])))))
    if kind in ("numeric", "real", "integer"):
        return _Attribute(name, "numeric")
    if kind == "string" or (kind == "date" and len(tokens) == 1):
        return _Attribute(name, kind)
    if kind == "date":
        return _Attribute(name, "date", pattern=_unquote(" ".join(tokens[1:])))
    if kind == "relational":
        raise UserError(f"line {number}: relational attributes such as {name!r} are not supported; flatten it")
    raise UserError(f"line {number}: attribute {name!r} has the unknown type {declaration[:40]!r}")


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if not token.startswith("%")]


def _fields(tokens: list[str]) -> list[str]:
    """Split at commas or, as Weka allows where there are none, at spaces."""
    if "," not in tokens:
        return tokens or [""]
    fields = [""]
    for token in tokens:
        if token == ",":
            fields.append("")
        else:
            fields[-1] += f" {token}" if fields[-1] else token
    return fields


def _unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"""\\([\\'"%ntr])""", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _value(field: str) -> str | None:
    return None if field in _MISSING else _unquote(field)


def _read_row(number: int, line: str, attributes: list[_Attribute]) -> list[str | None]:
    if "," in line and not _NEEDS_TOKENS.search(line):
        fields = [field.strip() for field in line.split(",")]
    else:
        tokens = _tokens(line)
        if "{" in tokens[1:]:
            raise UserError(f"line {number}: row weights are not supported; remove the trailing {{weight}}")
        if tokens[0] == "{":
            return _read_sparse_row(number, tokens, attributes)
        fields = _fields(tokens)
    if len(fields) == len(attributes) + 1 and not fields[-1]:
        fields.pop()
    if len(fields) != len(attributes):
        raise UserError(f"line {number} has {len(fields)} values, but {len(attributes)} are declared")
    return [_value(field) for field in fields]


def _read_sparse_row(number: int, tokens: list[str], attributes: list[_Attribute]) -> list[str | None]:
    row = [attribute.sparse_default for attribute in attributes]
    pairs = [token for token in tokens[1:-1] if token != ","]
    known = all(index.isdecimal() and int(index) < len(row) for index in pairs[::2])
    if tokens[-1] != "}" or len(pairs) % 2 or not known:
        raise UserError(f"line {number}: a sparse row is {{index value, ...}}, with indices below {len(row)}")
    for index, field in zip(pairs[::2], pairs[1::2], strict=True):
        row[int(index)] = _value(field)
    return row


def _convert(cells: pd.Series, attribute: _Attribute) -> pd.Series:
    if attribute.kind == "string":
        return cells
    if attribute.kind == "nominal":
        values = cells.where(cells.isin(attribute.values)).astype(pd.CategoricalDtype(attribute.values))
    elif attribute.kind == "date":
        values = parse_java_dates(cells.astype("str"), attribute.pattern)
    else:
        # float() rounds correctly, which pandas' own parser does not always do.
        values = cells.where(pd.to_numeric(cells, errors="coerce").notna(), np.nan).astype(float)
        if merges(cells, values):  # the table reader keeps these apart
            values = pd.Series([cell if pd.isna(cell) else int(cell) for cell in cells], cells.index, object)
    wrong = cells[values.isna() & cells.notna()]
    if len(wrong):
        raise UserError(
            f"line {wrong.index[0]}: {wrong.iloc[0]!r} is not a value of the {attribute.kind} attribute "
            f"{attribute.name!r}; correct it, or write ? for missing"
        )
    return values
