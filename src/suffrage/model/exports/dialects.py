"""What differs between SQL engines. In each template, {0} is an expression."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from suffrage.errors import unknown


@dataclass(frozen=True)
class Dialect:
    """`names` and `strings` are SQLGlot's dialects for quoting those.

    `reads` turns a column of each kind into a number or text, and has the steps that fold a word. A number is
    read through its text, as in an exported file, since a 4-byte 0.3 would otherwise widen to 0.30000001. `binary`
    reads a column of 0 and 1, which may be stored as booleans, and `with_unit` one that may be stored as money. `code`
    reads categories that may be stored as numbers, whose text is {1}, without the zeros that pad a DECIMAL.

    `exported` has the marks that the engine's tools write in place of a cell. Where training took one for a category,
    its template gives the cell that text.

    An engine that would take any text for a number also has `refusals`: tests for a cell that it cannot read as the
    model does. The others raise an error by themselves.

    `writes` turns a number into text with at most nine decimals, and whole seconds into a date with its time.

    `step` makes the engine compute a step of a query once. It would otherwise do so at every use of a result.

    A step or a result may have `most_columns`, and a column's name `longest_name` bytes. An engine that
    `fails_on_warnings` does so when it stores a result, so it must not even try to read a cell that is refused.
    """

    title: str
    names: str
    strings: str
    reads: Mapping[str, str]
    writes: Mapping[str, str]
    operators: Mapping[str, str]
    refusals: Mapping[str, str] = field(default_factory=dict)
    exported: Mapping[str, str] = field(default_factory=dict)
    step: str = "MATERIALIZED ({0})"
    has_only_concat: bool = False  # where || means OR
    most_columns: float = math.inf
    longest_name: int | None = None
    ignores_case_of_names: bool = True
    names_lack_emoji: bool = False  # or any other character beyond U+FFFF
    fails_on_warnings: bool = False

    def name(self, name: str) -> str:
        from sqlglot import exp

        return exp.to_identifier(name, quoted=True).sql(self.names)

    def literal(self, value: object) -> str:
        from sqlglot import exp

        return exp.Literal.string(value).sql(self.strings) if isinstance(value, str) else str(value).upper()


_PLAIN_NUMBER = "'^ *([-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?|[?])? *$'"
_SQLITE_GAP, _MYSQL_GAP = "TRIM({0}) IN ('', '?')", "TRIM(CAST({0} AS CHAR)) IN ('', '?')"
# Only a BIT equals the number that its bytes spell. It has eight at most, and more would overflow.
_MYSQL_IS_BIT = "CONV(HEX(LEFT(CAST({0} AS BINARY), 8)), 16, 10) = {0}"
# MySQL's own functions warn of a day that is not in the calendar, so a pattern has to tell.
_DAY = "(0?[1-9]|1[0-2])-(0?[1-9]|1[0-9]|2[0-8])|(0?[13-9]|1[0-2])-(29|30)|(0?[13578]|1[02])-31"
_FOURTH = "(0[48]|[2468][048]|[13579][26])"
_DATE = f"[0-9]{{{{4}}}}-({_DAY})|([0-9][0-9]{_FOURTH}|{_FOURTH}00)-0?2-29"
_CLOCK = "([01]?[0-9]|2[0-3])(:[0-5]?[0-9]){{0,2}}([.][0-9]*)?"
_ZERO_OR_ONE = "CASE {0}::TEXT WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE NULLIF({0}::TEXT::FLOAT8, 'NaN') END"
_UNPADDED = "AND {1} LIKE '%.%' THEN RTRIM(RTRIM({1}, '0'), '.') ELSE {1} END"
_PRINTED = "PRINTF('%.15g', CAST({0} AS DOUBLE))"

DIALECTS = {
    "sqlite": Dialect(
        title="SQLite",
        names="mysql",  # in backticks, since SQLite takes a missing "name" for a string
        strings="sqlite",
        reads={
            "numeric": f"IIF({_SQLITE_GAP}, NULL, CAST({{0}} AS REAL))",
            "date": "ROUND((JULIANDAY({0}) - 2440587.5) * 86400, 3)",
            "time": "ROUND((JULIANDAY({0}) - 2451544.5) * 86400, 3)",
            "verbatim": "CAST({0} AS TEXT)",
            "trimmed": "TRIM({0}, CHAR(32, 9, 10, 13, 160))",
            "unstopped": "RTRIM(REPLACE({0} || CHAR(1), '.' || CHAR(1), ''), CHAR(1))",
            "spaced": "REPLACE(REPLACE(REPLACE(REPLACE({0}, '_', ' '), CHAR(160), ' '), '   ', ' '), '  ', ' ')",
        },
        writes={"number": _PRINTED, "date": "DATETIME({0}, 'unixepoch')"},
        operators={
            "/": " * 1.0 / ",  # or it would divide whole numbers
            "max": "MAX({all})",
            "min": "MIN({all})",
            "provided": "CASE WHEN {0} THEN 1.0 * {1} END",  # MIN and MAX may give a whole number
            "clip": "MAX(0, MIN(1, {0}))",
            "is_beyond_ascii": "{0} GLOB '*[^ -~]*'",
        },
        refusals={
            "numeric": f"NOT ({_SQLITE_GAP} OR CAST({{0}} AS REAL) = {{0}})",
            "text": f"TYPEOF({{0}}) = 'text' AND NOT {_SQLITE_GAP}",
            "date": f"NOT ({_SQLITE_GAP} OR {{0}} LIKE '____-%' AND JULIANDAY({{0}}) > 0 IS TRUE)",
            "time": f"NOT ({_SQLITE_GAP} OR {{0}} LIKE '__:%' AND {{0}} NOT GLOB '*[^0-9:.]*' "
            "AND JULIANDAY({0}) > 0 IS TRUE)",
            "minutes": "{0} LIKE '%:%' AND {0} NOT LIKE '%:%:%'",
        },
        most_columns=2000,
    ),
    "postgresql": Dialect(
        title="PostgreSQL",
        names="postgres",
        strings="postgres",
        reads={
            "numeric": "NULLIF((+{0})::TEXT::FLOAT, 'NaN')",  # the plus sign refuses a column of text
            "with_unit": "CASE PG_TYPEOF({0} * 1)::TEXT WHEN 'money' THEN {0}::NUMERIC::FLOAT "
            "ELSE NULLIF({0}::TEXT::FLOAT, 'NaN') END",
            "binary": _ZERO_OR_ONE,
            "code": "CASE WHEN PG_TYPEOF({0})::TEXT = 'numeric' " + _UNPADDED,
            "date": "EXTRACT(EPOCH FROM {0})::FLOAT",
            "time": "EXTRACT(EPOCH FROM {0})::FLOAT",
            "verbatim": "{0}::TEXT",
            "trimmed": r"BTRIM({0}, E' \t\r\n\u00a0')",
            "spaced": r"REGEXP_REPLACE({0}, E'[ _\u00a0]+', ' ', 'g')",
        },
        writes={
            "number": "RTRIM(RTRIM(({0})::NUMERIC(30, 9)::TEXT, '0'), '.')",
            "date": "TO_CHAR(TO_TIMESTAMP({0}) AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS')",
        },
        operators={"is_beyond_ascii": "{0} ~ '[^ -~]'"},
        most_columns=1600,
        longest_name=63,
        ignores_case_of_names=False,
    ),
    "duckdb": Dialect(
        title="DuckDB",
        names="duckdb",
        strings="duckdb",
        reads={
            "numeric": "NULLIF((+{0})::TEXT::DOUBLE, 'NaN'::DOUBLE)",
            "binary": _ZERO_OR_ONE,
            "code": "CASE WHEN TYPEOF({0}) LIKE 'DECIMAL%' " + _UNPADDED,
            "date": "EPOCH({0})",
            "time": "EPOCH({0})",
            "verbatim": "{0}::TEXT",
            "trimmed": "TRIM({0}, ' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160))",
            "spaced": r"REGEXP_REPLACE({0}, '[ _\xa0]+', ' ', 'g')",
        },
        writes={"number": _PRINTED, "date": "STRFTIME(MAKE_TIMESTAMP({0}::BIGINT * 1000000), '%Y-%m-%d %H:%M:%S')"},
        operators={"is_beyond_ascii": "REGEXP_MATCHES({0}, '[^ -~]')"},
    ),
    "mysql": Dialect(
        title="MySQL",
        names="mysql",
        strings="mysql",
        reads={
            "numeric": f"IF({_MYSQL_IS_BIT}, {{0}} + 0e0, IF({_MYSQL_GAP}, NULL, CAST({{0}} AS CHAR) + 0e0))",
            "code": f"CASE WHEN {_MYSQL_IS_BIT} THEN CONVERT({{0}} + 0 USING utf8mb4) "
            "WHEN CHARSET({0}) = 'binary' AND {1} LIKE '%.%' "
            "THEN TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM {1})) ELSE {1} END",
            "date": f"IF({_MYSQL_GAP}, NULL, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {{0}}) / 1e6)",
            "time": f"IF({_MYSQL_GAP}, NULL, TIME_TO_SEC({{0}}) + 0e0)",
            "verbatim": "CONVERT({0} USING utf8mb4) COLLATE utf8mb4_bin",
            "trimmed": "REGEXP_REPLACE({0}, '^[[:space:]]+|[[:space:]]+$', '')",
            "spaced": "REGEXP_REPLACE({0}, '[ _\u00a0]+', ' ')",
            "compared": "CAST({0} AS BINARY)",  # its collations ignore case, accents and trailing spaces
        },
        writes={
            "number": "TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST(CAST({0} AS DECIMAL(30, 9)) AS CHAR)))",
            "date": "DATE_FORMAT(TIMESTAMPADD(SECOND, {0}, '1970-01-01 00:00:00'), '%Y-%m-%d %H:%i:%s')",
        },
        has_only_concat=True,
        operators={"is_beyond_ascii": "HEX({0}) REGEXP '^(..)*[89A-F]'"},
        refusals={
            "numeric": f"{{0}} NOT REGEXP {_PLAIN_NUMBER} AND NOT {_MYSQL_IS_BIT}",
            "text": f"CHARSET({{0}}) <> 'binary' AND NOT {_MYSQL_GAP}",
            "date": f"NOT ({_MYSQL_GAP} OR {{0}} REGEXP '^({_DATE})([ T]{_CLOCK})?$')",
            "time": f"NOT ({_MYSQL_GAP} OR {{0}} REGEXP '^-?[0-7]?[0-9]?[0-9](:[0-5][0-9])+([.][0-9]+)?$')",
            "minutes": "{0} LIKE '%:%' AND {0} NOT LIKE '%:%:%'",
        },
        exported={
            "NULL": "COALESCE({0}, 'NULL')",
            r"\N": r"COALESCE({0}, '\\N')",
            r"\0": r"REPLACE({0}, '\0', '\\0')",  # a BIT that is off
        },
        step="({0}\nLIMIT 18446744073709551615)",  # it has no MATERIALIZED, but never merges a step that has a limit
        most_columns=2000,
        longest_name=64,
        names_lack_emoji=True,
        fails_on_warnings=True,
    ),
}


def find_dialect(name: str) -> Dialect:
    key = {"postgres": "postgresql", "mariadb": "mysql"}.get(name.lower(), name.lower())
    if key not in DIALECTS:
        raise unknown("SQL dialect", name, DIALECTS)
    return DIALECTS[key]
