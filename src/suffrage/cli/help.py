"""Help that lists a command's many options by purpose."""

from typing import Any

from typer.core import TyperCommand

OTHER = "Other options"
# Each heading has the names of the parameters that are listed under it.
PURPOSES = {
    "Choosing the columns": ("target", "drop", "keep", "categorical", "ordered", "codes", "weight", "derive"),
    "Learning": ("method", "settings", "front", "max_interactions", "seed"),
    "Saving the results": ("out", "page", "experiment", "store", "as_json"),
    "Testing on held-out rows": ("validate", "protocol", "share", "group", "time", "jobs"),
    "Catching a class that must not be missed": ("positive", "cost", "flag"),
    "Adding what you know": ("rules", "refit", "against", "require", "increasing", "decreasing"),
    "Reading a table file": ("header", "sheet", "decimal", "date_order", "encoding"),
    "Reading recordings": (
        "features",
        "channel",
        "window",
        "sensitivity",
        "dead_time",
        "gain_range",
        "copies",
        "agree",
        "quiet_time",
    ),
}


class GroupedCommand(TyperCommand):
    """Typer groups options only in its boxed help, which is slow to import and takes brackets for markup."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        heading_of = {name: heading for heading, names in PURPOSES.items() for name in names}
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in ("Arguments", *PURPOSES, OTHER)}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                is_argument = parameter.param_type_name == "argument"
                heading = "Arguments" if is_argument else heading_of.get(str(parameter.name), OTHER)
                sections[heading].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)
