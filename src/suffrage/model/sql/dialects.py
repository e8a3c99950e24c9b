"""What differs between SQL engines. In each template, {0} is an expression."""

from dataclasses import dataclass

from suffrage.errors import unknown


@dataclass(frozen=True)
class Dialect:
    """`names` and `strings` are SQLGlot's dialects for quoting those."""

    names: str
    strings: str
    text: str  # any value as text, a date in ISO form whatever the session's settings
    trim: str
    exact: str  # text that is compared letter for letter
    is_text: str
    number: str  # a column of numbers
    to_number: str
    has_digit: str
    moment: str  # a timestamp in UTC, from the column {0} and its ISO text {1}
    moment_literal: str
    moment_of_parts: str  # from year, month, day, hour, minute and second
    seconds: str  # since 1970, from a timestamp
    fraction: str  # the number that starts at a text's first point, or 0
    greatest: str = "GREATEST"
    least: str = "LEAST"
    digit_run: str = ""  # the nth run of digits, from 1, as a whole number or 0

    def name(self, name: str) -> str:
        from sqlglot import exp

        return exp.to_identifier(name, quoted=True).sql(self.names)

    def literal(self, value: object) -> str:
        from sqlglot import exp

        return exp.Literal.string(value).sql(self.strings) if isinstance(value, str) else str(value).upper()

    def nth_number(self, text: str, n: int) -> str:
        if self.digit_run:
            return self.digit_run.format(text, n)
        # SQLite has no regular expressions, but CAST reads the digits at the start.
        others = "' +-/.:,abcdefghijklmnopqrstuvwxyz'"
        rest = f"LTRIM({text}, {others})"
        for _ in range(n - 1):
            rest = f"LTRIM(LTRIM({rest}, '0123456789'), {others})"
        return f"CAST({rest} AS INTEGER)"


_OFFSET = "':[0-9.]+ ?(Z|UTC|[+-][0-9:]+)$'"
_RUN = "COALESCE(CAST(NULLIF(SPLIT_PART(TRIM(REGEXP_REPLACE({0}, '[^0-9]+', ' ', 'g')), ' ', {1}), '') AS INTEGER), 0)"
_TRIM = "TRIM({0}, ' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160))"
_IN_UTC = "THEN CAST({1} AS TIMESTAMPTZ) AT TIME ZONE 'UTC' WHEN {1} LIKE '____-%' THEN CAST({1} AS TIMESTAMP) END"

DIALECTS = {
    "sqlite": Dialect(
        names="mysql",  # in backticks, since SQLite takes a missing "name" for a string
        strings="sqlite",
        text="{0}",
        trim="TRIM({0}, CHAR(32, 9, 10, 13, 160))",
        exact="{0}",
        is_text="TYPEOF({0}) = 'text'",
        number="IIF({0} GLOB '*[0-9]*', CAST({0} AS REAL), NULL)",  # its CSV import makes every column text
        to_number="CAST({0} AS REAL)",
        has_digit="{0} GLOB '*[0-9]*'",
        moment="STRFTIME('%Y-%m-%d %H:%M:%f', {1})",
        moment_literal="STRFTIME('%Y-%m-%d %H:%M:%f', {0})",
        moment_of_parts="PRINTF('%04d-%02d-%02d %02d:%02d:%02d.000', {0})",
        seconds="ROUND((JULIANDAY({0}) - 2440587.5) * 86400, 3)",
        fraction="CAST(SUBSTR({0}, INSTR({0} || '.', '.')) AS REAL)",
        greatest="MAX",
        least="MIN",
    ),
    "postgresql": Dialect(
        names="postgres",
        strings="postgres",
        text="(TO_JSON({0}) #>> '{{}}')",
        trim=f"B{_TRIM}",
        exact="{0}",
        is_text="JSON_TYPEOF(TO_JSON({0})) = 'string'",
        number="{0}",
        to_number="CAST({0} AS DOUBLE PRECISION)",
        has_digit="{0} ~ '^[^#]*[0-9]'",
        moment=f"CASE WHEN {{1}} ~ {_OFFSET} {_IN_UTC}",
        moment_literal="TIMESTAMP {0}",
        moment_of_parts="MAKE_TIMESTAMP({0})",
        seconds="EXTRACT(EPOCH FROM {0})",
        fraction="COALESCE(CAST(SUBSTRING({0} FROM '[.][0-9]+') AS DOUBLE PRECISION), 0)",
        digit_run=_RUN,
    ),
    "duckdb": Dialect(
        names="duckdb",
        strings="duckdb",
        text="CAST({0} AS VARCHAR)",
        trim=_TRIM,
        exact="{0}",
        is_text="TYPEOF({0}) = 'VARCHAR'",
        number="{0}",
        to_number="CAST({0} AS DOUBLE)",
        has_digit="REGEXP_MATCHES({0}, '^[^#]*[0-9]')",
        moment=f"CASE WHEN REGEXP_MATCHES({{1}}, {_OFFSET}) {_IN_UTC}",
        moment_literal="TIMESTAMP {0}",
        moment_of_parts="MAKE_TIMESTAMP({0})",
        seconds="EPOCH({0})",
        fraction="CAST('0' || REGEXP_EXTRACT({0}, '[.][0-9]+') AS DOUBLE)",
        digit_run=_RUN,
    ),
    "mysql": Dialect(
        names="mysql",
        strings="mysql",
        text="CONVERT({0} USING utf8mb4) COLLATE utf8mb4_bin",
        trim="REGEXP_REPLACE({0}, '^[[:space:]]+|[[:space:]]+$', '')",
        exact="CAST({0} AS BINARY)",  # its collations ignore case, accents and trailing spaces
        is_text="CHARSET({0}) <> 'binary'",
        number="IF({0} REGEXP '[0-9]', {0} + 0, NULL)",  # or an empty text would be 0
        to_number="CAST({0} AS DOUBLE)",
        has_digit="{0} REGEXP '^[^#]*[0-9]'",
        moment=(
            "CASE WHEN {1} REGEXP ':[0-9.]+[+-][0-9]+:[0-9]+$' THEN CONVERT_TZ(CAST(LEFT({1}, CHAR_LENGTH({1}) - 6) "
            "AS DATETIME(6)), RIGHT({1}, 6), '+00:00') WHEN {1} LIKE '____-%' THEN CAST(REPLACE({1}, 'Z', '') "
            "AS DATETIME(6)) END"
        ),
        moment_literal="TIMESTAMP {0}",
        moment_of_parts="STR_TO_DATE(CONCAT_WS(' ', {0}), '%Y %m %d %H %i %s')",
        seconds="TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {0}) / 1e6",
        fraction="CAST(CONCAT('0', COALESCE(REGEXP_SUBSTR({0}, '[.][0-9]+'), '')) AS DOUBLE)",
        digit_run=(
            "CAST(SUBSTRING_INDEX(SUBSTRING_INDEX(CONCAT(TRIM(REGEXP_REPLACE({0}, '[^0-9]+', ' ')), ' 0'), ' ', {1}), "
            "' ', -1) AS SIGNED)"
        ),
    ),
}


def find_dialect(name: str) -> Dialect:
    key = {"postgres": "postgresql", "mariadb": "mysql"}.get(name.lower(), name.lower())
    if key not in DIALECTS:
        raise unknown("SQL dialect", name, DIALECTS)
    return DIALECTS[key]
